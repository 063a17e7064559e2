// A stored file of every format opens whole. A new format fails here until it has its fixture.
#include <nlohmann/json.hpp>

#include "backends/system/hash.hpp"
#include "policy/model/model.hpp"
#include "policy/store/cache.hpp"
#include "policy/store/output.hpp"
#include "tests/promises/listing.hpp"
#include "tools/model/measurement.hpp"
#include "tools/report/read.hpp"

namespace shunt::test {
namespace {

using nlohmann::json;

std::string stored_report(int format) {
  return source("tests/tools/report/fixtures/format-" + std::to_string(format) + ".json");
}

json rewritten(const std::string& path) {
  const TempDir folder;
  const Report report = tools::read_report(path);
  EXPECT_TRUE(write_output(folder / "a.json", [&](std::FILE* file) { return write_json(report, file); }));
  return json::parse(read_file(folder / "a.json"));
}

// As "rows plans why". The keys of "parents" are routines.
void add_keys(const json& value, const std::string& prefix, Names& keys) {
  if (!value.is_structured() || prefix.ends_with("parents ")) return;
  for (const auto& item : value.items()) {
    if (value.is_object()) keys.insert(prefix + item.key());
    add_keys(item.value(), value.is_object() ? prefix + item.key() + " " : prefix, keys);
  }
}

TEST(Promised, ReportsOfEachFormat) {
  std::vector<std::string> paths{source("tests/tools/report/fixtures/first-release.json")};
  for (int format = 1; format <= report_format; ++format) paths.push_back(stored_report(format));
  for (const std::string& path : paths) {
    SCOPED_TRACE(path);
    const json before = json::parse(read_file(path)).flatten(), after = rewritten(path).flatten();
    for (const auto& [place, value] : before.items()) {
      if (place == "/format") continue;
      ASSERT_TRUE(after.contains(place)) << place;
      if (value.is_number_float()) {
        EXPECT_NEAR(after[place].get<double>(), value.get<double>(), 1e-9) << place;
      } else {
        EXPECT_EQ(after[place], value) << place;
      }
    }
    const Outcome shown = run({.argv = {built("bin/shunt"), "report", path}});
    EXPECT_EQ(shown.err, "");
    EXPECT_THAT(shown.out, HasSubstr("dgemm"));
  }
  EXPECT_EQ(json::parse(read_file(paths.back()))["format"], report_format);
}

// The newest fixture has them all. A real run's report may have none besides.
TEST(Promised, ReportKeys) {
  Names keys;
  add_keys(rewritten(stored_report(report_format)), "", keys);
  const Outcome outcome =
      run_under(Way::preloaded, {.argv = steps("calls", "gemm 99 99 99 3 eigenvalues 30"),
                                 .env = {{"SHUNT_REPORT", "/dev/stdout"}, {"SHUNT_VERIFY", "1"}}});
  add_keys(json::parse(outcome.out), "", keys);
  expect_as_listed(keys, promised("keys"));
}

TEST(Promised, StoredFilesOfEachFormat) {
  for (uint32_t format = 1; format <= store_format; ++format) {
    SCOPED_TRACE(format);
    const auto stored = [&](const char* kind) {
      std::string file =
          read_file(source("tests/policy/store/fixtures/format-" + std::to_string(format) + kind));
      EXPECT_EQ(file.at(8), static_cast<char>(format));
      return file;
    };
    Learned learned;
    Model model;
    std::vector<char> text;
    ASSERT_EQ(learned.unpack(stored(".learned")), Condition::whole);
    ASSERT_EQ(model.unpack(stored(".model")), Condition::whole);
    ASSERT_EQ(Unpacker(stored(".measured")).take(text).condition(), Condition::whole);
    tools::MeasurementReader reader;
    for (const std::string& line : lines_of({text.begin(), text.end()})) reader.read(line);
    EXPECT_FALSE(learned.lessons.empty() || model.lessons.empty() || model.is_default ||
                 reader.measurements.empty());
    if (format < store_format) continue;
    EXPECT_TRUE(learned.pack() == stored(".learned"));
    EXPECT_TRUE(model.pack() == stored(".model"));
    EXPECT_EQ(tools::format_measurements(reader.measurements), std::string(text.begin(), text.end()));
  }
}

// A file under another name would open as little as a damaged one.
TEST(Promised, NamesOfStoredFiles) {
  const auto& [first, second, third] = this_processor().cache_bytes;
  std::ostringstream hashed, name;
  hashed << stable_hash("xsmm", 0) << ' ' << first << ' ' << second << ' ' << third;
  name << label_of(this_processor()) << '-' << std::hex << std::setfill('0') << std::setw(8)
       << stable_hash(hashed.str()) << ".model";
  const TempDir cache;
  write_file(cache / name.str(), read_file(source("tests/policy/store/fixtures/format-1.model")));
  const Outcome outcome =
      run_under(Way::preloaded,
                {.argv = steps("calls", "gemm 9 9 9 1"),
                 .env = {{"SHUNT_CACHE", cache.path()}, {"SHUNT_BACKENDS", "xsmm"}, {"SHUNT_LOG", "info"}}});
  EXPECT_THAT(outcome.err, HasSubstr(name.str() + " is read"));
}

}  // namespace
}  // namespace shunt::test
