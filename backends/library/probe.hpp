// Finds a library's calling conventions by calling it in ways that are harmless under each.
#pragma once

#include <cstdint>
#include <functional>

namespace shunt {

using SymbolLookup = std::function<void*(const char*)>;

enum class IntegerWidth : uint8_t { unknown, bits32, bits64 };

IntegerWidth probe_integer_width(const SymbolLookup& find);

// Whether a complex dot product returns through a hidden first argument, as Intel's compilers have it.
bool probe_hidden_result(void* complex_dot);

}  // namespace shunt
