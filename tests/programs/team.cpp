#include "tests/programs/team.hpp"

#include <filesystem>

#include "tests/support/files.hpp"

namespace shunt::test {

ParsedReport Team::joint_report() const {
  ParsedReport joint;
  for (const ParsedReport& report : reports)
    joint.rows.insert(joint.rows.end(), report.rows.begin(), report.rows.end());
  return joint;
}

Team run_team(Way way, Command command, int timeout_s) {
  const TempDir folder;
  command.env["SHUNT_REPORT"] = folder / "%p.json";
  command.timeout_s = timeout_s;
  Team team{run_under(way, command), {}};
  EXPECT_EQ(team.outcome.status, 0) << team.outcome;
  for (const auto& file : std::filesystem::directory_iterator(folder.path()))
    team.reports.push_back(read_report(file.path()));
  return team;
}

}  // namespace shunt::test
