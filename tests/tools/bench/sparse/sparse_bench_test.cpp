// `shunt bench --sparse`: its matrices, its races and its checks. Nothing here depends on a speed.
#include <numeric>

#include "backends/machine/processor.hpp"
#include "tests/tools/command/shunt_command.hpp"
#include "tools/bench/sparse/generated.hpp"
#include "tools/bench/sparse/summary.hpp"
#include "tools/bench/sparse/worker/operands.hpp"
#include "tools/bench/worker/wrong_result.hpp"

namespace shunt::test {
namespace {

using testing::ContainsRegex;
using tools::SparseMatrix;

SparseMatrix generate(const char* word) {
  const tools::Recipe recipe = tools::find_recipe(word).value();
  return recipe.make(recipe.rows);
}

TEST(GeneratedMatrices, HaveTheEntriesOfTheirKind) {
  EXPECT_EQ(generate("stencil2d:100").entries(), 5 * 100 - 4 * 10);
  EXPECT_EQ(generate("Stencil3D:1K").entries(), 7 * 1000 - 6 * 100);
  EXPECT_EQ(generate("banded:100").entries(), 17 * 100 - 8 * 9);
  EXPECT_EQ(generate("fem:192").entries(), 9 * 10 * 10 * 10);
  EXPECT_NEAR(generate("random:2000").entries(), 16 * 2000, 300);
  std::vector<int32_t> lengths = generate("powerlaw:2000").starts;
  std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
  std::ranges::sort(lengths);
  EXPECT_GT(lengths.back(), 50 * lengths[1000]);
  EXPECT_EQ(diagonal_share(generate("stencil3d:1000")), 1);
  EXPECT_EQ(diagonal_share(generate("random:2000")), 0);
}

TEST(GeneratedMatrices, AreBeyondTheCacheByDefault) {
  EXPECT_GT(int64_t{tools::find_recipe("stencil2d")->rows} * 5 * 12, 3 * this_processor().cache_bytes.back());
  EXPECT_FALSE(tools::find_recipe("stencil2d.mtx"));
}

TEST(SparseChecks, CountTheWorkOfASquare) {
  EXPECT_EQ(tools::multiplications_in_square({2, 2, Precision::d, {0, 2, 3}, {0, 1, 1}, {1, 2, 3}}), 4);
  EXPECT_EQ(tools::multiplications_in_square({2, 3, Precision::d, {0, 2, 3}, {0, 1, 1}, {1, 2, 3}}), 5);
}

TEST(SparseChecks, TakeAProductInAnyOrderAndNoOther) {
  const SparseMatrix a{2, 2, Precision::d, {0, 2, 3}, {0, 1, 1}, {1, 2, 3}};
  const auto check = [&](std::vector<int32_t> starts, std::vector<int32_t> indices,
                         std::vector<double> values) {
    const SparseMatrix c{2, 2, Precision::d, std::move(starts), std::move(indices), std::move(values)};
    check_matrix_product(a, a, c.view());
  };
  EXPECT_NO_THROW(check({0, 2, 3}, {1, 0, 1}, {8, 1, 9}));
  EXPECT_THROW(check({0, 2, 3}, {0, 1, 1}, {1, NAN, 9}), tools::WrongResult);
  EXPECT_THROW(check({0, 1, 2}, {0, 1}, {1, 9}), tools::WrongResult);
  EXPECT_THROW(check({0, 2, 4}, {0, 1, 0, 1}, {1, 8, 0, 9}), tools::WrongResult);
  EXPECT_THROW(check({0, 2, 4}, {0, 1, 1, 1}, {1, 8, 9, 9}), tools::WrongResult);
}

TEST(SparseChecks, SeeAVectorThatIsLeftAloneOrNotAddedTo) {
  tools::SparseOperands operands({1, 1, Precision::d, {0, 1}, {0}, {3}});
  const auto overwrite = [&] { *operands.y() = 3 * *operands.x(); };
  EXPECT_NO_THROW(operands.check_vector_product(tools::Update::overwrites, overwrite));
  EXPECT_THROW(operands.check_vector_product(tools::Update::overwrites, [] {}), tools::WrongResult);
  EXPECT_THROW(operands.check_vector_product(tools::Update::adds, overwrite), tools::WrongResult);
}

TEST(SparseSummary, GivesGeometricMeansAndTheWorstOfEachKind) {
  using Kind = tools::Summary::Kind;
  tools::Summary summary;
  for (const Kind kind : {Kind::share, Kind::cost, Kind::speed_up}) {
    summary.add(kind, "title", 0.5, "low");
    summary.add(kind, "title", 8, "high");
  }
  EXPECT_THAT(summary.text(), ContainsRegex("title +2 +2.00x +0.50x  low\n.*title +2 +2.0 +8.0  high\n"
                                            ".*title +2 +200% +50%  low\n"));
}

class ShuntSparseBench : public ShuntCommand {
 protected:
  ShuntSparseBench() {
    write_file(folder / "wide {}.mtx",
               "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 2\n1 3 4\n2 1 -1\n");
    write_file(folder / "complex.mtx",
               "%%MatrixMarket matrix coordinate complex hermitian\n3 3 3\n1 1 2 0\n3 1 1 -2\n3 2 0 5\n");
  }

