// The ledger, and the forms and places in which its report is written.
#include <gmock/gmock.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "backends/registry.hpp"
#include "backends/system/file.hpp"
#include "policy/record/ledger.hpp"
#include "policy/record/report_target.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/report.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* gemm_name = "dgemm";
constexpr const char* dsyev = "dsyev";
constexpr uint32_t flags_nt = 'N' | 'T' << 8;

TEST(Ledger, HasARowForEachShapeWithItsPlansCostliestFirst) {
  const auto backend = make_backend({"reference", {}, false});
  const Plan split{backend.get(), "rows", 2};
  Ledger ledger;
  ledger.add({gemm_name, flags_nt, false, false, {1, 2, 3}, &host_plan}, {2, 1e9});
  ledger.add({gemm_name, flags_nt, false, false, {1, 2, 3}, &split}, {4, 1e9});
  ledger.add({gemm_name, flags_nt, false, false, {1, 2, 3}, &split}, {1, 1e9});
  ledger.add({gemm_name, flags_nt, true, false, {1, 2, 3}, &host_plan}, {1, 1e9});
  ledger.add({dsyev, 'V' | 0xe9 << 8, false, false, {-1, 0, 0}, &host_plan}, {1, 5e9});
  const std::vector<ReportRow> rows = ledger.rows();
  std::vector<std::tuple<std::string, std::string, Shape, bool, uint64_t, double>> found;
  found.reserve(rows.size());
  for (const ReportRow& row : rows)
    found.emplace_back(row.routine, row.flags, row.shape, row.nested, row.calls, row.seconds);
  ASSERT_THAT(found, ElementsAre(FieldsAre("dsyev", "V?", Shape{-1, 0, 0}, false, 1, 5),
                                 FieldsAre("dgemm", "NT", Shape{1, 2, 3}, false, 7, 3),
                                 FieldsAre("dgemm", "NT", Shape{1, 2, 3}, true, 1, 1)));
  EXPECT_THAT(rows[1].plans,
              ElementsAre(FieldsAre("reference", "rows", 2, 5, 2, ""), FieldsAre("host", "", 1, 2, 1, "")));
  EXPECT_THAT(ledger.backends(), ElementsAre(backend.get()));
}

TEST(Ledger, SetsEachPlansTimeAgainstTheHosts) {
  const auto backend = make_backend({"reference", {}, false});
  const Plan winner{backend.get(), "rows", 2}, loser{backend.get(), "whole", 1};
  const auto row_after = [&](const std::vector<std::pair<const Plan*, CallTally>>& tallies) {
    Ledger ledger;
    for (const auto& [plan, tally] : tallies) ledger.add({gemm_name, 0, false, false, {}, plan}, tally);
    return ledger.rows().at(0);
  };
  const ReportRow row = row_after({{&winner, {1, 1e9, 0, 0, {Reason::model, false, 3}}},
                                   {&loser, {1, 2e9, 0, 0, {Reason::trial, false, 0.5}}},
                                   {&host_plan, {1, 2e9, 0, 0, {Reason::trial, true, 1}}},
                                   {&winner, {8, 8e9, 0, 0, {Reason::won, true, 2}}}});
  EXPECT_THAT(row.host, testing::Optional(FieldsAre(3 + 1 + 2 + 16, true)));
  EXPECT_EQ(row.plans.at(0).why, "won");
  EXPECT_EQ(row_after({{&winner, {1, 1e9}}, {&host_plan, {1, 1e9}}}).host.has_value(), false);
}

TEST(Ledger, KeepsOneRowForTheCallsOfSeveralParents) {
  Ledger ledger;
  for (const auto& [parent, ns] : {std::pair{"dgeqrf", 1e9}, {dsyev, 2e9}})
    ledger.add({.routine = gemm_name,
                .flags = 0,
                .nested = true,
                .merged = false,
                .shape = {},
                .plan = &host_plan,
                .parent = parent},
               {1, ns});
  const std::vector<ReportRow> rows = ledger.rows();
  ASSERT_EQ(rows.size(), 1);
  EXPECT_THAT(rows[0].parents, ElementsAre(FieldsAre("dsyev", 2), FieldsAre("dgeqrf", 1)));
}

TEST(Ledger, GivesEachSourceLineItsRows) {
  const SourceSite line{"a.c", 3, "f", "syrk"}, inlined{"a.c", 3, "f", "syrk"}, other{"a.c", 4, "f", "syrk"};
  Ledger ledger;
  for (const SourceSite* site : {&line, &inlined, &other})
    ledger.add({"dsyrk", 'L' | 'N' << 8, false, false, {4, 0, 5}, &host_plan, not_sparse, site},
               {3, 1e9, 300});
  const std::vector<ReportRow> rows = ledger.rows();
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].site.value_or(SourceSite{}).line, 3);
  EXPECT_EQ(rows[0].flops, 600);
  EXPECT_EQ(rows[1].flops, 300);
}

