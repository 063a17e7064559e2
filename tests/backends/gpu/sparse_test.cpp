// Sparse matrices that are kept on the card: results, traffic, offers, and every way to fail.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cfenv>
#include <cstring>
#include <set>
#include <thread>

#include "backends/gpu/sparse/estimates.hpp"
#include "backends/plan_name.hpp"
#include "policy/choose/adviser.hpp"
#include "policy/sparse/planner.hpp"
#include "tests/backends/gpu/on_double.hpp"
#include "tools/gpu_check/sparse_problem.hpp"

namespace shunt::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using tools::SparseProblem;
using Beta = SparseProblem::Beta;
using Copy = std::unique_ptr<sparse::Copy>;

class GpuSparse : public OnDouble {
 protected:
  Plan plan_of(const char* algorithm, int threads = 3) const { return {gpu.get(), algorithm, threads}; }

  // Fails the test if Y is wrong, or has changed although the copy declined.
  static bool multiplies(const SparseProblem& problem, const Copy& copy, const Plan& plan,
                         int64_t vectors = 1, Beta beta = Beta::other) {
    if (!copy) return false;
    const auto verdict =
        problem.judge(vectors, beta, [&](const sparse::Product& each) { return copy->multiply(plan, each); });
    EXPECT_EQ(verdict.fault, "") << plan.algorithm << ", " << vectors << " vectors";
    return verdict.done;
  }

  Copy converted(const Plan& plan, const sparse::Csr& matrix, std::optional<int64_t> most_bytes = {}) const {
    return tools::converted(*gpu, plan, matrix, most_bytes);
  }

  Copy resident(const SparseProblem& problem) const {
    return converted(plan_of("resident"), problem.matrix());
  }

  bool multiplies(const SparseProblem& problem, const Copy& copy, int64_t vectors = 1) const {
    return multiplies(problem, copy, plan_of("resident"), vectors);
  }

  std::vector<sparse::CopyOffer> offers_for(int64_t rows, int64_t row_length, int threads = 8,
                                            int64_t vectors = 1) const {
    std::vector<sparse::CopyOffer> offers;
    dynamic_cast<sparse::SparseBackend&>(*gpu).offer_copies(
        {.rows = rows, .columns = rows, .entries = rows * row_length}, vectors, threads, offers);
    return offers;
  }

  static std::vector<std::string> names_of(const std::vector<sparse::CopyOffer>& offers) {
    std::vector<std::string> names(offers.size());
    std::ranges::transform(offers, names.begin(), [](const auto& offer) { return offer.plan.algorithm; });
    return names;
  }

  bool dense_calls_work() {
    Problem problem(shape("dgemm", "NN", 70, 70, 70), awkward);
    return completes(problem);
  }

  const SparseProblem small{{.rows = 60, .columns = 50, .row_length = 4, .untidy = true}};
  // 22 KB, of which a cramped card keeps one.
  const SparseProblem medium{{.rows = 600, .columns = 700, .row_length = 3, .banded = true}};
};

TEST_F(GpuSparse, BothPlansAgreeWithPlainSums) {
  start();
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    for (const auto& [untidy, wide] : {std::pair(false, false), {true, false}, {true, true}, {false, true}}) {
      const SparseProblem problem({precision, 83, wide ? 31 : 140, 5, !untidy, untidy, wide});
      for (const Plan& plan : {plan_of("resident"), plan_of("hybrid"), plan_of("hybrid", 1)}) {
        const Copy copy = converted(plan, problem.matrix());
        for (const Beta beta : {Beta::other, Beta::zero, Beta::one}) {
          ASSERT_TRUE(multiplies(problem, copy, plan, 1, beta) && multiplies(problem, copy, plan, 3, beta));
        }
      }
    }
  }
  EXPECT_EQ(cuda->vector_products, 4 * 4 * 3 * 3);
  EXPECT_EQ(cuda->matrix_products, cuda->vector_products);
  EXPECT_EQ(cuda->sparse_index_bytes, 4);
}