  Outcome race(const Words& words, const Environment& env = {}) const {
    return shunt(Words{"bench", "--sparse", "--rounds", "1", "--turn-ms", "1"} + words, env);
  }

  // Each function has two times, a ratio and a plan, and a line in the summary.
  static void expect_races(const Outcome& outcome, const Words& functions) {
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    for (const std::string& function : functions) {
      EXPECT_THAT(outcome.out, ContainsRegex(function + "( +[0-9.]+ [num]?s){2} +[0-9.]+x  (host|native)"));
      EXPECT_THAT(outcome.out, ContainsRegex(function + " under the preload +[1-3] +[0-9.]+x"));
    }
  }

  const Words matrices{"stencil2d:400", "wide {}.mtx", "complex.mtx"};
  const Words faulty{"--against", "cxsparse=" + fixture("libfaulty_cxsparse.so"), "--policy", "host",
                     "banded:50"};
};

TEST_F(ShuntSparseBench, ShowsTheProfileAndRacesTheFormats) {
  const Outcome outcome = race(Words{"--parts", "Formats", "--threads", "2"} + matrices);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(
      outcome.out,
      AllOf(HasSubstr("stencil2d:400: 400 x 400, 1920 real entries"), HasSubstr("mean 4.8, longest 5"),
            HasSubstr("wide {}.mtx: 2 x 3, 3 real entries"), HasSubstr("3 x 3, 5 complex entries"),
            ContainsRegex("textbook +1 +[0-9.]+ [num]?s +- +1.00x"), ContainsRegex("csr +2 +[0-9]"),
            ContainsRegex("fastest format, 2 threads +3 "), HasSubstr("1 thread, diagonal matrices"),
            Not(HasSubstr("cs_di"))));
  if (vector_unit() == VectorUnit::basic) GTEST_SKIP() << "this processor may have no converted formats";
  EXPECT_THAT(outcome.out, ContainsRegex("crsd +1( +[0-9.]+ [num]?s){2} +[0-9.]+x +[0-9.]+ +0\\.[0-9]+x"));
}

TEST_F(ShuntSparseBench, RacesSuiteSparse) {
  expect_races(race(Words{"--parts", "spmv,spgemm", "--against", "CXSparse,cholmod"} + matrices),
               {"cs_di_gaxpy", "cs_ci_gaxpy", "cs_di_multiply", "cs_ci_multiply", "cholmod_sdmult"});
}

TEST_F(ShuntSparseBench, RacesMkl) {
  if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  const Outcome outcome = race(Words{"--parts", "spmv,spgemm", "--against", "mkl=" + mkl_root()} + matrices);
  expect_races(outcome, {"mkl_sparse_d_mv", "mkl_sparse_z_mv", "mkl_sparse_spmm"});
  EXPECT_THAT(outcome.out, ContainsRegex("mkl_sparse_optimize under the preload +3 "));
}

TEST_F(ShuntSparseBench, SaysWhatItLeavesOut) {
  const Outcome outcome = race({"--parts", "spgemm", "--most-work", "1", "banded:10k"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("SpGEMM is skipped: 3 million"), Not(HasSubstr("cs_di_multiply"))));
  if (outcome.out.find("Left out: mkl was not found") != std::string::npos) return;
  EXPECT_THAT(race({"--parts", "spgemm", "banded:9"}).out, HasSubstr("mkl_sparse_spmm"));
}

TEST_F(ShuntSparseBench, CatchesWrongResultsAndCrashes) {
  for (const auto& [fault, word, cause] : {std::tuple{"", "WRONG", "wrong result: .*on the first call"},
                                           {"late", "WRONG", "wrong result: .*after the timed calls"},
                                           {"crash", "FAILED", "crashed"}}) {
    const Outcome outcome = race(Words{"--parts", "spmv,spgemm"} + faulty, {{"FAULT", fault}});
    EXPECT_EQ(outcome.status, 1) << outcome;
    for (const std::string function : {"cs_di_gaxpy", "cs_di_multiply"}) {
      EXPECT_THAT(outcome.out, ContainsRegex((function + " +").append(word).append(" +").append(word)));
      EXPECT_THAT(lines_of(outcome.err), Contains(ContainsRegex((function + ", banded:50: ").append(cause))));
    }
    EXPECT_THAT(outcome.out, Not(HasSubstr("geo. mean")));
  }
}

TEST_F(ShuntSparseBench, GivesBothSidesTheSameThreads) {
  const Outcome outcome = race(Words{"--parts", "spmv", "--threads", "3"} + faulty,
                               {{"FAULT", "tell"}, {"MKL_NUM_THREADS", "1"}});
  EXPECT_THAT(outcome.err, StartsWith("3 threads\n3 threads\n"));
}

TEST_F(ShuntSparseBench, GoesOnAfterABadFile) {
  write_file(folder / "bad.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n");
  write_file(folder / "banded", "%%MatrixMarket matrix coordinate real general\n2 2 0\n");
  const Outcome outcome = race({"--parts", "formats", "bad.mtx", "banded", "random:1"});
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.err, "shunt: bad.mtx:3: the row \"3\" is outside 1 to 2\n");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("banded: 2 x 2, 0 real entries"), HasSubstr("nothing to multiply"),
                                 ContainsRegex("fastest format, 1 thread +1 ")));
}