// Calls and seconds, by routine and nesting.
using Totals = std::map<std::pair<std::string, bool>, std::pair<uint64_t, double>>;

// Adds `count` shapes, and checks that the rows stay few and add up.
template <class ShapeAt>
std::vector<ReportRow> merged_rows(Ledger& ledger, size_t capacity, int64_t count, ShapeAt shape_at) {
  Totals expected, found;
  const auto add_rows = [&](Totals& totals) {
    for (const ReportRow& row : ledger.rows()) {
      totals[{row.routine, row.nested}].first += row.calls;
      totals[{row.routine, row.nested}].second += row.seconds;
    }
  };
  add_rows(expected);
  for (int64_t i = 0; i < count; ++i) {
    const LedgerKey key{i % 3 == 0 ? dsyev : gemm_name, flags_nt, i % 5 == 0, false, shape_at(i), &host_plan};
    ledger.add(key, {static_cast<uint64_t>(1 + i % 4), 100});
    expected[{key.routine, key.nested}].first += 1 + i % 4;
    expected[{key.routine, key.nested}].second += 100e-9;
    if (i % 997 == 0) {
      EXPECT_LE(ledger.rows().size(), capacity + 2);
    }
  }
  add_rows(found);
  EXPECT_EQ(found.size(), expected.size());
  for (const auto& [name, total] : expected) {
    EXPECT_EQ(found[name].first, total.first);
    EXPECT_NEAR(found[name].second, total.second, 1e-9);
  }
  return ledger.rows();
}

TEST(Ledger, MergesRareShapesAndKeepsTheSlowAndTheFrequent) {
  Ledger ledger(512);
  ledger.add({gemm_name, flags_nt, false, false, {999, 999, 999}, &host_plan}, {1, 1e9});
  ledger.add({gemm_name, flags_nt, false, false, {3, 3, 3}, &host_plan}, {1'000'000, 0});
  const auto rows = merged_rows(ledger, 512, 50'000, [](int64_t i) {
    return Shape{513 + i % 500, 129 + i / 500, 7};
  });
  for (const ReportRow& row : rows) EXPECT_TRUE(!row.merged || row.shape == (Shape{1024, 256, 8}));
  for (const Shape kept : {Shape{999, 999, 999}, Shape{3, 3, 3}}) {
    EXPECT_THAT(rows, Contains(AllOf(testing::Field(&ReportRow::shape, kept),
                                     testing::Field(&ReportRow::merged, false))));
  }
}

TEST(Ledger, MergesClassesByRoutineWhenTheyFillItToo) {
  Ledger ledger(512);
  const auto rows = merged_rows(ledger, 512, 50'000, [](int64_t i) {
    return Shape{INT64_MAX >> (i % 61), int64_t{1} << (i / 61 % 31), int64_t{1} << (i / (61 * 31))};
  });
  EXPECT_THAT(
      rows, Contains(AllOf(testing::Field(&ReportRow::flags, ""), testing::Field(&ReportRow::shape, Shape{}),
                           testing::Field(&ReportRow::merged, true))));
}

Report report_of(uint64_t calls) {
  Report report;
  report.wall_seconds = 2;
  report.rows.push_back({"dgemm", "NT", {8, 9, 10}, false, false, calls, 0.5, {{"blis", "inner", 2, calls}}});
  return report;
}

class ReportPaths : public testing::Test {
 protected:
  void SetUp() override { fs::current_path(folder.path()); }

  // Returns what it says on stderr.
  static std::string publish(const std::string& setting, uint64_t calls) {
    testing::internal::CaptureStderr();
    ReportTarget(setting).publish(report_of(calls));
    return testing::internal::GetCapturedStderr();
  }

  // The calls in each file.
  std::map<std::string, uint64_t> files() const {
    std::map<std::string, uint64_t> calls;
    for (const auto& entry : fs::directory_iterator(folder.path()))
      calls[entry.path().filename()] = read_report(entry.path()).calls();
    return calls;
  }

  using Files = std::map<std::string, uint64_t>;
  TempDir folder;
  const std::string pid = std::to_string(getpid());
};

TEST_F(ReportPaths, HoldTheDocumentedJson) {
  EXPECT_EQ(publish("a.json", 5), "");
  const ParsedReport report = read_report("a.json");
  EXPECT_EQ(report.format, 1);
  EXPECT_EQ(report.wall_seconds, 2);
  EXPECT_THAT(report.rows,
              ElementsAre(FieldsAre("dgemm", "NT", 8, 9, 10, false, false, 5, 0.5,
                                    ElementsAre(FieldsAre("blis", "inner", 2, 5)), std::nullopt)));
}

