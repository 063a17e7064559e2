// When the planner converts a matrix, which plans it takes, and that their results follow the arrays.
#include "policy/sparse/planner.hpp"

#include <gmock/gmock.h>

#include <cfenv>
#include <set>
#include <thread>

#include "backends/sparse/in_place.hpp"
#include "policy/sparse/watch.hpp"
#include "tests/backends/sparse/vector_problem.hpp"
#include "tests/policy/choose/calls.hpp"

namespace shunt::test::listed {
namespace {

using sparse::HostKind;
using testing::AnyOf;
using testing::StartsWith;

const auto is_diagonal_format = AnyOf(StartsWith("native/crsd"), StartsWith("native/ddd"));

class SparsePlanner : public testing::Test {
 protected:
  void SetUp() override {
    if (!chooser.adviser().roster().candidates()[0]->load()) GTEST_SKIP() << "this processor has no kernels";
  }

  sparse::Terms terms(const std::string& policy, HostKind host = HostKind::none, int threads = 1) {
    return {planner.rule_named(policy), threads, host};
  }

  // The name of the plan. The host is the plain loops.
  std::string multiply(const sparse::Terms& terms) {
    const sparse::Product product = problem.product();
    bool hosted = false;
    const Plan* plan = handle->multiply(
        product, terms, [&] { hosted = true, sparse::multiply_plainly(arrays.view, product); });
    EXPECT_EQ(hosted, plan == &host_plan);
    EXPECT_TRUE(problem.is_right());
    return name_of(*plan);
  }

  // The plans of that many more calls.
  std::multiset<std::string> repeat(const sparse::Terms& terms, int calls) {
    const sparse::Product product = problem.product();
    std::multiset<std::string> names;
    while (calls-- > 0)
      names.insert(name_of(
          *handle->multiply(product, terms, [&] { sparse::multiply_plainly(arrays.view, product); })));
    EXPECT_TRUE(problem.is_right());
    return names;
  }

  void change_values(bool all) {
    auto* values = static_cast<char*>(const_cast<void*>(arrays.view.values));
    int64_t entry = 0;
    for (int64_t row = 0; row < std::ssize(matrix.rows); ++row) {
      for (auto& [column, value] : matrix.rows[row]) {
        if (all || column == row) store_number(values, entry, Precision::d, value += 1);
        ++entry;
      }
    }
    problem = VectorProblem(matrix, Precision::d);
  }

