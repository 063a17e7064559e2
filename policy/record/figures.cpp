#include "policy/record/figures.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shunt::display {

std::optional<double> ratio(double part, double whole) {
  constexpr double least_whole = 1e-12;
  return whole < least_whole ? std::nullopt : std::optional(part / whole);
}

uint64_t sum_of_counts(uint64_t first, uint64_t second) {
  return first + std::min(second, UINT64_MAX - first);
}

std::string decimal(double value, int places) {
  const std::string text = fmt::format("{:.{}f}", value, places);
  return text.substr(text.starts_with('-') && text.find_first_not_of("-0.") == std::string::npos ? 1 : 0);
}

std::string three_digits(std::optional<double> value) {
  if (!value) return "";
  return decimal(*value, *value < 9.995 ? 2 : *value < 99.95 ? 1 : 0);
}

std::string factor(std::optional<double> value) { return value ? three_digits(value) + "x" : ""; }

std::string percent(std::optional<double> share) {
  return share ? decimal(100 * *share, *share > 0 && *share < 0.0095 ? 1 : 0) + "%" : "";
}

std::string duration(double seconds) {
  return seconds > 0 && seconds < 1e-3 ? decimal(1000 * seconds, 3) + " ms" : decimal(seconds, 3) + " s";
}

std::string counted(uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

}  // namespace shunt::display
