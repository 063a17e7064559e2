// What has been measured of single classes of calls, and of the model's errors, as the cache holds it.
// Plans and backends appear as hashes, which are only ever compared with those of plans on offer.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "policy/shape/shape_class.hpp"
#include "policy/shape/situation.hpp"
#include "policy/store/stored_file.hpp"

namespace shunt {

struct LessonKey {
  std::array<char, 8> routine{};
  uint32_t flags = 0;
  std::array<uint8_t, 4> size_classes{};
  uint32_t traits = 0;
  uint16_t threads = 0, host_threads = 0;
  uint32_t host_build = 0;

  LessonKey() = default;
  LessonKey(const ShapeClass& shape, const Situation& situation, bool saves_cpu);

  bool operator==(const LessonKey&) const = default;
  bool operator<(const LessonKey& other) const { return std::memcmp(this, &other, sizeof other) < 0; }
};

struct Lesson {
  struct Time {
    uint32_t plan = 0;
    float ns = 0;  // of the class's typical call; 0 if the place is empty
  };

  LessonKey key;
  uint32_t hour = 0;            // since 1970
  float spent_ns = 0;           // in the class, by the run that taught it
  std::array<Time, 6> times{};  // the winner first
};
static_assert(sizeof(Lesson) == 84);

// Of this hour, without times.
Lesson new_lesson(const LessonKey& key, double spent_ns);

// Sorted by key.
using Lessons = std::vector<Lesson>;
inline constexpr size_t most_lessons = 4096;

const Lesson* find_lesson(const Lessons& lessons, const LessonKey& key);

// `fresh` ones, in any order, take the place of those with their keys. Past the limit, the oldest go.
void add_lessons(Lessons& lessons, std::vector<Lesson> fresh);

bool are_valid(const Lessons& lessons);

// How much slower than the model says a group of plans has been here, as a logarithm.
struct Leaning {
  uint32_t group = 0;
  float log_ratio = 0;

  static constexpr float largest = 1.5;
};

// What `auto` keeps of one machine.
struct Learned {
  Lessons lessons;
  std::vector<Leaning> leanings;
  std::vector<uint32_t> retired;

  // `news` is what a process has found out.
  void merge(const Learned& news);

  std::string pack() const;
  Condition unpack(std::string_view file);
};

}  // namespace shunt