  Chooser& chooser = chooser_for("auto", "native");
  sparse::Planner planner{chooser.adviser()};
  Listed matrix = banded(4000, 1, {-60, -1, 0, 1, 60}, 60);
  Arrays arrays{matrix, {}, 0};
  VectorProblem problem{matrix, Precision::d};
  std::unique_ptr<sparse::Handle> handle = planner.new_handle(arrays.view);
};

TEST_F(SparsePlanner, NeverConvertsBeforeAFreeze) {
  handle->expect({}, 1'000'000);
  EXPECT_THAT(repeat(terms("auto"), 300), testing::Each("native/csr"));
  change_values(true);
  EXPECT_EQ(multiply(terms("auto")), "native/csr");
}

TEST_F(SparsePlanner, ConvertsAtOnceOnlyForAHintThatRepaysIt) {
  for (const char* policy : {"auto", "static"}) {
    for (const int64_t calls : {2, 1000}) {
      handle = planner.new_handle(arrays.view);
      handle->expect({}, calls);
      handle->freeze(terms(policy));
      EXPECT_EQ(testing::Value(multiply(terms(policy)), is_diagonal_format), calls > 2) << policy;
    }
  }
}

TEST_F(SparsePlanner, CountedCallsEarnAConversionUnlessBitsMustRepeat) {
  handle->freeze(terms("auto"));
  EXPECT_THAT(repeat(terms("static"), 300), testing::Each("native/csr"));
  EXPECT_THAT(repeat(terms("auto"), 3), testing::Each("native/csr"));
  EXPECT_THAT(repeat(terms("auto"), 300), testing::Contains(is_diagonal_format));
}

TEST_F(SparsePlanner, AThawDropsTheCopyAndFewCallsSpareTheNextConversion) {
  handle->expect({}, 1000);
  handle->freeze(terms("auto"));
  EXPECT_THAT(multiply(terms("auto")), is_diagonal_format);
  handle->thaw();
  change_values(true);
  EXPECT_EQ(multiply(terms("auto")), "native/csr");
  handle->freeze(terms("auto"));
  EXPECT_EQ(multiply(terms("auto")), "native/csr");
}

TEST_F(SparsePlanner, ANewHintOutweighsTheCallsSoFar) {
  for (const bool thaws : {false, true}) {
    handle = planner.new_handle(arrays.view);
    handle->freeze(terms("auto"));
    EXPECT_EQ(multiply(terms("auto")), "native/csr");
    handle->expect({}, 1000);
    if (thaws) handle->thaw();
    handle->freeze(terms("auto"));
    EXPECT_THAT(multiply(terms("auto")), is_diagonal_format);
  }
}

TEST(SparseWatch, SeesImaginaryPartsAndEveryOtherRow) {
  const Arrays arrays(banded(1024, 1, {0}, 2000), {Precision::z}, 0);
  const sparse::Watch watch(arrays.view);
  EXPECT_FALSE(watch.sees_change());
  auto* values = static_cast<char*>(const_cast<void*>(arrays.view.values));
  for (int64_t entry = 0; entry < arrays.view.entries(); entry += 2)
    store_number(values, entry, Precision::z, load_number(values, entry, Precision::z) + Number(0, 1));
  EXPECT_TRUE(watch.sees_change());
}

TEST_F(SparsePlanner, ValuesChangedBehindItsBackLeaveTheHandleToTheHost) {
  const sparse::Terms forced = terms("native/sell", HostKind::mkl);
  for (const bool all : {true, false}) {
    handle->freeze(forced);
    EXPECT_EQ(multiply(forced), "native/sell");
    change_values(all);
    EXPECT_EQ(multiply(forced), "host");
    EXPECT_EQ(multiply(forced), "host");
  }
}

TEST_F(SparsePlanner, RunsTheNamedPlanOrElseTheHostOrElsePlainLoops) {
  handle->freeze(terms("auto"));
  for (const char* name : {"native/csr/2", "native/sell", "native/bcsr/2", "native/ddd", "native/crsd/2"})
    EXPECT_EQ(multiply(terms(name, HostKind::mkl, 2)), name);
  for (const char* name : {"host", "openblas", "native/sell/64"}) {
    EXPECT_EQ(multiply(terms(name, HostKind::mkl, 2)), "host");
    EXPECT_EQ(multiply(terms(name)), "native/plain");
  }
}

TEST_F(SparsePlanner, OtherFormsAreConvertedOnlyWithinHalfAgainTheMemory) {
  const auto plan_for = [&](const Listed& listed, const sparse::Form& form) {
    const Arrays stored(listed, {}, 1);
    handle = planner.new_handle(stored.view);
    problem = VectorProblem(listed, Precision::d, {form});
    handle->expect({form}, 100'000);
    handle->freeze(terms("static"));
    return multiply(terms("static"));
  };
  EXPECT_THAT(plan_for(matrix, {.transposed = true}), is_diagonal_format);
  const sparse::Form symmetric{.structure = sparse::Structure::symmetric, .upper = true};
  EXPECT_THAT(plan_for(banded(4000, 1, {0, 1, 60}, 60), symmetric), is_diagonal_format);
  Listed graph = scattered(1500, 1500, 60, true);
  for (int64_t row = 0; row < 1500; ++row)
    std::erase_if(graph.rows[row], [&](const auto& entry) { return entry.first < row; });
  EXPECT_EQ(plan_for(graph, symmetric), "native/csr");
}

TEST_F(SparsePlanner, UnderRandomDrawsAmongCopiesOnlyWhileFrozen) {
  const sparse::Terms random = terms("random:3", HostKind::loops, 2);
  const auto drawn = [&] {
    std::set<std::string> names;
    for (int call = 0; call < 100; ++call) names.insert(multiply(random));
    return names;
  };
  const auto in_place = testing::ElementsAre("host", "native/csr", "native/csr/2");
  EXPECT_THAT(drawn(), in_place);
  handle->freeze(random);
  EXPECT_THAT(drawn(), testing::IsSupersetOf({"host", "native/csr", "native/crsd", "native/sell/2"}));
  handle->thaw();
  change_values(true);
  EXPECT_THAT(drawn(), in_place);
}

TEST_F(SparsePlanner, AHostThatIsFasterWinsItsTrial) {
  const sparse::Product product = problem.product();
  const Plan* plan = nullptr;
  for (int call = 0; call < 50'000 && plan != &host_plan; ++call)
    plan = planner.multiply(arrays.view, product, terms("auto", HostKind::loops), [] {});
  int hosted = 0;
  for (int call = 0; call < 1000; ++call)
    planner.multiply(arrays.view, product, terms("auto", HostKind::loops), [&] { ++hosted; });
  EXPECT_GT(hosted, 900);
}

TEST_F(SparsePlanner, ThreadsShareAHandleWhileItConverts) {
  const sparse::Terms shared = terms("auto", HostKind::none, 2);
  handle->freeze(shared);
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int thread = 0; thread < 3; ++thread) {
    threads.emplace_back([&, thread, own = problem]() mutable {
      const sparse::Product product = own.product();
      for (int call = 0; call < 600; ++call) {
        if (thread == 0 && call % 200 == 100) handle->expect({}, call * call), handle->freeze(shared);
        handle->multiply(product, shared, {});
        EXPECT_TRUE(call % 100 != 0 || own.is_right());
      }
    });
  }
}

TEST_F(SparsePlanner, RaisesNoFlagOfItsOwnAndKeepsErrno) {
  const sparse::Terms both = terms("auto", HostKind::none, 2);
  const sparse::Product product = problem.product();
  std::feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  handle->freeze(both);
  for (int call = 0; call < 500; ++call) {
    handle->multiply(product, both, {});
    planner.multiply(arrays.view, product, both, {});
  }
  handle->thaw();
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

}  // namespace
}  // namespace shunt::test::listed
