// Suites that run the native backend with each vector unit's kernels, in each precision.
#pragma once

#include <random>

#include "backends/native/kernels.hpp"
#include "backends/native_backend.hpp"
#include "backends/routine/table.hpp"
#include "tests/backends/oracle/each_library.hpp"
#include "tests/backends/oracle/problem.hpp"

namespace shunt::test {

class EachUnit : public testing::TestWithParam<std::tuple<VectorUnit, Precision>> {
 protected:
  void SetUp() override {
    const VectorUnit unit = std::get<0>(GetParam());
    if (vector_unit() < unit) GTEST_SKIP() << "this processor lacks the vector unit";
    backend = make_native_backend_for(unit, {"native", {}, true});
    ASSERT_TRUE(backend->load());
  }

  static Precision precision() { return std::get<1>(GetParam()); }

  // Each valid set of flags of those operations that exist in this precision.
  static std::vector<Call> calls_of(std::initializer_list<const Operation*> wanted) {
    std::vector<Call> calls;
    for (const Operation* operation : wanted) {
      const Routine* routine = find_routine(*operation, precision());
      if (routine == nullptr) continue;
      std::ranges::copy(flag_combinations(*routine), std::back_inserter(calls));
    }
    return calls;
  }

  // From 1 to `most`, as likely in one octave as in another.
  int64_t random_size(int64_t most) {
    const auto top = static_cast<double>(most + 1);
    return static_cast<int64_t>(std::pow(top, std::uniform_real_distribution()(random)));
  }

  std::unique_ptr<Backend> backend;
  std::mt19937 random{static_cast<uint32_t>(testing::GTEST_FLAG(random_seed))};
};

inline auto units_and_precisions(const std::vector<Precision>& precisions = {Precision::s, Precision::d,
                                                                             Precision::c, Precision::z}) {
  std::vector<VectorUnit> units{VectorUnit::basic, VectorUnit::avx2, VectorUnit::avx512};
  std::erase_if(units, [](VectorUnit unit) { return !native::has_kernels(unit); });
  return testing::Combine(testing::ValuesIn(units), testing::ValuesIn(precisions));
}

inline std::string unit_and_precision(const testing::TestParamInfo<EachUnit::ParamType>& info) {
  constexpr std::array units{"neon_", "avx2_", "avx512_"};
  return units.at(static_cast<size_t>(std::get<0>(info.param))) +
         std::string(1, "sdcz"[static_cast<size_t>(std::get<1>(info.param))]);
}

#define INSTANTIATE_EACH_UNIT(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, units_and_precisions(), unit_and_precision)

}  // namespace shunt::test
