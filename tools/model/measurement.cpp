#include "tools/model/measurement.hpp"

#include <sstream>

#include "backends/library/vendor_names.hpp"
#include "backends/system/text.hpp"
#include "tools/bench/shape.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

constexpr int format = 1;

std::string setting_line(const Measurement& measurement) {
  const auto& [name, unit, cache_bytes] = measurement.processor;
  const Situation& situation = measurement.situation;
  return fmt::format("machine {} {} {} {} {} {}\n", name, vector_unit_names.at(static_cast<size_t>(unit)),
                     fmt::join(cache_bytes, " "), situation.threads,
                     vendor_names.at(static_cast<size_t>(situation.host)), situation.host_threads);
}

class Words {
 public:
  explicit Words(std::string_view line) : stream_(lower_case(line)) {}

  bool done() { return (stream_ >> std::ws).eof(); }

  std::string word(const char* what) {
    std::string word;
    if (!(stream_ >> word)) throw Failure("the line ends where {} should be", what);
    return word;
  }

  template <class Number>
  Number number(const char* what, Number least, Number most) {
    const std::string text = word(what);
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || *end != 0 || !(value >= least && value <= most))
      throw Failure("{} is {}, and not a number from {} to {}", what, in_quotes(text), least, most);
    return value;
  }

  template <class Choice>
  Choice one_of(const char* what, std::span<const std::string_view> names) {
    const std::string text = word(what);
    const auto found = std::ranges::find(names, text);
    if (found == names.end())
      throw Failure("{} is {}, and not one of {}", what, in_quotes(text), fmt::join(names, ", "));
    return static_cast<Choice>(found - names.begin());
  }

 private:
  std::istringstream stream_;
};

Measurement parse_setting(Words& words) {
  Measurement setting{};
  setting.processor.name = words.word("the processor");
  setting.processor.unit = words.one_of<VectorUnit>("the vector unit", vector_unit_names);
  for (int64_t& bytes : setting.processor.cache_bytes)
    bytes = words.number<int64_t>("a cache's size", 1, 1LL << 40);
  setting.situation.threads = words.number("the number of threads", 1, 1024);
  setting.situation.host = words.one_of<Vendor>("the host", vendor_names);
  setting.situation.host_threads = words.number("the host's number of threads", 1, 1024);
  return setting;
}

Measurement parse_times(std::string shape, Words& words, Measurement measurement) {
  for (const char* what : {"the flags", "m", "n", "k"}) shape += " " + words.word(what);
  measurement.of.shape = parse_shape(shape);
  if (!has_model(measurement.of.shape)) throw Failure("{} has no model", measurement.of.shape.routine->name);
  Variation& variation = measurement.of.variation;
  variation.pad = words.number("the padding", 0, 1 << 20);
  variation.multiple = words.number("the multiple", 1, 1 << 20);
  variation.increment = words.number("the increment", 1, 1 << 20);
  do {
    measurement.plans.push_back({words.word("a plan"), words.number("a plan's prior", 0.1, 1e13),
                                 words.number("a plan's time", 0.1, 1e13)});
  } while (!words.done());
  return measurement;
}

}  // namespace

std::string format_measurements(std::span<const Measurement> measurements) {
  std::string text = fmt::format("measurements {}\n", format), setting;
  for (const Measurement& measurement : measurements) {
    if (const std::string line = setting_line(measurement); line != setting) text += setting = line;
    const Variation& variation = measurement.of.variation;
    text += fmt::format("{} {} {} {}", shape_line(measurement.of.shape), variation.pad, variation.multiple,
                        variation.increment);
    for (const PlanTime& plan : measurement.plans)
      text += fmt::format(" {} {:.3g} {:.3g}", plan.name, plan.prior_ns, plan.ns);
    text += '\n';
  }
  return text;
}

void MeasurementReader::read(std::string_view line) {
  Words words(line);
  const std::string first = words.word("a word");
  if (first == "measurements") {
    if (const int found = words.number("the format", 1, INT32_MAX); found > format)
      throw Failure("its format is {}, and this release reads up to {}", found, format);
    has_header_ = true;
  } else if (!has_header_) {
    throw Failure("this is not a file of measurements, which starts with \"measurements {}\"", format);
  } else if (first == "machine") {
    setting_ = parse_setting(words);
  } else if (!setting_) {
    throw Failure("a \"machine\" line has to come before the times");
  } else {
    measurements.push_back(parse_times(first, words, *setting_));
  }
}

}  // namespace shunt::tools
