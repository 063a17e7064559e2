// Programs that were built with sanitizers, under the ordinary Shunt. Over the reference, since
// ThreadSanitizer finds fault with threaded OpenBLAS.
#include "tests/stress/both_ways.hpp"

namespace shunt::test {
namespace {

class Sanitized : public EachPolicy {
 protected:
  static void expect_silence(const std::string& name, const std::string& words) {
    const Recorded run =
        record(way(), {.argv = steps(name, words), .env = settings(), .timeout_s = 240}, reference_host());
    // The leak checker says so of any thread that a child's parent had.
    EXPECT_THAT(lines_of(run.err), Each(HasSubstr("was not suspended")));
    EXPECT_GT(run.report.calls({.routine = "dgemm", .backend = "native"}), 0) << run.report;
  }
};
INSTANTIATE_BOTH_WAYS(Sanitized);

// Neither forks beside callers: GCC 12's runtimes can copy a lock while another thread holds it.
TEST_P(Sanitized, AddressAndLeakChecksFindNothing) { expect_silence("soak_asan", "rounds 0 3 0 1 child"); }

TEST_P(Sanitized, ThreadChecksFindNothing) { expect_silence("soak_tsan", "rounds 0 3 0 1"); }

}  // namespace
}  // namespace shunt::test
