// A queue's operands stay on the card, and its results survive any failure.
#include <set>

#include "backends/defer/stay.hpp"
#include "backends/routine/plain_loops.hpp"
#include "tests/backends/gpu/on_double.hpp"

namespace shunt::test {
namespace {

class Residence : public OnDouble {
 protected:
  static constexpr int64_t n = 20, matrix_bytes = n * n * sizeof(double);

  // Of small integers, side by side.
  void fill() {
    numbers.resize(24 * n * n);
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i * i % 7 % 3) - 1;
  }
  double* matrix(int index) { return &numbers[index * n * n]; }

  Call product(double* a, double* b, double* c, const double& beta, int64_t size = n) {
    Call call = shape("dgemm", "NN", size, size, size);
    call.alpha = &one;
    call.beta = &beta;
    call.a = {a, n};
    call.b = {b, n};
    call.c = {c, n};
    return call;
  }

  // Runs the calls, but for those in `on_cpu`, through a stay. Says how many the card completed.
  int check(const std::vector<Call>& calls, const std::set<uint32_t>& on_cpu = {}) {
    fill();
    for (const Call& call : calls) run_by_plain_loops(call);
    const std::vector<double> expected = numbers;
    fill();
    std::vector<uint32_t> taken, departed;
    int completed = 0;
    auto stay = dynamic_cast<Keeper&>(*gpu).begin_stay(1e9, 1, [&](uint32_t ticket, bool done) {
      departed.push_back(ticket);
      done ? void(++completed) : run_by_plain_loops(calls[ticket]);
    });
    for (uint32_t i = 0; i < calls.size(); ++i) {
      if (on_cpu.contains(i)) {
        stay->yield_to(calls[i]);
        run_by_plain_loops(calls[i]);
      } else {
        taken.push_back(i);
        stay->take(calls[i], i);
      }
    }
    stay.reset();
    EXPECT_EQ(departed, taken);
    EXPECT_TRUE(numbers == expected);
    EXPECT_TRUE(cuda->is_at_rest());
    return completed;
  }

  // Whole matrices, blocks of them, and blocks that straddle two. The CPU reads a result and changes an
  // input.
  std::vector<Call> tangle() {
    return {product(matrix(0), matrix(1), matrix(2), zero),
            product(matrix(2) + 3, matrix(0) + 2 * n, matrix(2) + 9 * n + 9, one, 8),
            product(matrix(1) + 15 * n, matrix(0), matrix(3), one, 10),
            product(matrix(3), matrix(4), matrix(5), one),
            product(matrix(0), matrix(1), matrix(2) + 15 * n, one, 10),
            product(matrix(4), matrix(4), matrix(1), one),
            product(matrix(1), matrix(2), matrix(3), one)};
  }
  const std::set<uint32_t> tangle_on_cpu{3, 5};

  const double zero = 0, one = 1;
  std::vector<double> numbers = std::vector<double>(24 * n * n);
};

TEST_F(Residence, SendsEachInputOnceAndFetchesEachResultOnce) {
  start();
  std::vector<Call> calls{product(matrix(0), matrix(1), matrix(2), zero)};
  for (int i = 0; i < 4; ++i) calls.push_back(product(matrix(0), matrix(2 + i % 2), matrix(3 - i % 2), zero));
  calls.push_back(product(matrix(2) + 1, matrix(3) + n, matrix(1) + 5, one, 7));
  // It reads an input of theirs, and so disturbs nothing.
  calls.insert(calls.begin() + 2, product(matrix(0), matrix(4), matrix(5), one));
  EXPECT_EQ(check(calls, {2}), 6);
  EXPECT_EQ(cuda->uploaded_bytes, 2 * matrix_bytes);
  EXPECT_EQ(cuda->downloaded_bytes, 2 * matrix_bytes + 7 * 7 * 8);
}

TEST_F(Residence, KeepsItsCopiesWhileTheCpuReadsAResult) {
  start();
  const Call on_card = product(matrix(0), matrix(1), matrix(2), one);
  EXPECT_EQ(check({on_card, product(matrix(2), matrix(3), matrix(4), one), on_card}, {1}), 2);
  EXPECT_EQ(cuda->uploaded_bytes, 3 * matrix_bytes);
}

TEST_F(Residence, MakesRoomWithoutLosingAResult) {
  start(cramped);
  std::vector<Call> calls;
  calls.reserve(44);
  for (int i = 0; i < 44; ++i) calls.push_back(product(matrix(0), matrix(1), matrix(2 + i % 22), one));
  EXPECT_EQ(check(calls), 44);
  EXPECT_LE(cuda->peak_bytes, cramped.memory_bytes);
  EXPECT_FALSE(dynamic_cast<Keeper&>(*gpu).keeps(shape("dgemm", "NN", 60, 60, 60)));
}

TEST_F(Residence, GivesRightResultsWhereverTheCardFails) {
  for (int64_t CudaDouble::*failure : {&CudaDouble::lose_at, &CudaDouble::fail_at}) {
    int64_t call = 0;
    for (; !HasFailure(); ++call) {
      SCOPED_TRACE(call);
      renew_card();
      start();
      cuda->*failure = cuda->calls + call;
      const int completed = check(tangle(), tangle_on_cpu);
      if (cuda->calls > cuda->*failure) continue;
      EXPECT_EQ(completed, 5);
      break;
    }
    EXPECT_GT(call, 50);
  }
}

}  // namespace
}  // namespace shunt::test
