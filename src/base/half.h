#pragma once

#include <fp16.h>

#include <cstdint>

namespace convlet {

// The bits of an IEEE binary16 number.
enum class Half : uint16_t {};

// Static, so that each instruction set's object file keeps its own copy.
static inline float to_float(Half value) {
  return fp16_ieee_to_fp32_value(static_cast<uint16_t>(value));
}
static inline Half to_half(float value) { return Half{fp16_ieee_from_fp32_value(value)}; }

}  // namespace convlet
