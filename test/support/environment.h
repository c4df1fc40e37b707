// What a test run covers, as the CPU and two environment variables decide.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "support/calls.h"

namespace convlet::test {

// Every max_isa of this architecture, from the least capable up.
std::span<const char* const> architecture_caps();

// The name that convlet_context_isa gives for a cap: "avx2" for "avx2-novnni".
std::string plain_isa_name(const std::string& cap);

struct Isa {
  std::string name;  // a max_isa
  Context context;
};

// The caps that this CPU reaches, or else those in CONVLET_TEST_ISAS ("sse41,avx2"). Throws if one
// of the latter selects another ISA, so that a run cannot pass without testing what it meant to.
const std::vector<Isa>& tested_isas();

// How many random cases to run: CONVLET_TEST_PERCENT (default 100) of `full`, and at least one.
size_t case_count(size_t full);

}  // namespace convlet::test
