#include <cstdlib>

#include "support.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const uint64_t seed = layover::test_seed();
  fmt::print("Random tests use LAYOVER_TEST_SEED={}\n", seed);
  // RapidCheck takes its settings from the environment alone. The caller's own win.
  ::setenv("RC_PARAMS", fmt::format("seed={}", seed).c_str(), 0);
  return RUN_ALL_TESTS();
}