TEST_F(GpuSparse, UsesWideIntegersWhereItMust) {
  start();
  SparseProblem problem({.rows = 40, .columns = 40, .row_length = 3, .untidy = true, .wide = true});
  problem.claim_columns(int64_t{3} << 30);
  for (const Plan& plan : {plan_of("resident"), plan_of("hybrid")}) {
    EXPECT_TRUE(multiplies(problem, converted(plan, problem.matrix()), plan, 2));
    EXPECT_EQ(std::exchange(cuda->sparse_index_bytes, 0), 8);
  }
}

TEST_F(GpuSparse, MovesOnlyXUpAndYDownAndAllocatesOnce) {
  start();
  const SparseProblem problem({.rows = 90, .columns = 8, .row_length = 8});
  const Copy copy = resident(problem);
  EXPECT_EQ(copy->bytes(), 0);
  EXPECT_TRUE(multiplies(problem, copy, 2));
  cuda->uploaded_bytes = cuda->downloaded_bytes = cuda->allocations = 0;
  EXPECT_TRUE(multiplies(problem, copy, 2));
  EXPECT_EQ(cuda->uploaded_bytes, 2 * 8 * sizeof(double));
  EXPECT_EQ(cuda->downloaded_bytes, 2 * 90 * sizeof(double));
  EXPECT_EQ(cuda->allocations, 0);
}

TEST_F(GpuSparse, KeepsNothingOfTheArraysThatItWasMadeFrom) {
  start();
  for (const Plan& plan : {plan_of("resident"), plan_of("hybrid")}) {
    const tools::SparseShape shape{.rows = 50, .columns = 50, .row_length = 4};
    const SparseProblem source(shape);
    const Copy copy = converted(plan, source.matrix());
    std::memset(const_cast<void*>(source.matrix().values), 0xff, source.matrix().entries() * sizeof(double));
    std::memset(const_cast<void*>(source.matrix().starts), 0, 51 * sizeof(int32_t));
    EXPECT_TRUE(multiplies(SparseProblem(shape), copy, plan));
  }
}

TEST_F(GpuSparse, LongVectorsAndManyOfThemGoInPieces) {
  start(cramped);
  EXPECT_TRUE(multiplies(medium, resident(medium), 3));
  EXPECT_EQ(cuda->vector_products, 3);
  EXPECT_TRUE(multiplies(small, resident(small), 19));
  EXPECT_EQ(cuda->matrix_products, 2);
  EXPECT_LE(cuda->peak_bytes, cramped.memory_bytes + 1);
}

TEST_F(GpuSparse, SeveralCopiersShareALargeProduct) {
  start();
  const SparseProblem problem(
      {.precision = Precision::z, .rows = 70'001, .columns = 70'001, .row_length = 1});
  for (const Plan& plan : {plan_of("resident", 4), plan_of("hybrid", 4)}) {
    EXPECT_TRUE(multiplies(problem, converted(plan, problem.matrix()), plan));
  }
}

TEST_F(GpuSparse, LeavesTheFlagsAndErrnoAndRoundsOnlyToNearest) {
  start();
  for (const Plan& plan : {plan_of("resident"), plan_of("hybrid")}) {
    const Copy copy = converted(plan, small.matrix());
    const auto in_mode = [&](int rounding) {
      return small.judge(1, Beta::other, [&](const sparse::Product& product) {
        std::fesetround(rounding);
        std::feclearexcept(FE_ALL_EXCEPT);
        errno = EDOM;
        const bool done = copy->multiply(plan, product);
        EXPECT_EQ(errno, EDOM);
        EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
        std::fesetround(FE_TONEAREST);
        return done;
      });
    };
    EXPECT_TRUE(in_mode(FE_TONEAREST).done);
    EXPECT_FALSE(in_mode(FE_UPWARD).done);
  }
}

TEST_F(GpuSparse, TakesNoMatrixWithoutEntriesOrWithOneRowOrColumn) {
  start();
  for (const auto [rows, columns, length] : {Shape{9, 9, 0}, Shape{1, 9, 3}, Shape{9, 1, 1}}) {
    const SparseProblem problem({.rows = rows, .columns = columns, .row_length = length});
    EXPECT_THAT(tools::copy_offers(*gpu, problem.matrix(), 1, 4), ElementsAre());
    EXPECT_EQ(resident(problem), nullptr);
  }
  EXPECT_EQ(cuda->sparse_handles, 0);
}

