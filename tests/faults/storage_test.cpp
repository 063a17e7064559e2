// A full disk, a missing home, no /proc or /sys, and a kill while writing.
#include "tests/faults/hardship.hpp"

namespace shunt::test {
namespace {

class OwnMounts : public EachWay {
 protected:
  void SetUp() override {
    const Outcome trial = run({.argv = in_namespace("mount -t tmpfs none /proc", {})});
    if (trial.status != 0) GTEST_SKIP() << "no private mount namespace: " << trial.err;
  }

  // The script gets `argv` as its arguments.
  static std::vector<std::string> in_namespace(const std::string& script,
                                               const std::vector<std::string>& argv) {
    std::vector<std::string> all{"unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh"};
    all.insert(all.end(), argv.begin(), argv.end());
    return all;
  }
};
INSTANTIATE_EACH_WAY(OwnMounts);

TEST_P(OwnMounts, WithoutProcOrSysServeEveryCall) {
  for (const std::string hidden : {"/proc", "/sys", "/sys /proc"}) {
    const StoredFiles files;
    const Outcome outcome = run_under(
        GetParam(),
        {.argv = in_namespace("for each in " + hidden + "; do mount -t tmpfs none $each; done; exec \"$@\"",
                              steps("every_call", "everything")),
         .env = files.settings() |
                Environment{{"SHUNT_THREADS", "2"}, {"SHUNT_POLICY", "auto,dsyrk=openblas,dposv=native"}}},
        reference_host());
    ASSERT_TRUE(succeeded(outcome)) << hidden;
    EXPECT_EQ(outcome.err, "") << hidden;
    EXPECT_TRUE(files.are_whole()) << hidden;
    EXPECT_THAT(read_report(files.report).backends({.routine = "dsyrk"}), Contains("openblas")) << hidden;
  }
}

// The folder's files are copied to a small disk, and back afterwards.
TEST_P(OwnMounts, WithAFullDiskKeepWhatWasStored) {
  const StoredFiles files;
  files.fill();
  const std::string report = read_file(files.report), learned = read_file(files.learned());
  const std::string script = R"(
    mount -t tmpfs -o size=1m,nr_inodes=32 none "$DISK"
    cp -a "$FILES/." "$DISK"
    head -c "$SPARE" /dev/zero >"$DISK/spare"
    cat /dev/zero 2>/dev/null >"$DISK/filler" || rm "$DISK/spare"
    i=0; while [ "$NAMES" = none ] && touch "$DISK/filler$i" 2>/dev/null; do i=$((i + 1)); done
    "$@"
    rm -r "$DISK"/filler* "${FILES:?}"/*
    cp -a "$DISK/." "$FILES")";
  for (const auto& [spare, names] : {std::pair{"0", "some"}, {"4096", "some"}, {"500000", "none"}}) {
    const TempDir disk;
    const Outcome outcome =
        run_under(GetParam(),
                  {.argv = in_namespace(script, steps("every_call", "everything")),
                   .env = files.settings_to_store() | Environment{{"DISK", disk.path()},
                                                                  {"FILES", files.folder.path()},
                                                                  {"SPARE", spare},
                                                                  {"NAMES", names},
                                                                  {"SHUNT_REPORT", disk / "report.json"},
                                                                  {"SHUNT_CACHE", disk / "cache"}}},
                  reference_host());
    ASSERT_TRUE(succeeded(outcome)) << spare;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("No space left"), HasSubstr("dgees"))) << spare;
    EXPECT_TRUE(read_file(files.report) == report) << spare;
    EXPECT_TRUE(files.are_whole()) << spare;
    EXPECT_TRUE(spare != std::string_view("0") || read_file(files.learned()) == learned);
    EXPECT_THAT(names_in(files.folder.path()), UnorderedElementsAre("report.json", "cache")) << spare;
    EXPECT_THAT(names_in(files.cache), UnorderedElementsAre("lock", testing::EndsWith(".learned"))) << spare;
  }
}

// The cache is to be in the home, and the one line is that of the backend's retirement.
Environment at_home(const std::string& home) {
  return StoredFiles().settings_to_store() |
         Environment{{"SHUNT_REPORT", ""}, {"SHUNT_CACHE", ""}, {"XDG_CACHE_HOME", ""}, {"HOME", home}};
}

TEST_P(OwnMounts, WithAReadOnlyHomeCostOnlyTheCache) {
  const TempDir home;
  const Outcome outcome =
      run_under(GetParam(), {.argv = in_namespace(R"(mount -t tmpfs -o ro none "$HOME"; exec "$@")",
                                                  steps("every_call", "product")),
                             .env = at_home(home.path())});
  EXPECT_TRUE(succeeded(outcome));
  EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr("retired")));
}

using Homes = EachWay;
INSTANTIATE_EACH_WAY(Homes);

TEST_P(Homes, ThatAreNoFolderCostOnlyTheCache) {
  const TempDir sound;
  for (const std::string& home :
       std::vector<std::string>{"", "/dev/null", "/proc/no/such/home", sound.path()}) {
    const Outcome outcome = run_every_call(GetParam(), "product", at_home(home));
    EXPECT_TRUE(succeeded(outcome)) << home;
    EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr("retired"))) << home;
  }
  EXPECT_THAT(names_in(sound / ".cache/shunt"), Contains(testing::EndsWith(".learned")));
}

// Files change only in system calls, so this tries each state that they pass through.
class Kills : public EachWay {
 protected:
  // False once the program ends by itself.
  static bool kill_at(int call, const StoredFiles& files, const std::string& words) {
    const Outcome outcome = run_every_call(GetParam(), "killed-at " + std::to_string(call) + " " + words,
                                           files.settings_to_store());
    EXPECT_TRUE(succeeded(outcome)) << call;
    EXPECT_TRUE(files.are_whole()) << call;
    return outcome.out == "killed\n";
  }

  void SetUp() override {
    if (!kill_at(0, StoredFiles(), "mark")) GTEST_SKIP() << "a process may not trace its child";
  }
};
INSTANTIATE_EACH_WAY(Kills);

TEST_P(Kills, AtEachSystemCallOfTheExitLeaveWholeFiles) {
  const StoredFiles earlier;
  for (const bool replaces : {false, true}) {
    if (replaces) earlier.fill();
    for (int call = 0;; ++call) {
      const StoredFiles files;
      std::filesystem::copy(earlier.folder.path(), files.folder.path(),
                            std::filesystem::copy_options::recursive);
      const bool is_killed = kill_at(call, files, "product mark");
      const bool has_both = std::filesystem::exists(files.report) && !files.learned().empty();
      EXPECT_TRUE(has_both || (is_killed && !replaces)) << call;
      if (is_killed) continue;
      EXPECT_GT(call, 5);
      break;
    }
  }
}

}  // namespace
}  // namespace shunt::test