TEST_F(ShuntSparseBench, RefusesBadUsage) {
  const Words sparse{"bench", "--sparse"};
  expect_refusal(sparse + Words{"--parts", "spmm"}, 2,
                 "--parts \"spmm\" matches none of formats, spmv and spgemm");
  expect_refusal(sparse + Words{"--against", "openblas"}, 2, "accepts mkl, cxsparse, cholmod");
  expect_refusal(sparse + Words{"--against", "cholmod=nowhere"}, 1, "cholmod was not found in");
  expect_refusal(sparse + Words{"--report", "stderr"}, 2, "--sparse excludes --report");
  expect_refusal(sparse + Words{"--overhead"}, 2, "excludes");
  expect_refusal({"bench", "--parts", "spmv"}, 2, "requires --sparse");
  for (const char* word : {"fem:0", "fem:", "fem:1e6", "fem:7M"})
    expect_refusal(sparse + Words{word}, 2, "fem accepts from 1 to 6172839 rows");
  expect_refusal(sparse + Words{"stencil"}, 1, "\"stencil\" is neither a file nor one of stencil2d, ");
  expect_refusal(sparse + Words{"none.mtx"}, 1, "none.mtx: No such file");
  expect_refusal(sparse + Words{"/dev/zero"}, 1, "the file is binary");
}

}  // namespace
}  // namespace shunt::test