TEST_F(GpuSparse, TheHybridPlanSendsOnlyWhatItsRowsNeed) {
  start();
  const SparseProblem problem({.rows = 4000, .columns = 4000, .row_length = 3, .banded = true});
  const Plan plan = plan_of("hybrid");
  const Copy copy = converted(plan, problem.matrix());
  cuda->uploaded_bytes = 0;
  EXPECT_TRUE(multiplies(problem, copy, plan));
  EXPECT_LT(cuda->sparse_rows, 2000);
  EXPECT_EQ(cuda->downloaded_bytes, cuda->sparse_rows * sizeof(double));
  EXPECT_LE(cuda->uploaded_bytes, (cuda->sparse_rows + 12) * sizeof(double));
}

TEST_F(GpuSparse, TheHybridPlanStaysWithinTheHostsAllowance) {
  start();
  const int64_t csr_bytes = 601 * sizeof(int32_t) + 1800 * (sizeof(int32_t) + sizeof(double));
  EXPECT_EQ(converted(plan_of("hybrid"), medium.matrix(), csr_bytes - 1), nullptr);
  EXPECT_EQ(converted(plan_of("hybrid"), medium.matrix(), csr_bytes)->bytes(), csr_bytes);
  EXPECT_EQ(tools::copy_offers(*gpu, medium.matrix(), 1, 2).back().bytes, csr_bytes);
  EXPECT_NE(converted(plan_of("resident"), medium.matrix(), 0), nullptr);
}

TEST_F(GpuSparse, TheHybridPlanTakesAMatrixThatIsLargerThanTheCard) {
  start(cramped);
  const SparseProblem problem({.rows = 900, .columns = 900, .row_length = 12});
  const auto offers = tools::copy_offers(*gpu, problem.matrix(), 1, 2);
  ASSERT_THAT(names_of(offers), ElementsAre("hybrid"));
  EXPECT_EQ(resident(problem), nullptr);
  EXPECT_TRUE(multiplies(problem, converted(offers[0].plan, problem.matrix()), offers[0].plan));
  EXPECT_EQ(cuda->vector_products, 1);
}

TEST(GpuSparseBalance, FollowsTheMeasuredRates) {
  const gpu::Part whole = gpu::whole_part(Precision::d, 1 << 20, 1 << 20, 64 << 20);
  std::vector<gpu::Part> parts;
  for (int64_t rows = 1 << 13; rows < whole.rows; rows += 1 << 13) {
    parts.push_back(gpu::whole_part(Precision::d, rows, rows, 64 * rows));
  }
  const auto settled_cpu_share = [&](double cpu_ns_a_row, double card_ns_a_row) {
    gpu::CpuLag lag;
    gpu::RowDivision division;
    for (int round = 0; round < 20; ++round) {
      division = gpu::SparseEstimates{{}, whole}.divide(parts, 8, lag.value());
      lag.observe(division, {product(whole.rows - division.card.rows, 1) * cpu_ns_a_row,
                             product(division.card.rows, 1) * card_ns_a_row});
    }
    return 1 - product(division.card.rows, 1) / product(whole.rows, 1);
  };
  EXPECT_NEAR(settled_cpu_share(10, 10), 0.5, 0.03);
  EXPECT_NEAR(settled_cpu_share(90, 10), 0.1, 0.03);
  EXPECT_NEAR(settled_cpu_share(10, 40), 0.8, 0.03);
}

