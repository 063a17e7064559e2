// How the store of libxsmm's kernels counts them, and where it puts them.
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <thread>

#include "backends/system/bookkeeping.hpp"
#include "backends/xsmm/kernels.hpp"

namespace shunt::test {
namespace {

class XsmmStore : public testing::Test {
 protected:
  void SetUp() override {
    if (vector_unit() < VectorUnit::avx2) GTEST_SKIP() << "this processor lacks AVX2";
  }

  static KernelShape inner_product(int32_t k) { return {1, 1, k, 1, k, 1, false, false, false}; }

  static void expect_inner_product(KernelStore& store, int32_t k) {
    const Kernel* kernel = store.find(inner_product(k));
    ASSERT_NE(kernel, nullptr) << k;
    const std::vector<double> twos(k, 2);
    double sum = 0;
    kernel->code.bare(twos.data(), twos.data(), &sum);
    EXPECT_EQ(sum, 4 * k);
  }

  // For the calling thread alone.
  static bool refuse_writable_code() {
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PROT_READ | PROT_WRITE | PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog filter{std::size(steps), steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
  }
};

TEST_F(XsmmStore, CountsAKernelOnceIfSeveralThreadsAskForIt) {
  KernelStore store(VectorUnit::avx2, 3);
  expect_inner_product(store, 1);
  {
    std::vector<std::jthread> askers(4);
    const std::lock_guard lock(bookkeeping_mutex);
    for (std::jthread& asker : askers) asker = std::jthread([&] { expect_inner_product(store, 2); });
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  expect_inner_product(store, 3);
  EXPECT_EQ(store.find(inner_product(4)), nullptr);
}

TEST_F(XsmmStore, GoesOnWhereNoPageMayBeWrittenAndRun) {
  std::jthread([] {
    if (!refuse_writable_code()) GTEST_SKIP() << "this system has no seccomp filters";
    KernelStore store(VectorUnit::avx2, 400);
    for (int32_t k = 1; k <= 300; ++k) expect_inner_product(store, k);
    expect_inner_product(store, 1);
  }).join();
}

}  // namespace
}  // namespace shunt::test