TEST_F(ReportPaths, ExpandPercentSignsButNotThoseOfTheWorkingFolder) {
  setenv("PMI_RANK", "3", 1);
  fs::create_directory("50%p");
  fs::current_path("50%p");
  ReportTarget target("my %r %p %%p.json");
  fs::current_path("/");
  target.publish(report_of(5));
  EXPECT_EQ(read_report(folder / ("50%p/my 3 " + pid + " %p.json")).calls(), 5);
}

TEST_F(ReportPaths, ReplaceAnOldFileButNotOneOfTheSameRun) {
  write_file(folder / "a.json", "old");
  fs::last_write_time("a.json", fs::last_write_time("a.json") - std::chrono::hours(24 * 365));
  publish("a.json", 5);
  publish("a.json", 6);
  EXPECT_EQ(files(), (Files{{"a.json", 5}, {"a." + pid + ".json", 6}}));
}

TEST_F(ReportPaths, KeepTheFileOfTheirFirstSnapshot) {
  ReportTarget first("a.json"), second("a.json");
  write_file(folder / ("a.json." + pid + ".part"), "left by a run that was killed");
  first.store_snapshot(report_of(1));
  second.store_snapshot(report_of(2));
  first.store_snapshot(report_of(3));
  EXPECT_EQ(files(), (Files{{"a.json", 3}, {"a." + pid + ".json", 2}}));
  second.publish(report_of(4));
  EXPECT_EQ(files(), (Files{{"a.json", 3}, {"a." + pid + ".json", 4}}));
}

TEST_F(ReportPaths, OfAForkedChildHaveItsProcessId) {
  ReportTarget target(".report");
  const pid_t child = fork();
  if (child == 0) {
    target.publish(report_of(6));
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  target.publish(report_of(5));
  EXPECT_EQ(files(), (Files{{".report", 5}, {".report." + std::to_string(child), 6}}));
}

TEST_F(ReportPaths, ReplaceALinkAndLeaveItsTargetAlone) {
  write_file(folder / "precious", "kept");
  fs::create_symlink("precious", "a.json");
  publish("a.json", 5);
  EXPECT_EQ(read_file("precious"), "kept");
  EXPECT_EQ(read_report("a.json").calls(), 5);
}

TEST_F(ReportPaths, FollowNoLinkThatIsPlantedForTheDraftOrTheSecondName) {
  write_file(folder / "precious", "kept");
  for (const std::string& name : {"a.json." + pid + ".part", "a." + pid + ".json"})
    fs::create_symlink("precious", name);
  publish("a.json", 5);
  publish("a.json", 6);
  EXPECT_EQ(read_file("precious"), "kept");
  EXPECT_EQ(read_report("a." + pid + ".json").calls(), 6);
}

TEST_F(ReportPaths, WaitForNoPipeThatIsMadeDuringTheRun) {
  ReportTarget target("a.json");
  ASSERT_TRUE(target.takes_snapshots());
  ASSERT_EQ(mkfifo("a.json", 0600), 0);
  target.store_snapshot(report_of(1));
  EXPECT_THAT(publish("a.json", 5), AllOf(HasSubstr("nothing reads the pipe"), HasSubstr("dgemm")));
}

TEST_F(ReportPaths, GoBesideAFileWhoseLockIsNeverReleased) {
  write_file(folder / "a.json", "");
  const File held(std::fopen("a.json", "r"));
  ASSERT_EQ(flock(fileno(held.get()), LOCK_EX), 0);
  EXPECT_EQ(publish("a.json", 5), "");
  EXPECT_EQ(read_report("a." + pid + ".json").calls(), 5);
}

TEST_F(ReportPaths, MayStartInTheHomeFolder) {
  fs::create_directory("100%p");
  setenv("HOME", (folder / "100%p").c_str(), 1);
  publish("~/a.json", 5);
  EXPECT_EQ(read_report("100%p/a.json").calls(), 5);
}

TEST_F(ReportPaths, MayBeStreams) {
  EXPECT_THAT(publish("/dev/stderr", 5), StartsWith(R"({"format":1,)"));
  EXPECT_THAT(publish("stderr", 5), StartsWith("Shunt: "));
  EXPECT_EQ(files(), Files{});
}

TEST_F(ReportPaths, ThatCannotBeWrittenAreNamedAndTheTableIsPrinted) {
  for (const auto& [path, cause] : {std::pair<std::string, const char*>("missing/a.json", "No such file"),
                                    {folder.path(), "Is a directory"},
                                    {"/dev/full", "No space"}}) {
    const std::vector<std::string> lines = lines_of(publish(path, 5));
    EXPECT_THAT(lines.at(0), AllOf(HasSubstr(path), HasSubstr(cause)));
    EXPECT_THAT(lines, Contains(StartsWith("dgemm")));
  }
  EXPECT_EQ(files(), Files{});
}

}  // namespace
}  // namespace shunt::test
