// The cache's files: their format, their limits, and what can go wrong around them.
#include "policy/store/cache.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <thread>

#include "backends/system/hash.hpp"
#include "policy/model/model.hpp"
#include "tests/policy/choose/calls.hpp"
#include "tests/policy/store/planted.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;

Learned news_of(uint32_t first, uint32_t count = 1, uint32_t hour = 1) {
  std::vector<Lesson> lessons;
  for (uint32_t build = first; build < first + count; ++build)
    lessons.push_back(
        {{ShapeClass(dgemm(8)), {.host_build = build}, false}, hour, 1e6, {{{stable_hash("host"), 50}}}});
  Learned news;
  add_lessons(news.lessons, lessons);
  return news;
}

std::string with_format(std::string file, char format) { return file.replace(8, 1, 1, format); }

class Store : public testing::Test {
 protected:
  Learned stored() const {
    Learned learned;
    EXPECT_EQ(learned.unpack(read_file(path)), Condition::whole);
    return learned;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto& entry : fs::directory_iterator(fs::path(path).parent_path()))
      all.push_back(entry.path().filename());
    return all;
  }

  TempDir folder;
  const Cache cache{typed({{"SHUNT_CACHE", folder / "a b/cache"}}), 1};
  const std::string path = cache.path_of(Cache::learned);
};

TEST_F(Store, OpensTheFilesOfFormat1) {
  Learned learned;
  ASSERT_EQ(learned.unpack(read_file(source("tests/policy/store/fixtures/format-1.learned"))),
            Condition::whole);
  const Lesson* lesson = find_lesson(learned.lessons, {ShapeClass(dgemm(500)), over_reference, false});
  ASSERT_NE(lesson, nullptr);
  EXPECT_THAT(lesson->times[1], testing::FieldsAre(stable_hash("native/rows/2"), 4e6));
  EXPECT_EQ(stable_hash("native/rows/2"), 0x69663507);
  EXPECT_THAT(learned.leanings, testing::ElementsAre(testing::FieldsAre(11, 0.25)));
  EXPECT_THAT(learned.retired, testing::ElementsAre(12));

  Model model;
  ASSERT_EQ(model.unpack(read_file(source("tests/policy/store/fixtures/format-1.model"))), Condition::whole);
  EXPECT_EQ(model.lessons.size(), 1);
  // Its weights mean what they did, for every operation and every kind of plan.
  const Processor processor{"intel-606a6", VectorUnit::avx512, {48 << 10, 1280 << 10, 48 << 20}};
  double sum = 0;
  for (const char* routine :
       {"daxpy", "snrm2", "zgemv", "dtbsv", "sgemm", "ctrsm", "zher2k", "dgetrf", "dpptrf"}) {
    const Forecast forecast(model, ShapeClass(call_of(routine, 40, 70, 5)), over_reference, processor);
    for (const char* plan :
         {"host", "native/team/2", "mkl/as-gemv/inner-strips/2", "blis/grid/4", "xsmm/whole"})
      sum += forecast.of(plan).log_ratio + forecast.of(plan).doubt;
  }
  EXPECT_NEAR(sum, 47.0244, 1e-3);
}

TEST_F(Store, SeesEveryCutAndEveryChangedByte) {
  const std::string file = news_of(0, 3).pack();
  for (size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 0x40;
    Learned learned;
    EXPECT_EQ(learned.unpack(file.substr(0, at)), Condition::damaged) << at;
    EXPECT_EQ(learned.unpack(changed), at / 4 == 2 ? Condition::newer : Condition::damaged) << at;
    EXPECT_TRUE(learned.lessons.empty());
  }
}

TEST_F(Store, RefusesNonsenseUnderARightChecksum) {
  std::vector<Learned> bad(3, news_of(0, 2));
  bad[0].lessons[0].times[0].ns = NAN;
  std::swap(bad[1].lessons[0], bad[1].lessons[1]);
  bad[2].leanings = {{1, 1e9}};
  for (const Learned& each : bad) EXPECT_EQ(Learned().unpack(each.pack()), Condition::damaged);
  EXPECT_EQ(Learned().unpack(Packer().add(std::vector<char>(5, 1)).file()), Condition::damaged);

  Model model = default_model();
  auto network = std::make_shared<Perceptron>(*model.network);
  network->second.bias[3] = NAN;
  const uint32_t id = model.id;
  EXPECT_EQ(model.unpack(Model{network, {}, {}}.pack()), Condition::damaged);
  EXPECT_EQ(model.unpack(news_of(0).pack()), Condition::damaged);
  EXPECT_EQ(model.id, id);
}

TEST_F(Store, ReplacesADamagedFileAndNeverANewerOne) {
  for (const std::string& damaged : {std::string(), std::string("junk"), std::string(5 << 20, 'x')}) {
    write_file(path, damaged);
    cache.remember(news_of(1));
    EXPECT_EQ(stored().lessons.size(), 1);
  }
  for (const size_t more_bytes : {0, 5 << 20}) {
    const std::string newer = with_format(news_of(0).pack(), 2) + std::string(more_bytes, 'x');
    write_file(path, newer);
    cache.remember(news_of(1));
    EXPECT_TRUE(read_file(path) == newer);
  }
}

