// Runs an unmodified program under Shunt, in either of the two ways, and reads its report.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "tests/support/process.hpp"
#include "tests/support/report.hpp"

namespace shunt::test {

enum class Way { preloaded, drop_in, without_shunt };

std::ostream& operator<<(std::ostream& stream, Way way);

// The files that stand for libblas.so.3 and liblapack.so.3. Left empty, the system's choice does.
struct Host {
  std::string blas{};
  std::string lapack{};
};

Host reference_host();  // starts no thread, and has the reference's ways with NaN and bad arguments
Host openblas_host();

// What puts a program under the Shunt in `prefix`.
Environment environment_for(Way way, const std::string& prefix);

// Private OpenBLAS and two threads from the first call on, whatever the machine.
Environment splitting();

// The variables of `base`, and those of `more` over them.
Environment operator|(Environment base, const Environment& more);

// The command's own variables win, but for LD_PRELOAD, where its libraries come first.
Outcome run_under(Way way, Command command, const Host& host = {});

struct Recorded : Outcome {
  ParsedReport report;
};

// As run_under, with a report. Throws, with the output, unless the program exits with 0 and leaves one.
Recorded record(Way way, Command command, const Host& host = {});

// The path of a library in MKLROOT, with or without a version after `stem`, else empty.
std::string mkl_library(const std::string& stem);

// The value of MKLROOT if it names an MKL, else empty.
std::string mkl_root();

// A suite that runs both ways.
using EachWay = testing::TestWithParam<Way>;
#define INSTANTIATE_EACH_WAY(suite)                                                \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Way::preloaded, Way::drop_in), \
                           testing::PrintToStringParamName())

// A suite that runs both ways under each of some policies. Cases that force MKL are skipped without one.
class EachPolicy : public testing::TestWithParam<std::tuple<Way, const char*>> {
 public:
  static std::string case_name(const testing::TestParamInfo<ParamType>& info);

 protected:
  void SetUp() override;
  static Way way() { return std::get<0>(GetParam()); }
  static std::string policy() { return std::get<1>(GetParam()); }
  static bool forced() { return policy() != "auto" && policy() != "static"; }
  static Environment settings();  // the policy, and two threads
};
#define INSTANTIATE_EACH_POLICY(suite, ...)                                                          \
  INSTANTIATE_TEST_SUITE_P(                                                                          \
      , suite,                                                                                       \
      testing::Combine(testing::Values(Way::preloaded, Way::drop_in), testing::Values(__VA_ARGS__)), \
      EachPolicy::case_name)

}  // namespace shunt::test
