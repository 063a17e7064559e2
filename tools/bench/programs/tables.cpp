#include "tools/bench/programs/tables.hpp"

#include <fmt/format.h>

#include "policy/record/text_table.hpp"
#include "tools/bench/results.hpp"

namespace shunt::tools::programs {
namespace {

using Value = std::optional<double>;
using Figure = double Figures::*;

Value ratio_of(Figure figure, const Entry& above, const Entry& below) {
  const Value top = above.median_of(figure), bottom = below.median_of(figure);
  return top > 0 && bottom > 0 ? Value(*top / *bottom) : std::nullopt;
}

// It is filled column by column. Lines of means follow it.
class Table {
 public:
  explicit Table(const std::vector<Heat>& heats) : heats_(heats), table_{{{"program"}}} {
    for (const Heat& heat : heats) table_.rows.push_back({heat.name});
  }

  void add_times(const std::string& title, Figure figure, std::vector<Entry> Heat::*part, size_t place) {
    add_column(title, [&](const Heat& heat) {
      const Entry& entry = (heat.*part)[place];
      return format_score({entry.median_of(figure), entry.fault});
    });
  }

  template <class ValueOf>
  void add_values(const std::string& title, fmt::format_string<double> format, const ValueOf& value_of) {
    add_column(title, [&](const Heat& heat) {
      const Value value = value_of(heat);
      return value ? fmt::format(format, double{*value}) : "";
    });
  }

  template <class RatioOf>
  void add_mean(const std::string& title, Tally::Figure Tally::*worst, const RatioOf& ratio_in) {
    Tally ratios;
    std::vector<std::string> left_out;
    for (const Heat& heat : heats_) {
      const Value ratio = ratio_in(heat);
      ratio ? ratios.add(*ratio, heat.name) : left_out.push_back(heat.name);
    }
    means_ += format_mean(title, ratios, "program", ratios.*worst);
    means_ += left_out.empty() ? "\n" : fmt::format("; left out: {}\n", fmt::join(left_out, ", "));
  }

  template <class RatioOf>
  void add_speed_ups(const std::string& title, const RatioOf& ratio_in) {
    add_values("ratio", "{:.2f}x", ratio_in);
    add_mean(title, &Tally::least, ratio_in);
  }

  std::string text() const { return table_.text() + "\n" + means_; }

 private:
  template <class CellOf>
  void add_column(const std::string& title, const CellOf& cell_of) {
    table_.columns.push_back(display::numbers(title));
    for (size_t i = 0; i < heats_.size(); ++i) table_.rows[i].push_back(cell_of(heats_[i]));
  }

  const std::vector<Heat>& heats_;
  display::TextTable table_;
  std::string means_;
};

Value added_megabytes(const Heat& heat) {
  const Value with = heat.timed[0].median_of(&Figures::peak_bytes);
  const Value without = heat.timed[1].median_of(&Figures::peak_bytes);
  return with && without ? Value((*with - *without) / 1e6) : std::nullopt;
}

std::string format_timed(const std::vector<Heat>& heats) {
  const std::vector<Entry>& entries = heats.front().timed;
  const std::string& host = entries[1].way.name;
  Table table(heats);
  table.add_times("shunt", &Figures::wall_ns, &Heat::timed, 0);
  for (size_t peer = 1; peer < entries.size(); ++peer) {
    table.add_times(entries[peer].way.name, &Figures::wall_ns, &Heat::timed, peer);
    table.add_speed_ups("against " + entries[peer].way.name, [&](const Heat& heat) {
      return ratio_of(&Figures::wall_ns, heat.timed[peer], heat.timed[0]);
    });
  }
  table.add_times("CPU shunt", &Figures::cpu_ns, &Heat::timed, 0);
  table.add_times("CPU " + host, &Figures::cpu_ns, &Heat::timed, 1);
  table.add_mean("CPU time over " + host + "'s", &Tally::most,
                 [](const Heat& heat) { return ratio_of(&Figures::cpu_ns, heat.timed[0], heat.timed[1]); });
  table.add_values("added memory", "{:+.0f} MB", added_megabytes);
  return table.text();
}

std::string format_recorded(const std::vector<Heat>& heats) {
  Table table(heats);
  table.add_times("algebra shunt", &Figures::algebra_ns, &Heat::recorded, 0);
  table.add_times("algebra host", &Figures::algebra_ns, &Heat::recorded, 1);
  table.add_speed_ups("inside linear algebra", [](const Heat& heat) {
    return ratio_of(&Figures::algebra_ns, heat.recorded[1], heat.recorded[0]);
  });
  for (const size_t place : {0, 1}) {
    table.add_values(place == 0 ? "share shunt" : "share host", "{:.0f}%", [&](const Heat& heat) {
      const Value share = heat.recorded[place].median_of(&Figures::share);
      return share ? Value(100 * *share) : std::nullopt;
    });
  }
  if (!heats.front().timed.empty()) {
    table.add_mean("a run with a report over one without", &Tally::most, [](const Heat& heat) {
      return ratio_of(&Figures::wall_ns, heat.recorded[0], heat.timed[0]);
    });
  }
  return table.text();
}

}  // namespace

std::string format_heats(const std::vector<Heat>& heats) {
  return (heats.front().timed.empty() ? "" : format_timed(heats)) +
         (heats.front().recorded.empty() ? "" : format_recorded(heats));
}

}  // namespace shunt::tools::programs
