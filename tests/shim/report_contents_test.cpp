// What a report tells beside its rows' counts: reasons, the host's time, parents, libraries, stacks and
// snapshots.
#include <csignal>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

class ReportContents : public EachWay {
 protected:
  using Json = nlohmann::json;

  Outcome start(const std::vector<std::string>& argv, const Environment& env = {}, const Host& host = {}) {
    return run_under(GetParam(), {.argv = argv, .env = env | Environment{{"SHUNT_REPORT", path}}}, host);
  }

  Json report_of(const std::vector<std::string>& argv, const Environment& env = {}, const Host& host = {}) {
    const Outcome outcome = start(argv, env, host);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return Json::parse(read_file(path));
  }

  static Json first_row(const Json& report, const std::string& routine) {
    for (const Json& row : report.at("rows")) {
      if (row.at("routine") == routine) return row;
    }
    throw std::runtime_error("no row for " + routine + " in " + report.dump());
  }

  // The functions of the program `job` on a stack, by binutils.
  static std::vector<std::string> functions_on(const Json& stack, const Json& report) {
    std::vector<std::string> argv{"addr2line", "--functions", "--exe", fixture("job")};
    for (const Json& frame : stack.at("frames")) {
      const std::string module = report.at("modules").at(frame.at(0).get<size_t>()).at("path");
      EXPECT_THAT(module, Not(HasSubstr("engine.so")));
      if (std::filesystem::equivalent(module, fixture("job")))
        argv.push_back((std::ostringstream() << std::hex << frame.at(1).get<uint64_t>() - 1).str());
    }
    return lines_of(run({.argv = argv}).out);
  }

  TempDir folder;
  const std::string path = folder / "report.json";
};
INSTANTIATE_EACH_WAY(ReportContents);

TEST_P(ReportContents, HaveWhatAVerdictNeeds) {
  const Json report =
      report_of(steps("calls", "gemm 50 60 70 3"), {{"SHUNT_POLICY", " Static, DSYEV*=host"}});
  EXPECT_EQ(report.at("policy"), "static,dsyev*=host");
  EXPECT_EQ(report.at("calling_threads"), 1);
  EXPECT_FALSE(report.contains("snapshot") || report.contains("rank"));
  const Json row = first_row(report, "dgemm");
  EXPECT_NEAR(report.at("busiest_thread_seconds"), row.at("seconds"), 1e-8);
  EXPECT_GT(report.at("own_seconds"), 0);
  EXPECT_LT(report.at("own_seconds").get<double>() + row.at("seconds").get<double>(),
            report.at("wall_seconds"));
  EXPECT_GT(report.at("cpu_seconds"), 0);
  EXPECT_EQ(row.at("flops"), 3 * 2 * 50 * 60 * 70);
  EXPECT_EQ(row.at("bytes"), 3 * 8 * (50 * 60 + 60 * 70 + 50 * 70));
}

TEST_P(ReportContents, SayWhyAPlanRanAndWhatTheHostWouldHaveTaken) {
  const auto row_under = [&](const char* policy, const char* routine) {
    return first_row(
        report_of(steps("calls", "gemm 200 200 200 2 vectors"), {{"SHUNT_POLICY", policy}}, reference_host()),
        routine);
  };
  for (const auto& [policy, why] : {std::pair{"static", "model"}, {"native", "setting"}}) {
    const Json row = row_under(policy, "dgemm");
    EXPECT_EQ(row.at("plans").at(0).at("why"), why);
    // By the model's ratio, whatever the time was.
    EXPECT_GT(row.at("host_seconds").get<double>(), 2 * row.at("seconds").get<double>());
    EXPECT_EQ(row.at("host_measured"), false);
  }
  const Json forwarded = row_under("host", "dgemm");
  EXPECT_EQ(forwarded.at("plans").at(0).at("why"), "setting");
  EXPECT_FALSE(forwarded.contains("host_seconds"));
  EXPECT_EQ(row_under("auto", "idamax").at("plans").at(0).at("why"), "only-host");
}

TEST_P(ReportContents, ClaimNoGainOnEmptyProducts) {
  const Json row =
      first_row(report_of(steps("calls", "gemm 50 0 50 9"), {{"SHUNT_POLICY", "static"}}), "dgemm");
  EXPECT_EQ(row.at("plans").at(0).at("why"), "only-host");
  EXPECT_FALSE(row.contains("host_seconds"));
}

TEST_P(ReportContents, NameTheParentsOfNestedCalls) {
  const Json report =
      report_of(steps("calls", "eigenvalues 60"), {{"SHUNT_POLICY", "host"}}, reference_host());
  EXPECT_FALSE(first_row(report, "dsyev").contains("parents"));
  EXPECT_TRUE(first_row(report, "dsytrd").at("parents").contains("dsyev"));
  EXPECT_TRUE(first_row(report, "dsymv").at("parents").contains("dsytrd"));
}

