// `shunt report --html`. The long cases open the page in Chromium: `make test-page`.
#include <filesystem>

#include "tests/tools/report/report_command.hpp"

namespace shunt::test {
namespace {

constexpr std::string_view hostile_name =
    R"(</script><!--<img src=x onerror="window.injected=1">'"&amp;{data})";

class ReportPage : public ReportCommand {
 protected:
  std::string page_of(const Words& files) const {
    EXPECT_EQ(report(Words{"--html", "page.html"} + files), Words{});
    return read_file(folder / "page.html");
  }

  static Report with_hostile_names() {
    Report content = solver_report();
    const std::string name(hostile_name);
    content.program = content.rows[0].routine = content.rows[0].plans[1].backend = content.libraries[0].path =
        name;
    content.modules = {{"img<b>\"", ""}};
    content.stacks = {{name, 1, {{0, 16}}}};
    return content;
  }
};

TEST_F(ReportPage, HoldsTheVerdictAndNoMarkupFromNames) {
  save("\xff.json", with_hostile_names());
  Report other = solver_report();
  other.pid = 8;
  save("b.json", other);
  EXPECT_THAT(page_of({"\xff.json", "b.json"}),
              AllOf(HasSubstr("50% of this run is linear algebra"), HasSubstr("\\u003c/script>"),
                    Not(HasSubstr("<img")), Not(HasSubstr("\xff")), HasSubstr("default-src 'none'")));
}

TEST_F(ReportPage, NeverOverwritesAReport) {
  save("job/a.json", solver_report());
  save("b.json", solver_report());
  std::filesystem::create_symlink("job/a.json", folder / "link.html");
  for (const char* page : {"job/a.json", "link.html", "b.json"})
    expect_refusal({"report", "--html", page, "job"}, 2, "would overwrite");
  EXPECT_EQ(read_file(folder / "job/a.json"), read_file(folder / "b.json"));
  EXPECT_THAT(read_file(folder / "b.json"), StartsWith("{"));
  expect_refusal({"report", "--html", "", "job"}, 2, "name a file");
  expect_refusal({"report", "--html", "no/page.html", "job"}, 1, "cannot write no/page.html: No such file");
  expect_refusal({"report", "--html", "/dev/full", "job"}, 1, "No space left");
}

class LongReportPage : public ReportPage {
 protected:
  // Opens the page, runs `steps` with the functions of probe.js, and returns what they said. An error in any
  // script, or an attempt to load something, is among those lines.
  Words browse(const Words& files, const std::string& steps, int width = 1200) const {
    std::string page = page_of(files);
    page.insert(page.find("<title>"),
                "<script>" + read_file(source("tests/tools/report/fixtures/probe.js")) + "</script>");
    page.insert(page.rfind("</body>"), "<script>probe(() => {" + steps + "});</script>");
    write_file(folder / "probed.html", page);
    // The sandbox cannot start as root. With no name resolving, the browser's own services reach nothing.
    const Outcome outcome =
        run({.argv = {"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                      "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                      "--window-size=" + std::to_string(width) + ",900", "--dump-dom",
                      "file://" + folder / "probed.html"},
             .env = {{"HOME", folder.path()}},
             .timeout_s = 120});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const Words lines = lines_of(outcome.out);
    const auto first = std::ranges::find(lines, "probe begins");
    if (first == lines.end()) return {"the probe did not run"};
    return {first + 1, std::find(first, lines.end(), "probe ends")};
  }
};

TEST_F(LongReportPage, SortsByAClickOnAHeader) {
  save("a.json", solver_report());
  EXPECT_THAT(browse({"a.json"}, R"(
    say(column("shapes", "calls"));
    for (const name of ["calls", "calls", "flags", "vs host", "vs host"]) {
      header("shapes", name).click();
      say(header("shapes", name).parentNode.ariaSort, column("shapes", name));
    }
    header("shapes", "m").focus();
    say(document.activeElement.tagName, document.activeElement.textContent, document.activeElement.tabIndex);)"),
              ElementsAre("300,4,90", "descending 300,90,4", "ascending 4,90,300", "ascending N,NT,VL",
                          "descending 1.67x,1.50x*,-", "ascending 1.50x*,1.67x,-", "BUTTON m 0"));
}

TEST_F(LongReportPage, DrawsTimeAsAreaAndSpeedBelowTheRoofs) {
  Report content = solver_report();
  content.rows.push_back(content.rows[0]);
  content.rows.back().routine = "sgemm";
  content.rows.back().seconds = 5;
  content.rows.back().flops = 5 * 80e9;
  save("a.json", content);
  EXPECT_THAT(browse({"a.json"}, R"(
    const area = (node) => node.getBoundingClientRect().width * node.getBoundingClientRect().height;
    const shares = () => all(".tile").map((tile) => `${tile.firstChild.textContent} ${Math.round(100 * area(tile) / area(tile.parentNode))}`);
    say(shares());
    all("#map input")[1].click();
    say(shares());
    say(all("#roofline text").map((text) => text.textContent).filter((text) => text.includes("nominal")).join("; "));
    const diamond = all("polygon.point")[0];
    say(all("circle.point").length, Math.round(diamond.points[0].y - all(".roof")[0].points[2].y) === 0);
    diamond.dispatchEvent(new PointerEvent("pointerenter"));
    say(all("#roofline .detail")[0].textContent);)"),
              ElementsAre("sgemm 50,dgemm 30,dsyev 20", "dgemv 100",
                          "1 core: nominal 80; 2 cores: nominal 160; 2 cores, single: nominal 320", "1 true",
                          HasSubstr("5 s in 300 calls, 80 GFLOP/s, by blis inner x2")));
}

TEST_F(LongReportPage, ShowsHostileNamesAsText) {
  save("a.json", with_hostile_names());
  const Words said = browse({"a.json"}, R"(
    say(all("img, b").length, window.injected, column("sites", "call site").map(encodeURIComponent));
    const names = [document.title, all("h1")[0].textContent, column("shapes", "routine")[0], column("libraries", "path")[0],
                   all(".tile")[0].title, all(".legend span")[0].textContent, all(".point title")[0].textContent];
    for (const name of names) say(name.includes(decodeURIComponent(
      "%3C/script%3E%3C!--%3Cimg src=x onerror=%22window.injected=1%22%3E'%22&amp;{data}")));)");
  EXPECT_EQ(said, Words{"0 undefined img%3Cb%3E%22%2B0x10"} + Words(7, "true"));
}

TEST_F(LongReportPage, SortsAndFiltersAllOfManyRowsButDrawsFew) {
  Report content = solver_report();
  content.rows.resize(24576, content.rows[0]);
  for (int i = 0; i < std::ssize(content.rows); ++i) {
    content.rows[i].shape.m = i;
    content.rows[i].seconds = 1.0 / (i + 1);
  }
  save("a.json", content);
  EXPECT_THAT(browse({"a.json"}, R"(
    say(all("*").length < 10000);
    header("shapes", "m").click();
    say(column("shapes", "m").slice(0, 2));
    all("#shapes .more")[0].click();
    say(column("shapes", "m").length);
    const filter = all("#shapes input")[0];
    filter.value = " DSYEV vl";
    filter.dispatchEvent(new Event("input"));
    say(column("shapes", "m"));)"),
              ElementsAre("true", "24575,24574", "215", "1"));
}

TEST_F(LongReportPage, ShowsRanksInANarrowWindow) {
  for (int rank = 0; rank < 200; ++rank) {
    Report content = solver_report();
    content.rank = rank;
    content.rows[0].seconds = rank == 77 ? 6 : 3;
    save("job/" + std::to_string(rank) + ".json", content);
  }
  EXPECT_THAT(browse({"job"}, R"(
    say(all(".algebra").length, all(".slowest")[0].parentNode.textContent);
    say(column("processes", "rank")[0], document.documentElement.scrollWidth <= innerWidth);)",
                     500),
              ElementsAre("200 rank 77: 8 s of linear algebra in 10 s", "77 true"));
}

TEST_F(LongReportPage, OpensOldAndEmptyReports) {
  const std::string steps =
      R"(say(all("section").map((section) => section.id), all("#verdict p")[0].textContent);)";
  EXPECT_THAT(browse({source("tests/tools/report/fixtures/first-release.json")}, steps),
              ElementsAre(StartsWith("map,routines,shapes,roofline,libraries 0.5% of this run")));
  save("a.json", Report{});
  EXPECT_THAT(browse({"a.json"}, steps), ElementsAre(StartsWith("roofline 0% of this run")));
}

TEST_F(LongReportPage, ItsProbeNoticesAScriptError) {
  save("a.json", solver_report());
  EXPECT_THAT(browse({"a.json"}, "missing();"), ElementsAre(StartsWith("error: ")));
}

}  // namespace
}  // namespace shunt::test