TEST_F(Store, LosesNothingWhenHundredsOfProcessesEndAtOnce) {
  constexpr int processes = 200;
  std::array<int, 2> gate{};
  ASSERT_EQ(pipe(gate.data()), 0);
  for (int i = 0; i < processes; ++i) {
    if (fork() != 0) continue;
    close(gate[1]);
    char ignored = 0;
    if (read(gate[0], &ignored, 1) == 0) cache.remember(news_of(i));
    _exit(0);
  }
  close(gate[1]);
  for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
  EXPECT_EQ(stored().lessons.size(), processes);
  EXPECT_EQ(names().size(), 2);
}

TEST_F(Store, DropsItsOldestLessonsAndFiles) {
  cache.remember(news_of(0, 3000, 1));
  cache.remember(news_of(3000, 3000, 2));
  EXPECT_EQ(stored().lessons.size(), most_lessons);
  EXPECT_EQ(std::ranges::count(stored().lessons, 2, &Lesson::hour), 3000);

  const auto write_old = [&](const std::string& name, const std::string& content, int hours) {
    write_file(folder / ("a b/cache/" + name), content);
    fs::last_write_time(folder / ("a b/cache/" + name),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours));
  };
  for (int i = 1; i <= 40; ++i) write_old(std::to_string(i) + ".learned", news_of(0).pack(), i);
  write_old("newer.learned", with_format(news_of(0).pack(), 2), 99);
  write_old("lessons.learned", "someone's notes", 99);
  write_old("1.learned.7-7.part", "", 1);
  cache.remember(news_of(0));
  EXPECT_THAT(names(), testing::IsSupersetOf({"31.learned", "newer.learned", "lessons.learned"}));
  EXPECT_EQ(names().size(), 32 + 3);
}

TEST_F(Store, WritesThroughNoLink) {
  write_file(folder / "precious", "precious");
  fs::create_directories(fs::path(path).parent_path());
  fs::create_symlink(folder / "precious", path);
  cache.remember(news_of(0));
  EXPECT_EQ(read_file(folder / "precious"), "precious");
  EXPECT_EQ(stored().lessons.size(), 1);

  fs::remove(folder / "a b/cache/lock");
  fs::create_symlink(folder / "planted", folder / "a b/cache/lock");
  cache.remember(news_of(1));
  EXPECT_FALSE(fs::exists(folder / "planted"));
}

TEST_F(Store, WaitsInAQueueThatMoves) {
  const fs::path home = fs::path(path).parent_path();
  std::optional<Cache::Lock> held(std::in_place, cache, Cache::learned);
  std::thread others([&] {
    for (int turn = 0; turn < 26; ++turn) {
      write_file(home / std::to_string(turn), "");
      usleep(100'000);
    }
    held.reset();
  });
  cache.remember(news_of(0));
  others.join();
  EXPECT_EQ(stored().lessons.size(), 1);
}

TEST_F(Store, IsNotMadeBehindAnotherUsersLink) {
  fs::create_directory(folder / "victim");
  fs::permissions(folder.path(), fs::perms::all | fs::perms::sticky_bit);
  fs::create_symlink("victim", folder / "a b");
  if (!give_away(folder / "a b")) GTEST_SKIP() << "only root can give a link to another user";
  cache.remember(news_of(0));
  EXPECT_TRUE(fs::is_empty(folder / "victim"));
}

TEST_F(Store, GivesUpOnAPipeAHeldLockAndALimitOnFiles) {
  cache.remember(news_of(0));
  {
    const Cache::Lock held(cache, Cache::learned);
    cache.remember(news_of(1));
  }
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit none{0, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &none);
  cache.remember(news_of(2));
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_EQ(stored().lessons.size(), 1);

  fs::remove(path);
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  cache.read(Cache::learned,
             [](const std::string&, std::string_view) { return ADD_FAILURE(), Condition::whole; });
  cache.remember(news_of(1));
  EXPECT_TRUE(fs::is_fifo(path));
}

TEST(CacheFolder, FollowsTheXdgRules) {
  const auto folder = [](const Environment& values = {}) {
    const Cache cache(typed(values), 0);
    return cache.is_off() ? "off" : fs::path(cache.path_of("")).parent_path().string();
  };
  setenv("HOME", "/home/a", 1);
  setenv("XDG_CACHE_HOME", " /fast,\r", 1);
  EXPECT_EQ(folder(), "/fast/shunt");
  setenv("XDG_CACHE_HOME", "relative", 1);
  EXPECT_EQ(folder(), "/home/a/.cache/shunt");
  EXPECT_EQ(folder({{"SHUNT_CACHE", " ~/Mine : /site\r"}}), "/home/a/Mine");
  EXPECT_EQ(folder({{"SHUNT_CACHE", "here"}}), fs::current_path() / "here");
  EXPECT_EQ(folder({{"SHUNT_CACHE", " OFF "}}), "off");
  unsetenv("HOME");
  EXPECT_EQ(folder(), "off");
}

}  // namespace
}  // namespace shunt::test
