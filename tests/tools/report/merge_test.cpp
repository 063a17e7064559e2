// `shunt report` on several processes, on two runs, and as CSV.
#include "tests/tools/report/report_command.hpp"

namespace shunt::test {
namespace {

class ReportMerging : public ReportCommand {
 protected:
  // Its products take `seconds`, of which `solver_report` has 3.
  static Report rank_report(int rank, double seconds) {
    Report content = solver_report();
    content.rank = rank;
    content.pid += rank;
    content.rows[0].seconds = seconds;
    return content;
  }
};

TEST_F(ReportMerging, SumsRanksAndNamesTheSlowest) {
  save("job/0.json", rank_report(0, 1));
  save("job/1.JSON", rank_report(1, 7));
  save("job/3.json", rank_report(3, 1));
  write_file(folder / "job/4.json.11.part", "{");
  const Words lines = report({"job"});
  EXPECT_EQ(lines, report({"job/3.json", "job/0.json", "job/1.JSON"}));
  EXPECT_EQ(lines.at(0), "Shunt: solver made 1182 calls in 3 shapes: 15.000 s of linear algebra in 30.000 s");
  EXPECT_THAT(lines.at(1),
              AllOf(StartsWith("  50% "), HasSubstr("90% on its busiest rank"), HasSubstr("10.0x")));
  EXPECT_THAT(lines.at(2),
              AllOf(HasSubstr("saved 7.200 s"), HasSubstr("measured gain 6.000 s, estimated gain 1.500 s")));
  EXPECT_THAT(lines,
              AllOf(Contains(HasSubstr("rank 1 is slowest, with 9.000 s of linear algebra, 1.80x the mean")),
                    Contains(HasSubstr("no report from 1 rank below rank 3"))));
  EXPECT_THAT(table_in(lines, "pid"), ElementsAre("1 8 394 9.000 1.80x 90% 10.000 12.000 1.JSON",
                                                  StartsWith("0 7 394 3.000 0.60x"), StartsWith("3 10 ")));
  EXPECT_EQ(table_in(report({"--all", "job"}), "flags").at(0),
            "dgemm NT 1000 1000 100 900 9.000000 20.0 1.67x blis inner x2 (870, won), host (30, trial)");
}

TEST_F(ReportMerging, CountsAProcessOnceAndByItsLatestReport) {
  save("job/0.json", rank_report(0, 3));
  save("copy.json", rank_report(0, 3));
  Report early = rank_report(0, 1);
  early.is_snapshot = true;
  save("early.json", early);
  const Outcome outcome = shunt({"report", "early.json", "job", "./job/0.json", "copy.json"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(lines_of(outcome.out), report({"copy.json"}));
  EXPECT_THAT(lines_of(outcome.err),
              ElementsAre(HasSubstr("early.json is left out"), HasSubstr("copy.json is left out")));

  Report elsewhere = rank_report(0, 3);
  elsewhere.machine->name = "node2";
  save("job/other.json", elsewhere);
  EXPECT_THAT(report({"job"}).at(0), HasSubstr("788 calls"));
}

TEST_F(ReportMerging, PointsOutAFileThatAnEarlierJobLeft) {
  const auto save_as_run = [&](const std::string& name, int rank, const char* run, int age_seconds) {
    Report content = rank_report(rank, 3);
    content.run = run;
    save(name, content);
    std::filesystem::last_write_time(
        folder / name, std::filesystem::file_time_type::clock::now() - std::chrono::seconds(age_seconds));
  };
  const auto is_doubted = Contains(HasSubstr("different jobs"));
  save_as_run("job/0.json", 0, "1-1", 0);
  save_as_run("job/1.json", 1, "2-1", 5);
  EXPECT_THAT(report({"job"}), testing::Not(is_doubted));
  // One run may start its processes in turn.
  save_as_run("step.json", 1, "1-1", 3600);
  EXPECT_THAT(report({"job/0.json", "step.json"}), testing::Not(is_doubted));

  save_as_run("job/2.json", 2, "3-1", 3600);
  EXPECT_THAT(report({"job"}), Contains(HasSubstr("2.json was written before the process of 0.json")));
  save_as_run("job/2.json", 1, "3-1", 0);
  EXPECT_THAT(report({"job"}), Contains(HasSubstr("1.json and 2.json are both rank 1")));
}

TEST_F(ReportMerging, BreaksNoLineBetweenATimeAndItsUnit) {
  Report content = solver_report();
  for (const int pid : {27140, 27147}) {
    content.pid = pid;
    save("job/" + std::to_string(pid) + ".json", content);
  }
  EXPECT_THAT(report({"job"}), Contains("    5.000 s."));
}

TEST_F(ReportMerging, StaysShortForHundredsOfRanks) {
  for (int rank = 0; rank < 300; ++rank)
    save("job/" + std::to_string(rank) + ".json", rank_report(rank, rank == 123 ? 6 : 3));
  const Words processes = table_in(report({"job"}), "pid");
  ASSERT_EQ(processes.size(), 11);
  EXPECT_THAT(processes.front(), StartsWith("123 "));
  EXPECT_EQ(processes.back(), "... and 290 less busy processes");
}

TEST_F(ReportMerging, KeepsFilesApartWhenAsked) {
  save("a.json", rank_report(0, 1));
  save("b.json", rank_report(1, 2));
  EXPECT_EQ(report({"--separate", "a.json", "b.json"}),
            (Words{"a.json:"} + report({"a.json"}) + Words{"", "b.json:"} + report({"b.json"})));
}

TEST_F(ReportMerging, ComparesTwoRuns) {
  Report before = solver_report();
  before.wall_seconds = 12.5;
  before.rows[0].seconds = 5;
  before.rows[0].plans = {{"host", "", 1, 300}};
  before.rows[1].shape.m = 501;
  before.rows[1].seconds = 2.5;
  save("before/a.json", before);
  save("after.json", solver_report());
  const Words lines = report({"--diff", "before", "after.json"});
  EXPECT_THAT(
      table_in(lines, "B takes"),
      ElementsAre("wall 12.500000 10.000000 -2.500000 0.80x as long", StartsWith("CPU 12.0"),
                  StartsWith("linear algebra 7.500000 5.000000 -2.500000"), StartsWith("Shunt's own")));
  EXPECT_THAT(table_in(lines, "seconds A"),
              ElementsAre("dgemm 300 5.000000 3.000000 -2.000000", "dsyev 4 2.500000 2.000000 -0.500000",
                          StartsWith("> dgemv")));
  EXPECT_THAT(
      table_in(lines, "flags"),
      ElementsAre("dsyev VL 501 500 0 4 2.500000 - -2.500000 only in A",
                  "dgemm NT 1000 1000 100 300 5.000000 3.000000 -2.000000 host -> blis inner x2",
                  "dsyev VL 500 500 0 4 - 2.000000 +2.000000 only in B", StartsWith("> dgemv ~ N 512"),
                  "Of 4 shapes, 1 changed plan, 1 only in A, and 1 only in B."));

  const Words csv = report({"--diff", "--csv", "before", "after.json"});
  EXPECT_THAT(
      csv, AllOf(Contains("total,wall,,,,,,,,,,12.5,10,-2.5,,\r"),
                 Contains("shape,dgemm,NT,1000,1000,100,,false,false,300,300,5,3,-2,host,blis inner x2\r")));
  for (const std::string& line : csv) EXPECT_EQ(std::ranges::count(line, ','), 15) << line;
  expect_refusal({"report", "--diff", "before"}, 2, "--diff takes two runs");
  expect_refusal({"report", "--diff", "before", "lost.json"}, 1, "lost.json: No such file");
}

TEST_F(ReportMerging, WritesEveryRowAsCsvAndNoFormula) {
  Report content = solver_report();
  content.rows[1].routine = "=1+1";
  content.rows[1].flags = " @x";
  content.rows[1].shape.m = -1;
  content.rows[1].site = {"a,\"b\".c", 7, "-f\x1b", "+g"};
  save("a.json", content);
  EXPECT_THAT(
      report({"--csv", "--rows", "1", "a.json"}),
      ElementsAre(
          "routine,flags,m,n,k,nonzeros,nested,merged,calls,seconds,flops,bytes,gflops,host_seconds,"
          "host_measured,parents,plans,file,line,function,operator\r",
          "dgemm,NT,1000,1000,100,,false,false,300,3,60000000000,3000000000,20,5,true,,"
          "\"blis inner x2 (290, won), host (10, trial)\",,,,\r",
          "'=1+1,' @x,-1,500,0,,false,false,4,2,,,,,,,host (only-host),\"a,\"\"b\"\".c\",7,'-f?,'+g\r",
          "dgemv,N,512,512,0,,true,true,90,1,,,,1.5,false,\"dsytrd, dlatrd\",native (model),,,,\r"));
}

}  // namespace
}  // namespace shunt::test
