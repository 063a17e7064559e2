// Resource limits, and descriptors that are closed or broken.
#include <thread>

#include "backends/system/allowance.hpp"
#include "tests/faults/hardship.hpp"

namespace shunt::test {
namespace {

constexpr int64_t megabyte = 1 << 20;

class MemoryCap : public EachWay {
 protected:
  // The caps on address space and on data under which those steps just run on the bare host.
  static std::map<std::string, int64_t> bare_needs(const std::string& words, const Host& host) {
    const Outcome bare = run_every_call(Way::without_shunt, words + " sizes", host_settings, host);
    EXPECT_TRUE(succeeded(bare));
    int64_t peak_kb = 0, data_kb = 0;
    std::istringstream(bare.out) >> peak_kb >> data_kb;
    // The fixture's sparse matrices are made and freed before that.
    return {{"as", peak_kb * 1024 + megabyte}, {"data", data_kb * 1024 + megabyte}};
  }

  static Outcome run_capped(const std::string& resource, int64_t cap, const std::string& words,
                            const Environment& env, const Host& host) {
    return run_every_call(GetParam(), "limit " + resource + " " + std::to_string(cap) + " " + words,
                          host_settings | env, host);
  }

  // As docs/guarantees.md has it: a sixteenth of the cap, and this.
  static constexpr int64_t fixed_bytes = 12 * megabyte;
  static int64_t promised_cap(int64_t bare_bytes) { return (bare_bytes + fixed_bytes) * 16 / 15; }