TEST_F(GpuSparse, OffersWithoutTouchingCudaAndCountTheWayToTheCard) {
  gpu = unloaded();
  EXPECT_THAT(names_of(offers_for(1000, 5, 1)), ElementsAre("resident"));
  const auto offers = offers_for(1000, 5);
  ASSERT_THAT(names_of(offers), ElementsAre("resident", "hybrid"));
  EXPECT_TRUE(offers[0].repeats_bits);
  EXPECT_FALSE(offers[1].repeats_bits);
  // A core does 20,000 entries in less than any launch.
  for (const sparse::CopyOffer& offer : offers_for(4000, 5)) EXPECT_GT(offer.product_ns, 2 * 20'000);
  const double link_ns = 2e7 * sizeof(double) / gpu::Rates().link_bytes_per_ns;
  EXPECT_GT(offers_for(10'000'000, 1)[0].product_ns, link_ns);
  EXPECT_GT(offers_for(10'000'000, 1, 8, 4)[0].product_ns, 4 * link_ns);
  EXPECT_LT(offers_for(1'000'000, 100)[0].product_ns, 10 * offers_for(1'000'000, 1)[0].product_ns);
  EXPECT_EQ(cuda->calls, 0);
}

TEST_F(GpuSparse, ThePlannerSendsTheCardOnlyWhatRepaysIt) {
  const auto plan_for = [&](const char* policy, const SparseProblem& problem, int64_t calls) {
    Settings settings;
    settings.backends = {{"cublas", double_folder()}};
    settings.cache.emplace();
    Adviser adviser(settings);
    sparse::Planner planner(adviser);
    const sparse::Terms terms{planner.rule_named(policy)};
    const auto handle = planner.new_handle(problem.matrix());
    handle->expect({}, calls);
    handle->freeze(terms);
    std::string name;
    const auto multiply = [&](sparse::Product product) {
      product.form = {};
      name = name_of(*handle->multiply(product, terms, {}));
      return true;
    };
    EXPECT_EQ(problem.judge(1, Beta::other, multiply).fault, "");
    return name;
  };
  const SparseProblem large({.rows = 2000, .columns = 2000, .row_length = 150});
  for (const char* policy : {"auto", "static"}) {
    renew_card();
    EXPECT_EQ(plan_for(policy, medium, 1'000'000'000), "native/plain");
    EXPECT_EQ(plan_for(policy, large, 100), "native/plain");
    EXPECT_EQ(cuda->calls, 0);
    EXPECT_EQ(plan_for(policy, large, 1'000'000), "cublas/resident");
  }
}

TEST_F(GpuSparse, OpensCusparseForTheFirstMatrixAndChargesThatOnce) {
  start();
  EXPECT_TRUE(dense_calls_work());
  EXPECT_EQ(cuda->sparse_handles, 0);
  const double first_ns = offers_for(1000, 5)[0].conversion_ns;
  EXPECT_NE(resident(small), nullptr);
  EXPECT_EQ(cuda->sparse_handles, 1);
  EXPECT_NEAR(offers_for(1000, 5)[0].conversion_ns, first_ns - gpu::sparse_start_up_ns, 1);
}

TEST_F(GpuSparse, WithoutCusparseDenseCallsStillWork) {
  const TempDir folder;
  link_all_but("libcusparse", folder);
  gpu = make_backend({"cublas", folder.path(), true});
  ASSERT_TRUE(gpu->load());
  EXPECT_THAT(messages_of([&] { EXPECT_FALSE(resident(small) || resident(small)); }),
              ElementsAre(HasSubstr("has no libcusparse.so")));
  EXPECT_THAT(offers_for(1000, 5), ElementsAre());
  EXPECT_TRUE(dense_calls_work());
}

TEST_F(GpuSparse, MatricesTakeHalfOfTheLimitAndGiveItBack) {
  start(cramped);
  Copy first = resident(medium);
  EXPECT_EQ(resident(medium), nullptr);
  EXPECT_TRUE(dense_calls_work());
  EXPECT_TRUE(multiplies(medium, first));
  first.reset();
  EXPECT_LE(cuda->allocated_bytes, cramped.memory_bytes / 4 + 1);
  EXPECT_TRUE(multiplies(medium, resident(medium)));
  EXPECT_LE(cuda->peak_bytes, cramped.memory_bytes + 1);
}

TEST_F(GpuSparse, AFullCardTakesNoMatrixUntilItHasRoom) {
  start(cramped);
  cuda->free_bytes = 10'000;
  EXPECT_EQ(resident(medium), nullptr);
  cuda->free_bytes = cuda->memory_bytes;
  EXPECT_TRUE(multiplies(medium, resident(medium)));
}

TEST_F(GpuSparse, ThreadsShareCopiesWhileOthersComeAndGo) {
  constexpr int64_t limit_bytes = 256 << 10;
  start({.memory_bytes = limit_bytes});
  const std::array plans{plan_of("resident"), plan_of("hybrid")};
  const std::array shared{converted(plans[0], medium.matrix()), converted(plans[1], medium.matrix())};
  {
    std::vector<std::jthread> callers(6);
    for (int index = 0; std::jthread & caller : callers) {
      caller = std::jthread([&, kind = index++ % 2] {
        for (int repeat = 1; repeat < 6; ++repeat) {
          EXPECT_TRUE(multiplies(medium, shared[kind], plans[kind], repeat));
          EXPECT_TRUE(multiplies(small, resident(small)));
        }
      });
    }
    EXPECT_TRUE(dense_calls_work());
  }
  EXPECT_LE(cuda->peak_bytes, limit_bytes + 1);
}

TEST_F(GpuSparse, AnyCudaCallMayFail) {
  for (const auto failure : {&CudaDouble::lose_at, &CudaDouble::fail_at}) {
    // The cramped card takes these vectors in two batches.
    for (const auto& [algorithm, vectors] : {std::pair("resident", 1), {"resident", 10}, {"hybrid", 2}}) {
      std::multiset<std::string> outcomes;
      for (int64_t call = 0; !HasFailure(); ++call) {
        SCOPED_TRACE(call);
        renew_card();
        start(cramped);
        cuda->*failure = cuda->calls + call;
        const Plan plan = plan_of(algorithm);
        const Copy copy = converted(plan, small.matrix());
        const bool can_begin = copy && !gpu->left_out();
        const bool done = multiplies(small, copy, plan, vectors);
        if (cuda->calls <= cuda->*failure) break;
        outcomes.insert(!can_begin ? "no copy" : done ? "finished" : "declined");
        EXPECT_TRUE(cuda->is_at_rest());
        if (failure == &CudaDouble::lose_at || gpu->left_out()) continue;
        const Copy again = converted(plan, small.matrix());
        EXPECT_TRUE(multiplies(small, copy ? copy : again, plan, vectors)) << "the card does not recover";
      }
      const bool is_hybrid = algorithm == std::string("hybrid");
      EXPECT_GT(outcomes.count("no copy"), 10);
      EXPECT_GT(outcomes.count(is_hybrid ? "finished" : "declined"), 15);
      EXPECT_FALSE(is_hybrid && outcomes.contains("declined"));
    }
  }
}

// The double aborts if memory is used or freed after that.
TEST_F(GpuSparse, CopiesOutliveAResetOfTheCard) {
  start(cramped);
  Copy first = resident(medium);
  const Copy second = resident(small);
  cuda->reset();
  first.reset();
  EXPECT_FALSE(multiplies(small, second));
  EXPECT_TRUE(gpu->left_out());
  EXPECT_THAT(offers_for(100, 5), ElementsAre());
}

TEST_F(GpuSparse, TheChildOfAForkNeitherUsesNorFreesACopy) {
  start(cramped);
  Copy first = resident(medium);
  const Copy second = resident(small);
  const pid_t child = fork();
  if (child == 0) {
    first.reset();
    _exit(multiplies(small, second) || resident(small) || HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(multiplies(medium, first));
}

// This handler runs after cuSPARSE's own, and before those of the driver and cuBLAS.
TEST_F(GpuSparse, AnExitHandlerMayUseAndDestroyACopy) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static std::function<void()> at_exit;
  Copy copy;
  const auto convert_and_exit = [&] {
    start(cramped, true);
    at_exit = [&] {
      const bool done = multiplies(medium, copy);
      copy.reset();
      _exit(done || HasFailure() ? 1 : 0);
    };
    std::atexit([] { at_exit(); });
    copy = resident(medium);
    std::exit(2);
  };
  EXPECT_EXIT(convert_and_exit(), testing::ExitedWithCode(0), "the process is exiting");
}

}  // namespace
}  // namespace shunt::test
