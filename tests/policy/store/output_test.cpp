// Writing where others have been: links, pipes and shared folders.
#include "policy/store/output.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <filesystem>
#include <thread>

#include "tests/policy/store/planted.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;

// It works in a folder like /tmp.
class Output : public testing::Test {
 protected:
  void SetUp() override {
    fs::permissions(folder.path(), fs::perms::all | fs::perms::sticky_bit);
    fs::current_path(folder.path());
    write_file("victim/file", "precious");
  }

  // Empty, or why it failed.
  static std::string write(const std::string& path, const std::string& content = "new") {
    return write_output(path, writer_of(content)) ? "" : why_not_written(errno);
  }

  // Makes it, and returns its reading end.
  static int open_pipe(const char* path) {
    EXPECT_EQ(mkfifo(path, 0666), 0);
    return open(path, O_RDONLY | O_NONBLOCK);
  }

  static std::string waiting_in(int pipe) {
    std::string text(100, '\0');
    text.resize(std::max<ssize_t>(read(pipe, text.data(), text.size()), 0));
    return text;
  }

  TempDir folder;
};

TEST_F(Output, ReplacesALinkToAFileAFolderOrNothing) {
  for (const char* target : {"victim/file", "victim", "victim/absent", "out"}) {
    fs::create_symlink(target, "out");
    EXPECT_EQ(write("out"), "") << target;
    EXPECT_FALSE(fs::is_symlink("out"));
    EXPECT_EQ(read_file("out"), "new");
    fs::remove("out");
  }
  fs::create_hard_link("victim/file", "out");
  EXPECT_EQ(write("out"), "");
  EXPECT_EQ(read_file("victim/file"), "precious");
  EXPECT_FALSE(fs::exists("victim/absent"));
}

TEST_F(Output, FollowsTheUsersOwnLinksToAFolder) {
  fs::create_directories("a/b");
  fs::create_symlink("../../victim/", "a/b/relative");
  fs::create_symlink(folder / "a/b", "absolute");
  EXPECT_EQ(write("absolute/../b//relative/./file"), "");
  EXPECT_EQ(read_file("victim/file"), "new");

  fs::create_symlink("circle", "circle");
  EXPECT_THAT(write("circle/file"), testing::HasSubstr("a link on its path"));
  EXPECT_EQ(write("victim/file/below"), "Not a directory");
  EXPECT_EQ(write("victim/"), "Is a directory");
}

TEST_F(Output, FollowsNoOtherUsersLinkInOrBelowASharedFolder) {
  fs::create_directory("theirs");
  fs::create_symlink("victim", "link");
  fs::create_symlink("../victim", "theirs/link");
  fs::create_symlink(folder / "link", "mine");
  if (!give_away("link") || !give_away("theirs/link") || !give_away("theirs"))
    GTEST_SKIP() << "only root can give a link to another user";
  for (const char* path : {"link/file", "theirs/link/file", "mine/file"}) {
    EXPECT_THAT(write(path), testing::HasSubstr("another user's")) << path;
    EXPECT_THAT(write(folder / path), testing::HasSubstr("another user's")) << path;
  }
  EXPECT_EQ(read_file("victim/file"), "precious");

  // As a colleague's link in a project's folder.
  fs::permissions(".", fs::perms::owner_all | fs::perms::group_all);
  EXPECT_EQ(write("link/file"), "");
  EXPECT_EQ(read_file("victim/file"), "new");
}

TEST_F(Output, WritesToTheUsersOwnPipesAndLinksToDevices) {
  const int pipe = open_pipe("pipe");
  fs::create_symlink("pipe", "link");
  fs::create_symlink("/dev/null", "null");
  for (const std::string& path : {std::string("pipe"), folder / "link", "/dev/fd/" + std::to_string(pipe)}) {
    EXPECT_EQ(write(path), "") << path;
    EXPECT_EQ(waiting_in(pipe), "new") << path;
  }
  EXPECT_EQ(write("null"), "");
  EXPECT_TRUE(fs::is_symlink("null"));
}

TEST_F(Output, WritesToNoOtherUsersPipeOrLinkToOne) {
  const int theirs = open_pipe("theirs"), mine = open_pipe("mine");
  fs::create_symlink("mine", "link");
  if (!give_away("theirs") || !give_away("link")) GTEST_SKIP() << "only root can give a pipe to another user";
  for (const char* path : {"theirs", "link"}) {
    EXPECT_EQ(write(path), "");
    EXPECT_TRUE(fs::is_regular_file(fs::symlink_status(path))) << path;
  }
  EXPECT_EQ(waiting_in(theirs) + waiting_in(mine), "");
}

TEST_F(Output, WaitsForASlowReaderAndSurvivesOneThatLeaves) {
  const int pipe = open_pipe("pipe");
  const int keeps_it_open = open("pipe", O_WRONLY);
  fcntl(pipe, F_SETFL, 0);
  constexpr size_t bytes = 1 << 18;
  std::thread reader([&] {
    for (size_t seen = 0; seen < bytes + 1;) seen += waiting_in(pipe).size();
    close(pipe);
  });
  EXPECT_EQ(write("pipe", std::string(bytes, 'x')), "");
  EXPECT_EQ(write("pipe", std::string(8 * bytes, 'x')), "nothing reads the pipe");
  reader.join();
  close(keeps_it_open);
}

TEST_F(Output, LeavesTheOldFileAndNoDraftWhenItFails) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{2, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string cause = write("victim/file");
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_EQ(cause, "File too large");
  EXPECT_EQ(read_file("victim/file"), "precious");
  EXPECT_EQ(std::distance(fs::directory_iterator("victim"), {}), 1);
}

}  // namespace
}  // namespace shunt::test
