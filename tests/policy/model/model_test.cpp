// The default model, and what it is told.
#include "policy/model/model.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "tests/policy/choose/calls.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

const Processor ice_lake{"intel-606a6", VectorUnit::avx512, {48 << 10, 1280 << 10, 48 << 20}};

Correction forecast(const Call& call, const char* plan = "native/rows/2",
                    const Processor& processor = ice_lake) {
  static const Model model = default_model();
  return Forecast(model, ShapeClass(call), over_reference, processor).of(plan);
}

TEST(DefaultModel, IsAWholeFile) {
  Model again;
  EXPECT_EQ(again.unpack(read_file(source("policy/model/default.model"))), Condition::whole);
  EXPECT_EQ(again.id, default_model().id);
  EXPECT_EQ(again.threads_seen(ice_lake), 2);
}

TEST(DefaultModel, IsNamedAndNotCopiedByAFileThatHoldsOnlyLessons) {
  const std::string file = default_model().pack();
  EXPECT_LT(file.size(), 100);
  Model read;
  EXPECT_EQ(read.unpack(file), Condition::whole);
  EXPECT_EQ(read.id, default_model().id);
}

TEST(DefaultModel, HeedsEachOfItsInputs) {
  std::vector<Call> calls(8, dgemm(200));
  calls[1].routine = find_routine("sgemm");
  calls[2].routine = find_routine("zgemm");
  calls[3].trans_a = 'T';
  calls[4].trans_b = 'T';
  calls[5].k = 50;
  calls[6].a.ld = 1001;
  calls[7].a.ld = 256;
  std::vector<Processor> processors(2, ice_lake);
  processors[0].unit = VectorUnit::avx2;
  processors[1].cache_bytes[1] /= 2;
  std::set<double> outputs{forecast(calls[0], "native/rows/8").log_ratio,
                           forecast(calls[0], "blis/rows/2").log_ratio};
  for (const Call& call : calls) outputs.insert(forecast(call).log_ratio);
  for (const Processor& processor : processors)
    outputs.insert(forecast(calls[0], "native/rows/2", processor).log_ratio);
  EXPECT_EQ(outputs.size(), 12);
}

TEST(DefaultModel, DoubtsMoreWhereItHasNotBeen) {
  Processor other = ice_lake;
  other.name = "amd-1";
  EXPECT_GT(forecast(dgemm(200), "native/rows/2", other).doubt, forecast(dgemm(200)).doubt);
  EXPECT_EQ(forecast(dgemm(200), "cublas/tiles").log_ratio, 0);
  EXPECT_EQ(forecast(call_of("dsyevd", 0, 200, 0), "native/whole").log_ratio, 0);
  Call along_rows = call_of("daxpy", 0, 2000, 0);
  along_rows.x().ld = 2000;
  EXPECT_EQ(forecast(along_rows, "reference/parts/2").log_ratio, 0);
}

TEST(DefaultModel, StaysWithinReasonAtAnySize) {
  for (const Routine& routine : routines) {
    for (const int64_t size : {0, 1, 100, INT32_MAX}) {
      const Correction correction =
          forecast(call_of(routine.name.data(), size, size, size), "openblas/whole");
      EXPECT_LT(std::abs(correction.log_ratio), 6) << routine.name << " " << size;
      EXPECT_TRUE(correction.doubt > 0 && correction.doubt < 1.1) << routine.name << " " << size;
    }
  }
}

TEST(DefaultModel, GivesLargeCallsManyThreadsAndTinyOnesOne) {
  Chooser& chooser = chooser_for("static", "native,openblas");
  const Situation server{.host = Vendor::reference, .threads = 32};
  for (const Call& call : {dgemm(8000), call_of("dpotrf", 0, 8000, 0), call_of("dtrsm", 4000, 8000, 0)})
    EXPECT_EQ(plan_for(chooser, call, server).threads, 32) << call.routine->name;
  for (const Call& call : {dgemm(12), call_of("daxpy", 0, 300, 0), call_of("dgemv", 30, 30, 0)})
    EXPECT_EQ(plan_for(chooser, call, server).threads, 1) << call.routine->name;
}

}  // namespace
}  // namespace shunt::test