TEST_P(ReportContents, NameTheLibrariesAndTheirVersions) {
  const Json report =
      report_of(steps("calls", "gemm 64 64 64 1"), {{"SHUNT_POLICY", "blis"}}, openblas_host());
  std::map<std::string, std::string> versions;
  for (const Json& library : report.at("libraries")) {
    versions[library.at("role")] = library.at("version");
    EXPECT_TRUE(std::filesystem::exists(library.at("path").get<std::string>()));
  }
  EXPECT_THAT(versions, ElementsAre(testing::Pair("blis", testing::MatchesRegex("BLIS [0-9].*")),
                                    testing::Pair("host", testing::MatchesRegex("OpenBLAS [0-9].*"))));
}

TEST_P(ReportContents, DivideARoutinesTimeAmongItsCallers) {
  const Json report = report_of(steps("job", "callers 100 4"));
  std::map<std::string, double> seconds;
  for (const Json& stack : report.at("stacks")) {
    const std::vector<std::string> functions = functions_on(stack, report);
    EXPECT_THAT(functions, Contains("main"));
    for (const char* caller : {"often", "seldom"}) {
      if (std::ranges::count(functions, caller) > 0) seconds[caller] += stack.at("seconds").get<double>();
    }
  }
  ASSERT_EQ(seconds.size(), 2);
  EXPECT_NEAR(seconds["often"] + seconds["seldom"], first_row(report, "dgemm").at("seconds"), 1e-8);
  const Json program = report.at("modules").at(0);
  EXPECT_THAT(run({.argv = {"readelf", "--notes", program.at("path")}}).out,
              HasSubstr("Build ID: " + program.at("build_id").get<std::string>() + "\n"));
}

TEST_P(ReportContents, KeepLibunwindFromDescriptorsThatTheProgramHasTakenOver) {
  write_file(folder / "data", "precious");
  const Json report = report_of(steps("job", "callers 8 1 daemon", {folder / "data", "deep"}));
  EXPECT_EQ(read_file(folder / "data"), "precious");
  EXPECT_EQ(read_report(path).calls(), 17);
}

TEST_P(ReportContents, HaveTheCallersOfALibraryThatTookThePlaceOfAnother) {
  const std::string wide = fixture("libwide_frame.so");
  const Json report = report_of(
      steps("job", "callers 200 1 through", {wide, "through", wide, "through", fixture("libframe.so")}));
  for (const Json& stack : report.at("stacks")) EXPECT_THAT(functions_on(stack, report), Contains("main"));
}

TEST_P(ReportContents, DoNotHoldUpAnExitFromASignalHandler) {
  const Outcome outcome = start(steps("job", "exit-on-alarm through", {fixture("libframe.so")}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("a signal that interrupted Shunt"));
}

TEST_P(ReportContents, AreWrittenThoughAThreadIsInsideTheHostAtTheExit) {
  start(steps("job", "endless-thread"), {{"SHUNT_POLICY", "host"}, {"OPENBLAS_NUM_THREADS", "1"}},
        openblas_host());
  // The status is not asked: OpenBLAS may crash such a program by itself.
  EXPECT_FALSE(Json::parse(read_file(path)).contains("snapshot"));
}

TEST_P(ReportContents, LeaveLibunwindOutOfTheProgramsWay) {
  const Outcome outcome = start(steps("calls", "gemm 4 4 4 1 throw owner _Unwind_RaiseException libraries"));
  EXPECT_THAT(lines_of(outcome.out),
              AllOf(Contains("caught"), Each(Not(HasSubstr("libunwind"))), Each(Not(HasSubstr("liblzma")))));
  EXPECT_THAT(lines_of(outcome.out).at(1), HasSubstr("libgcc_s"));
  EXPECT_THAT(Json::parse(read_file(path)).at("stacks").at(0).at("frames"), Not(IsEmpty()));
}

TEST_P(ReportContents, OfAKilledJobAreItsLastSnapshot) {
  for (const int signal : {SIGKILL, SIGTERM}) {
    const Outcome outcome =
        start(steps("job", "until-written",
                    {path, "until-written", path, "signals", "threads", "raise", std::to_string(signal)}),
              {{"SHUNT_THREADS", "1"}}, reference_host());
    ASSERT_EQ(outcome.status, 128 + signal) << outcome;
    const std::vector<std::string> lines = lines_of(outcome.out);
    EXPECT_EQ(read_report(path).calls(), std::stoul(lines.at(0)) + std::stoul(lines.at(1)));
    EXPECT_EQ(lines.at(2), "1");
    EXPECT_EQ(Json::parse(read_file(path)).at("snapshot"), true);
    EXPECT_THAT(names_in(folder.path()), ElementsAre("report.json"));
    std::filesystem::remove(path);
  }
}

TEST_P(ReportContents, AtTheExitReplaceTheSnapshotAndCountEachCallOnce) {
  const Outcome outcome = start(steps("job", "until-written", {path, "callers", "4", "3"}));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(read_report(path).calls(), std::stoul(outcome.out) + 30);
  EXPECT_FALSE(Json::parse(read_file(path)).contains("snapshot"));
  EXPECT_THAT(names_in(folder.path()), ElementsAre("report.json"));
}

}  // namespace
}  // namespace shunt::test
