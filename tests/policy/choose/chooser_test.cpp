// Shape classes, and the plans that each policy chooses for them.
#include "policy/choose/chooser.hpp"

#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "tests/policy/choose/calls.hpp"

namespace shunt::test {
namespace {

TEST(SizeClasses, AreExactToEightAndThenTwoAnOctave) {
  for (int64_t size = 0; size <= 8; ++size) EXPECT_EQ(typical_size(size_class(size)), size);
  for (int each = 9; each <= size_class(INT32_MAX); ++each) {
    const int64_t least = largest_in_class(each - 1) + 1;
    const int64_t largest = largest_in_class(each);
    for (const int64_t size : {least, typical_size(each), largest}) EXPECT_EQ(size_class(size), each) << size;
    EXPECT_LT(largest * 2, least * 3);
  }
  EXPECT_EQ(size_class(2000) - size_class(1000), 2);
  EXPECT_EQ(size_class(-5), 0);
}

TEST(ShapeClasses, DifferByRoutineFlagsSizesAndStride) {
  const Call call = call_of("dgemv", 100, 30, 0);
  std::vector<Call> others(4, call);
  others[0].routine = find_routine("sgemv");
  others[1].trans_a = 'T';
  others[2].n = 33;
  others[3].y().ld = -1;
  for (const Call& other : others) {
    EXPECT_NE(ShapeClass(other), ShapeClass(call));
    EXPECT_EQ(ShapeClass(ShapeClass(other).typical_call()), ShapeClass(other));
  }
  EXPECT_EQ(ShapeClass(call_of("dgemv", 128, 25, 0)), ShapeClass(call));
}

TEST(ShapeClasses, DifferByWhatLeadingDimensionsDoToTheCaches) {
  const auto spacing = [](int64_t size, int64_t ld) {
    Call call = dgemm(size);
    call.a.ld = call.b.ld = size;
    call.c.ld = ld;
    return ShapeClass(call).spacing;
  };
  EXPECT_THAT(spacing(100, 103), testing::FieldsAre(false, false));
  EXPECT_THAT(spacing(100, 300), testing::FieldsAre(true, false));
  EXPECT_THAT(spacing(100, 128), testing::FieldsAre(false, true));
  EXPECT_THAT(spacing(8, 512), testing::FieldsAre(true, false));
}

TEST(Chooser, UnderHostDecidesNothing) {
  const Choice choice = chooser_for("host").choose(dgemm(1000), over_reference);
  EXPECT_EQ(choice.decision, nullptr);
  EXPECT_EQ(choice.plan, &host_plan);
}

TEST(Chooser, GivesAForcedBackendAllThatItOffers) {
  Chooser& chooser = chooser_for("blis,dsyrk=host,?gemv=reference,sgemm=xsmm");
  EXPECT_EQ(backend_for(chooser, dgemm(2)), "blis");
  EXPECT_EQ(backend_for(chooser, call_of("dscal", 0, 10, 0)), "blis");
  EXPECT_EQ(backend_for(chooser, call_of("dpotrf", 0, 100, 0)), "host");
  EXPECT_EQ(backend_for(chooser, call_of("dsyrk", 0, 100, 100)), "host");
  EXPECT_EQ(backend_for(chooser, call_of("zgemv", 9, 9, 0)), "reference");
  EXPECT_EQ(backend_for(chooser, call_of("sgemm", 500, 500, 500)), "host");
}

TEST(Chooser, RunsANamedPlanWhereverItIsOffered) {
  Chooser& chooser = chooser_for("OpenBLAS/Inner/2,dgemv=openblas/no-such");
  EXPECT_EQ(name_of(plan_for(chooser, dgemm(100))), "openblas/inner/2");
  EXPECT_EQ(backend_for(chooser, dgemm(4)), "host");
  EXPECT_EQ(backend_for(chooser, call_of("dgemv", 500, 500, 0)), "host");
  testing::internal::CaptureStderr();
  chooser.finish();
  EXPECT_THAT(lines_of(testing::internal::GetCapturedStderr()),
              testing::ElementsAre(testing::HasSubstr("openblas/no-such")));
}

TEST(Chooser, SparesCoresForTheObjectiveCpu) {
  const Situation server{.host = Vendor::openblas, .host_threads = 8, .threads = 8};
  for (const char* policy : {"auto", "static"}) {
    Chooser& chooser = chooser_for(policy, "openblas", {{"SHUNT_OBJECTIVE", " CPU"}});
    for (const Call& call : {dgemm(300), dgemm(2000), call_of("dsyrk", 0, 1000, 500)}) {
      const Plan& plan = plan_for(chooser, call, server, 1000);
      EXPECT_TRUE(plan.backend != nullptr && plan.threads == 1) << policy << " " << name_of(plan);
    }
  }
}

TEST(Chooser, LeavesAThreadedHostAsleepFromTheFirstCall) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor lacks AVX2";
  const Situation threaded{.host = Vendor::openblas, .host_threads = 2, .threads = 2};
  for (const Call& call : {dgemm(150), call_of("dgemv", 1000, 12, 0), call_of("dpotrf", 0, 900, 0)})
    EXPECT_NE(plan_for(chooser_for("auto", "native"), call, threaded).backend, nullptr) << call.routine->name;
}

TEST(Chooser, LeavesTinyCallsWithAFastHostUntilTheyHavePaidForAChoice) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor lacks AVX2";
  const Call call = call_of("dtrsm", 6, 6, 0);
  Decision& decision = *chooser_for("auto", "native").choose(call, {.host = Vendor::openblas}).decision;
  EXPECT_EQ(decision.begin(10, 10), &host_plan);
  EXPECT_EQ(decision.account(&host_plan).reason, Reason::waiting);
  EXPECT_EQ(name_of(*decision.begin(10000, 10010)), "native/whole");
  EXPECT_EQ(backend_for(chooser_for("auto", "native"), call), "native");
}

