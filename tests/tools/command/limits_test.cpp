// Each reader of the command refuses what is endless, huge or deep, and each writer follows no link.
#include "policy/record/ledger.hpp"
#include "tests/tools/command/small_programs.hpp"
#include "tests/tools/report/report_command.hpp"
#include "tools/report/read.hpp"

namespace shunt::test {
namespace {

class Limits : public WithSmallPrograms {
 protected:
  // The cap on memory shows that the input was not read whole.
  void expect_refusal_after(const std::string& producer, const Words& words, const std::string& cause) const {
    SCOPED_TRACE(producer + testing::PrintToString(words));
    const Outcome outcome = run(
        {.argv = Words{"sh", "-c", "ulimit -v 700000; " + producer + " 2>/dev/null | \"$@\"", "sh", program} +
                 words,
         .directory = folder.path()});
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr(cause)));
  }

  void link(const std::string& target, const std::string& name) const {
    std::filesystem::create_symlink(target, folder / name);
  }

  const std::vector<Words> readers{
      {"report"},         {"tune", "--from"},    {"bench"}, {"bench", "--sparse", "--parts=formats"},
      {"model", "train"}, {"schedule", "train"}, {"scan"}};
};

TEST_F(Limits, HoldForAHugeFileAndAnEndlessDevice) {
  write_file(folder / "huge.json", "");
  std::filesystem::resize_file(folder / "huge.json", 100LL << 30);
  link("/dev/zero", "zero.json");
  for (const Words& reader : readers) {
    expect_refusal_after("true", reader + Words{"huge.json"}, "huge.json: the file is larger than the limit");
    expect_refusal_after("true", reader + Words{"zero.json"}, "zero.json: the file is binary");
  }
}

TEST_F(Limits, HoldForAnEndlessPipe) {
  link("/dev/stdin", "pipe.json");
  for (const Words& reader : readers) {
    expect_refusal_after("yes", reader + Words{"pipe.json"}, "pipe.json:");
    expect_refusal_after("tr '\\0' ' ' </dev/zero", reader + Words{"pipe.json"}, "the limit of");
  }
  expect_refusal_after("{ echo '%%MatrixMarket matrix coordinate real general'; yes 9 9 9; }",
                       {"bench", "--sparse", "--parts=formats", "pipe.json"}, "more than the 9 entries");
}

TEST_F(Limits, HoldForJsonWhoseTreeWouldFillTheMemory) {
  write_file(folder / "deep.json", "/* \" */ // \"\n" + std::string(20 << 20, '['));
  expect_refusal_after("true", {"scan", "deep.json"}, "deep.json: it nests deeper than the limit");
  expect_refusal_after("{ echo '{\"a\": ['; yes '{},' | head -c 22000000; }", {"report", "/dev/stdin"},
                       "more than the limit of 10000000 values");
}

TEST_F(Limits, HoldForResponseFilesTogether) {
  write_file(folder / "flags", std::string(1 << 20, 'x') + " @flags");
  expect_refusal_after("true", {"cc", "@flags"}, "together are larger than the limit of 64 MiB");
}

TEST_F(Limits, HoldForAProgramsFile) {
  const std::string path = build("huge", shared_blas);
  std::filesystem::resize_file(path, 100LL << 30);
  expect_refusal_after("true", {"doctor", path}, "larger than the limit of 16 GiB");
}

using ReportLimits = ReportCommand;

TEST_F(ReportLimits, AreAboveTheLargestThatShuntWrites) {
  const std::string name = std::string(128, '\\') + std::string(128, 'x');
  Report largest = solver_report();
  ReportRow row{"mkl_sparse_z_create_csr",
                "NNNN",
                {INT64_MAX, INT64_MAX, INT64_MAX},
                true,
                true,
                UINT64_MAX,
                1e6 / 3,
                {}};
  row.plans = {{"openblas", "as-gemv/columns-strips", 1024, UINT64_MAX, 1e6 / 3, "only-host"}};
  row.nonzeros = INT64_MAX;
  row.site = {name, INT_MAX, name, name};
  row.flops = row.bytes = 1e30 / 3;
  row.parents = {{"dsytrd_2stage", 1e6 / 3}};
  row.host = {1e6 / 3, false};
  // Blanks stand for the other parts, which would take seconds.
  constexpr size_t parts = 32;
  largest.rows.assign(Ledger::default_capacity / parts, row);
  largest.modules.assign(1024 / parts, {std::string(PATH_MAX, 'x'), std::string(40, 'f')});
  largest.stacks.assign(4096 / parts, {"dgemm", 1e6 / 3, std::vector(32, StackFrame{31, UINT64_MAX})});
  save("part.json", largest);
  std::string text = read_file(folder / "part.json");
  text.resize(text.size() * parts, ' ');
  EXPECT_LT(text.size(), 50 << 20);
  write_file(folder / "largest.json", text);
  EXPECT_EQ(tools::read_report(folder / "largest.json").rows.size(), largest.rows.size());
}

TEST_F(ReportLimits, HoldForThePlansOfOneShape) {
  Report many = solver_report();
  many.rows.assign(2000, many.rows[1]);
  for (int threads = 0; ReportRow & row : many.rows) row.plans[0].threads = ++threads;
  save("many.json", many);
  expect_refusal({"report", "many.json"}, 1, "more than the limit of 1024 plans");
}

TEST_F(Limits, NoOutputGoesThroughALinkToAFile) {
  write_file(folder / "precious", "kept");
  write_file(folder / "list", "ddot - 8 0 0");
  for (const char* name : {"run.json", "chart.svg", "page.html"}) link("precious", name);
  EXPECT_EQ(
      shunt({"bench", "--rounds=1", "--turn-ms=1", "--report=run.json", "--chart=chart.svg", "list"}).status,
      0);
  EXPECT_EQ(shunt({"report", "--html", "page.html", "run.json"}).status, 0);
  EXPECT_EQ(read_file(folder / "precious"), "kept");
  EXPECT_THAT(read_file(folder / "chart.svg"), HasSubstr("<svg"));
  EXPECT_EQ(shunt({"report", "--html", "/dev/stdout", "run.json"}).out, read_file(folder / "page.html"));
}

}  // namespace
}  // namespace shunt::test