  static inline const Environment host_settings{{"OPENBLAS_NUM_THREADS", "2"}};
};
INSTANTIATE_EACH_WAY(MemoryCap);

TEST_P(MemoryCap, LeavesTheProgramTheRoomThatItWantsLater) {
  const std::map<std::string, int64_t> base = bare_needs("everything", reference_host());
  int turn = 0;
  for (const int64_t hoard : {0, 100, 1000, 2000, 6000, 30000}) {
    for (const char* policy : {"auto", "native", "openblas"}) {
      const StoredFiles files;
      const std::string resource = ++turn % 2 == 0 ? "as" : "data";
      EXPECT_TRUE(
          succeeded(run_capped(resource, promised_cap(base.at(resource) + hoard * megabyte),
                               "everything hoard " + std::to_string(hoard) + " blas",
                               files.settings() | Environment{{"SHUNT_POLICY", policy}}, reference_host())))
          << resource << " " << hoard << " " << policy;
    }
  }
}

// Shunt allocates on each calling thread, so glibc reserves a heap for it.
TEST_P(MemoryCap, CostsEachCallingThreadAtMostAHeap) {
  constexpr int threads = 4;
  const std::string words = "lean-callers " + std::to_string(threads) + " hoard 1000";
  for (const auto& [resource, bytes] : bare_needs(words, reference_host())) {
    const int64_t heaps = resource == "as" ? threads * int64_t{thread_heap_bytes} : 0;
    EXPECT_TRUE(succeeded(run_capped(resource, promised_cap(bytes) + heaps, words, {}, reference_host())))
        << resource;
  }
}

// OpenBLAS tries for ever to map its buffers.
TEST_P(MemoryCap, LeavesTheHostTheRoomThatItWantsLater) {
  for (const auto& [resource, bytes] : bare_needs("everything", openblas_host())) {
    EXPECT_TRUE(succeeded(run_capped(resource, promised_cap(bytes), "everything",
                                     {{"SHUNT_POLICY", "openblas,dgesv=host"}}, openblas_host())))
        << resource;
  }
}

TEST_P(MemoryCap, ThatIsAmpleCostsNoPlan) {
  const StoredFiles files;
  const int64_t cores = std::thread::hardware_concurrency();
  ASSERT_TRUE(succeeded(run_capped("as", (cores + 1) * 8000 * megabyte, "blas",
                                   files.settings() | splitting(), reference_host())));
  EXPECT_GT(read_report(files.report).calls(split_gemm), 0);
}

// The program takes all but a little before its first call, so Shunt's allowance is not there to be had.
TEST_P(MemoryCap, ThatIsNearlyReachedStopsNoCall) {
  const std::map<std::string, int64_t> base = bare_needs("hoard 30000 blas", reference_host());
  // A drop-in's host is not loaded yet.
  const int64_t least = GetParam() == Way::drop_in ? fixed_bytes : megabyte;
  int turn = 0;
  for (int64_t spare = 1; spare < 600; spare = spare * 3 / 2 + 1, ++turn) {
    const std::string resource = turn % 2 == 0 ? "as" : "data";
    EXPECT_TRUE(
        succeeded(run_capped(resource, base.at(resource) + least + spare * megabyte, "hoard 30000 blas",
                             {{"SHUNT_POLICY", turn % 3 == 0 ? "blis" : "openblas"}}, reference_host())))
        << resource << " " << spare;
  }
}

using Limits = EachWay;
INSTANTIATE_EACH_WAY(Limits);

TEST_P(Limits, OnThreadsLeaveTheCallerToWorkAlone) {
  const StoredFiles files;
  const Outcome outcome = run_every_call(GetParam(), "one no-threads everything",
                                         {{"SHUNT_POLICY", "native"}, {"SHUNT_REPORT", files.report}});
  ASSERT_TRUE(succeeded(outcome));
  if (outcome.out.empty()) GTEST_SKIP() << "RLIMIT_NPROC does not hold for this user";
  EXPECT_GT(read_report(files.report).calls({.routine = "dposv", .least_threads = 2}), 0);
}

// With fewer than one to spare, no program starts.
TEST_P(Limits, OnDescriptorsStopNoCall) {
  for (const int most : {4, 5, 6, 7}) {
    const StoredFiles files;
    EXPECT_TRUE(succeeded(
        run_every_call(GetParam(), "close-from 3 limit nofile " + std::to_string(most) + " everything",
                       files.settings() | Environment{{"SHUNT_POLICY", "static,dgemm=openblas"}})))
        << most;
    EXPECT_TRUE(files.are_whole()) << most;
  }
}

// The sleep makes a snapshot due. Shunt's messages go to a file too, and a drop-in opens its host through
// one.
TEST_P(Limits, OnFileSizesRaiseNoSignal) {
  for (const int most : {0, 60}) {
    const StoredFiles files;
    const Outcome outcome =
        run_every_call(GetParam(), "limit fsize " + std::to_string(most) + " one sleep 550000 blas",
                       files.settings_to_store() | Environment{{"SHUNT_LOG", "info"}});
    EXPECT_TRUE(succeeded(outcome)) << most;
    EXPECT_TRUE(files.are_whole()) << most;
  }
}

using Streams = EachWay;
INSTANTIATE_EACH_WAY(Streams);

TEST_P(Streams, WithoutAReaderRaiseNoSignal) {
  for (const Environment& noisy : std::vector<Environment>{{{"SHUNT_LOG", "debug"}},
                                                           {{"SHUNT_REPORT", "stderr"}},
                                                           {{"SHUNT_REPORT", "/dev/fd/2"}},
                                                           {{"SHUNT_THREADS", "x"}}})
    EXPECT_TRUE(succeeded(run_every_call(GetParam(), "break-stderr blas", noisy))) << noisy.begin()->second;
}

TEST_P(Streams, ThatAreClosedLetNoMessageIntoAStoredFile) {
  const StoredFiles files;
  ASSERT_TRUE(succeeded(run_every_call(GetParam(), "close-from 0 everything",
                                       files.settings_to_store() | Environment{{"SHUNT_LOG", "debug"}})));
  EXPECT_TRUE(files.are_whole());
  EXPECT_GT(read_report(files.report).calls(), 0);
}

// As a daemon does. Its own files then get the numbers that Shunt's libraries had.
TEST_P(Streams, ThatAreAllClosedAndReusedAreLeftAlone) {
  const StoredFiles files;
  const std::string own = files.folder / "own";
  write_file(own, "the program's");
  ASSERT_TRUE(succeeded(run_every_call(GetParam(), "everything close-from 0 reopen " + own + " everything",
                                       files.settings() | Environment{{"SHUNT_POLICY", "static"}})));
  EXPECT_EQ(read_file(own), "the program's");
  EXPECT_EQ(read_report(files.report).calls({.routine = "dgees"}), 2);
}

}  // namespace
}  // namespace shunt::test
