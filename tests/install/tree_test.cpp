// `make install` and `make uninstall`, and programs that are built against the tree after it has moved.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;

class InstalledTree : public testing::Test {
 protected:
  // -o: never rebuild what other tests are running.
  Outcome make(const std::vector<std::string>& words) const {
    std::vector<std::string> argv{"sh", "-c", "umask 077 && exec make \"$@\"", "sh", "-o", "all"};
    argv.push_back("BUILD=" + built("."));
    argv.insert(argv.end(), words.begin(), words.end());
    return run({.argv = argv, .env = {{"HOME", folder.path()}}, .directory = source("")});
  }

  void install_and_move() const {
    const Outcome outcome = make({"install", "DESTDIR=" + folder / "a stage", "PREFIX=/opt/shunt"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    fs::rename(folder / "a stage/opt/shunt", prefix);
  }

  // Without its folders.
  std::vector<std::string> files() const {
    std::vector<std::string> found;
    for (const auto& entry : fs::recursive_directory_iterator(prefix)) {
      if (!entry.is_directory()) found.push_back(entry.path().lexically_relative(prefix));
    }
    return found;
  }

  // The three are named after the pkg-config packages.
  void expect_programs_run_on_the_tree() const {
    for (const std::string name : {"shunt", "shunt-blas", "shunt-lapack"}) {
      SCOPED_TRACE(name);
      const bool factors = name == "shunt-lapack";
      const Recorded run = record(Way::without_shunt, {.argv = {folder / name}});
      EXPECT_EQ(run.out + run.err, factors ? SHUNT_VERSION " 5\n" : SHUNT_VERSION " 25\n");
      EXPECT_EQ(run.report.calls({.routine = factors ? "dpotrf" : "dgemm", .nested = false}), 1)
          << run.report;
      EXPECT_THAT(test::run({.argv = {"ldd", folder / name}}).out, HasSubstr("=> " + prefix + "/lib/"));
    }
    EXPECT_THAT(run({.argv = {"ldd", folder / "shunt"}}).out,
                testing::ContainsRegex("libshunt.so.1 => .*libblas.so.3 => "))
        << "--as-needed dropped the host";
  }

  TempDir folder;
  std::string prefix = folder / "my tools";
};

TEST_F(InstalledTree, RunsAProgramAndServesPkgConfigFromItsNewPlace) {
  ASSERT_NO_FATAL_FAILURE(install_and_move());
  const Outcome shunt = run({.argv = {prefix + "/bin/shunt", "run", "--cache=off", fixture("calls"), "gemm",
                                      "64", "64", "64", "1", "maps"}});
  EXPECT_EQ(shunt.status, 0) << shunt;
  EXPECT_THAT(shunt.out, HasSubstr(prefix + "/lib/shunt/private/engine.so"));
  EXPECT_THAT(shunt.err, HasSubstr("dgemm"));

  // pkg-config escapes blanks for a shell that reads its output again, as in a makefile.
  const Outcome build =
      run({.argv = {"sh", "-ec", R"sh(
        build() {
          eval "cc -Wl,--as-needed \"\$0\" $(pkg-config --cflags --libs "$1 = $VERSION") $2 -o $1"
        }
        build shunt -l:libblas.so.3; build shunt-blas; build shunt-lapack -DLAPACK)sh",
                    source("tests/install/consumer/program.c")},
           .env = {{"PKG_CONFIG_PATH", prefix + "/lib/pkgconfig"}, {"VERSION", SHUNT_VERSION}},
           .directory = folder.path()});
  ASSERT_EQ(build.status, 0) << build;
  expect_programs_run_on_the_tree();
}

TEST_F(InstalledTree, ServesCMakeFromItsNewPlace) {
  ASSERT_NO_FATAL_FAILURE(install_and_move());
  const Outcome configure =
      run({.argv = {"cmake", "-S", source("tests/install/consumer"), "-B", folder.path(),
                    "-DCMAKE_PREFIX_PATH=" + prefix, "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed",
                    std::string("-DVERSION=") + SHUNT_VERSION}});
  ASSERT_EQ(configure.status, 0) << configure;
  const Outcome build = run({.argv = {"cmake", "--build", folder.path()}});
  ASSERT_EQ(build.status, 0) << build;
  EXPECT_THAT(lines_of(build.out), Contains("shunt " SHUNT_VERSION));
  expect_programs_run_on_the_tree();
}

TEST_F(InstalledTree, IsReadableByAllAndLeavesOthersFilesAndFoldersAlone) {
  prefix = folder / "Jo's \"tools\" & more";
  const auto shared_mode = static_cast<fs::perms>(02775);
  write_file(prefix + "/bin/other", "");
  write_file(prefix + "/share/shunt/site.model", "");
  for (const char* kept : {"", "/bin"}) fs::permissions(prefix + kept, shared_mode);

  const Outcome install = make({"install", "PREFIX=~/" + fs::path(prefix).filename().string()});
  ASSERT_EQ(install.status, 0) << install;
  for (const char* kept : {"", "/bin"}) EXPECT_EQ(fs::status(prefix + kept).permissions(), shared_mode);
  const char* search =
      "find lib include share/man bin/shunt ! -type l "
      "'(' ! -perm -444 -o -perm /022 -o -perm -100 ! -perm -111 ')'";
  const Outcome ill_set = run({.argv = {"sh", "-c", search}, .directory = prefix});
  EXPECT_EQ(ill_set.out + ill_set.err, "");
  EXPECT_THAT(files(), testing::IsSupersetOf({"share/man/man1/shunt.1", "share/shunt/modulefiles/shunt",
                                              "share/bash-completion/completions/shunt",
                                              "share/zsh/site-functions/_shunt"}));

  const Outcome uninstall = make({"uninstall", "PREFIX=" + fs::relative(prefix, source("")).string()});
  ASSERT_EQ(uninstall.status, 0) << uninstall;
  EXPECT_THAT(files(), UnorderedElementsAre("bin/other", "share/shunt/site.model"));
  EXPECT_FALSE(fs::exists(prefix + "/lib/shunt"));
}

// A second link to the old engine stands for a program that has it mapped.
TEST_F(InstalledTree, ReplacesAnOldVersionWholeOrNotAtAllAndNeverWritesIntoIt) {
  const std::string engine = prefix + "/lib/shunt/private/engine.so";
  write_file(engine, "old");
  write_file(prefix + "/lib/shunt/private/dropped.so", "old");
  fs::create_hard_link(engine, folder / "in use");

  write_file(prefix + "/share/zsh", "in the way");
  const Outcome refused = make({"install", "PREFIX=" + prefix});
  EXPECT_NE(refused.status, 0);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("share/zsh"), HasSubstr("nothing was replaced")));
  EXPECT_EQ(files().size(), 3);
  EXPECT_EQ(fs::file_size(engine), 3);

  fs::remove(prefix + "/share/zsh");
  ASSERT_EQ(make({"install", "PREFIX=" + prefix}).status, 0);
  EXPECT_EQ(fs::file_size(engine), fs::file_size(built("lib/shunt/private/engine.so")));
  EXPECT_EQ(fs::file_size(folder / "in use"), 3);
  EXPECT_FALSE(fs::exists(prefix + "/lib/shunt/private/dropped.so"));
}

TEST_F(InstalledTree, NamesWhatIsWrongWithAPrefix) {
  EXPECT_THAT(make({"uninstall", "PREFIX=" + prefix}).err, HasSubstr("there is no Shunt in " + prefix));
  EXPECT_THAT(make({"install", "PREFIX=~no-such-user/x"}).err, HasSubstr("no home folder for ~no-such-user"));
}

}  // namespace
}  // namespace shunt::test