TEST(Chooser, SplitsLevel1OnlyWhereItsElementsLieFarApart) {
  const auto threads_for = [](int64_t increment) {
    Call call = call_of("daxpy", 0, 1000, 0);
    call.x().ld = call.y().ld = increment;
    EXPECT_EQ(ShapeClass(ShapeClass(call).typical_call()), ShapeClass(call));
    return plan_for(chooser_for("auto", "openblas"), call, over_reference, 1'000'000).threads;
  };
  EXPECT_EQ(threads_for(3), 1);
  EXPECT_EQ(threads_for(-1000), 2);
}

TEST(Chooser, UnderStaticIgnoresLeadingDimensionsAndForShortCallsTheThreads) {
  Chooser& chooser = chooser_for("static", "native,xsmm,openblas,blis,reference");
  int short_ones = 0;
  for (const int64_t size : {2, 5, 12, 20, 30, 50, 200}) {
    for (Call call : {dgemm(size), call_of("dgemv", size, size, 0), call_of("dtrsm", size, size, 0)}) {
      const Decision* decision = chooser.choose(call, over_reference).decision;
      call.a.ld = 512;
      EXPECT_EQ(chooser.choose(call, over_reference).decision, decision);
      if (!decision->holds_for_any_threads()) continue;
      ++short_ones;
      for (const int threads : {1, 16})
        EXPECT_EQ(&plan_for(chooser, call, {.host = Vendor::reference, .threads = threads}),
                  decision->settled(0));
    }
  }
  EXPECT_GT(short_ones, 8);
}

TEST(Chooser, UnderStaticGeneratesKernelsOnlyWhereTheyCannotRunOut) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor lacks AVX2";
  Chooser& chooser = chooser_for("static", "xsmm");
  EXPECT_EQ(backend_for(chooser, dgemm(16)), "xsmm");
  EXPECT_EQ(backend_for(chooser, dgemm(17)), "host");
  EXPECT_EQ(backend_for(chooser, call_of("zgemm", 8, 8, 8)), "host");
}

TEST(Chooser, UnderStaticAvoidsSumsThatDependOnAlignment) {
  const Call sum = call_of("dasum", 0, 3000, 0);
  EXPECT_EQ(backend_for(chooser_for("auto", "openblas"), sum, 1'000'000), "openblas");
  EXPECT_EQ(backend_for(chooser_for("static", "openblas"), sum), "host");
  EXPECT_EQ(name_of(plan_for(chooser_for("static", "reference"), sum, {.host = Vendor::openblas})),
            "reference/whole");
  if (!__builtin_cpu_supports("avx2")) return;
  EXPECT_EQ(name_of(plan_for(chooser_for("static", "native,openblas,blis,reference"), sum,
                             {.host = Vendor::openblas})),
            "native/whole");
}

TEST(Chooser, FallsBackToTheHostWhenTheForcedBackendIsMissing) {
  testing::internal::CaptureStderr();
  Chooser& chooser = chooser_for("blis", "blis=/no/such/library.so");
  EXPECT_EQ(backend_for(chooser, dgemm(100)), "host");
  EXPECT_EQ(backend_for(chooser, dgemm(500)), "host");
  EXPECT_THAT(lines_of(testing::internal::GetCapturedStderr()),
              testing::ElementsAre(testing::HasSubstr("blis is left out")));
}

TEST(Chooser, LeavesDisputedRoutinesToTheHostAndNeverTriesOutEigenvectors) {
  const Chooser& chooser = chooser_for("auto");
  EXPECT_EQ(chooser.mode_of(*find_routine("dgemm")), Mode::learn);
  EXPECT_EQ(chooser.mode_of(*find_routine("dsyevd")), Mode::fixed);
  for (const char* routine : {"drotg", "idamax"})
    EXPECT_EQ(chooser.mode_of(*find_routine(routine)), Mode::host);
}

