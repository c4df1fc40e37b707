#include <gtest/gtest.h>

#include <cstdio>
#include <exception>

#include "support/environment.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (!testing::GTEST_FLAG(list_tests)) {
    try {
      std::string names;
      for (const auto& isa : convlet::test::tested_isas()) names += ' ' + isa.name;
      std::printf("ISAs under test:%s\n", names.c_str());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
      return 1;
    }
  }
  return RUN_ALL_TESTS();
}
