// For slow cases: each way once, the preload under the default policy and the drop-in under random plans.
#pragma once

#include "tests/shim/black_box.hpp"

#define INSTANTIATE_BOTH_WAYS(suite)                                                                    \
  INSTANTIATE_TEST_SUITE_P(                                                                             \
      , suite, testing::Values(std::tuple(Way::preloaded, "auto"), std::tuple(Way::drop_in, "random")), \
      EachPolicy::case_name)