TEST(Chooser, TakesANewPolicy) {
  Chooser& chooser = chooser_for("openblas");
  EXPECT_EQ(backend_for(chooser, dgemm(50)), "openblas");
  chooser.set_policy(typed({{"SHUNT_POLICY", "reference"}}).policy);
  EXPECT_EQ(backend_for(chooser, dgemm(50)), "reference");
}

TEST(Chooser, StaysWithinTheThreadsOfTheSituation) {
  for (const char* policy : {"auto", "static", "openblas"}) {
    Chooser& chooser = chooser_for(policy);
    for (const int threads : {1, 2, 7}) {
      EXPECT_EQ(plan_for(chooser, dgemm(2000), {.host = Vendor::reference, .threads = threads}).threads,
                threads)
          << policy;
    }
    const Plan& capped =
        plan_for(chooser, dgemm(2000), {.host = Vendor::openblas, .host_threads = 16, .threads = 1});
    EXPECT_NE(capped.backend, nullptr) << policy;
  }
}

TEST(Chooser, LoadsALibraryOnlyOnceItWouldHavePaid) {
  Chooser& chooser = chooser_for("auto", "openblas");
  EXPECT_EQ(backend_for(chooser, dgemm(40)), "host");
  EXPECT_EQ(backend_for(chooser, dgemm(40), 1'000'000), "openblas");
  EXPECT_EQ(backend_for(chooser_for("auto", "openblas"), dgemm(2000)), "openblas");
}

TEST(Chooser, GeneratesAKernelOnlyForAShapeThatRecurs) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor lacks AVX2";
  Chooser& chooser = chooser_for("auto");
  EXPECT_EQ(backend_for(chooser, dgemm(8)), "host");
  EXPECT_EQ(backend_for(chooser, dgemm(8), 100'000), "xsmm");
}

TEST(Chooser, UnderStaticIgnoresOrderAndTimings) {
  Chooser& first = chooser_for("static");
  Chooser& second = chooser_for("static");
  plan_for(second, dgemm(3000));
  for (const int64_t size : {8, 40, 100, 700}) {
    const Plan& plan = plan_for(first, dgemm(size));
    Decision& decision = *second.choose(dgemm(largest_in_class(size_class(size))), over_reference).decision;
    for (int i = 0; i < 2000; ++i) {
      const Plan* other = decision.begin(1000, 1000);
      ASSERT_STREQ(other->algorithm, plan.algorithm);
      ASSERT_EQ(other->threads, plan.threads);
      decision.observe({other, 1e9, 1e3, 1000});
    }
    EXPECT_EQ(backend_for(first, dgemm(size)), backend_for(second, dgemm(size)));
  }
}

TEST(Chooser, UnderAutoLearnsThatTheOtherCoreIsBusy) {
  Decision& decision = *chooser_for("auto").choose(dgemm(500), over_reference).decision;
  ASSERT_EQ(decision.begin(1000, 1000)->threads, 2);
  int serial_calls = 0;
  for (int i = 0; i < 20'000; ++i) {
    const Plan* plan = decision.begin(1, 1000);
    const bool serial = plan->backend != nullptr && plan->threads == 1;
    decision.observe({plan, serial ? 5e6 : 9e6, 5e6, 1});
    serial_calls += serial ? 1 : 0;
  }
  EXPECT_GT(serial_calls, 18'000);
}

TEST(Chooser, GivesConcurrentCallersOneDecisionForEachClass) {
  Chooser& chooser = chooser_for("auto");
  std::array<std::vector<Decision*>, 4> seen;
  {
    std::vector<std::jthread> callers;
    callers.reserve(seen.size());
    for (auto& decisions : seen) {
      callers.emplace_back([&chooser, found = &decisions] {
        for (int i = 0; i < 512; ++i)
          found->push_back(
              chooser.choose(call_of("dgemm", 1 + i % 8, 1 + i / 8 % 8, 1 + i / 64), over_reference)
                  .decision);
      });
    }
  }
  EXPECT_THAT(seen, testing::Each(seen[0]));
  EXPECT_EQ(std::set(seen[0].begin(), seen[0].end()).size(), 512);
}

TEST(Chooser, StillAnswersWhenItsTableIsFull) {
  Chooser& chooser = chooser_for("reference");
  Choice choice;
  for (int i = 0; i < 64'000; ++i) {
    choice = chooser.choose(
        call_of("dgemm", largest_in_class(i % 40), largest_in_class(i / 40 % 40), largest_in_class(i / 1600)),
        over_reference);
  }
  EXPECT_EQ(choice.decision, nullptr);
  ASSERT_NE(choice.plan->backend, nullptr);
  EXPECT_EQ(choice.plan->backend->name(), "reference");
}

}  // namespace
}  // namespace shunt::test
