// How reports spell numbers, whatever the program's locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace shunt::display {

// Nothing if `whole` is too near 0 to divide by.
std::optional<double> ratio(double part, double whole);

// Stops at the largest count.
uint64_t sum_of_counts(uint64_t first, uint64_t second);

// Never "-0.000".
std::string decimal(double value, int places);

// These give "" for nothing.
std::string three_digits(std::optional<double> value);  // "0.25", "12.3", "456"
std::string factor(std::optional<double> value);        // "1.08x"
std::string percent(std::optional<double> share);       // "0.4%", "72%"

std::string duration(double seconds);  // "0.021 s", "0.350 ms"

std::string counted(uint64_t count, const std::string& noun);  // "1 call", "2 calls", "3 processes"

}  // namespace shunt::display
