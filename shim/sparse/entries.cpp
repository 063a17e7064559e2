// The entry points of the sparse libraries' names. An MKL_INT keeps its whole register, at either width.
#include <cstring>
#include <tuple>

#include "shim/entry/entries.hpp"
#include "shim/sparse/call.hpp"
#include "shim/sparse/mkl/types.hpp"

namespace shunt {
namespace {

template <class T>
struct Pair {
  T real, imaginary;
};

template <Precision precision>
using Scalar = std::tuple_element_t<static_cast<size_t>(precision),
                                    std::tuple<float, double, Pair<float>, Pair<double>>>;

// A handle comes in a register, as an integer does.
template <char letter, Precision precision>
using Parameter =
    std::tuple_element_t<std::string_view("peihds").find(letter),
                         std::tuple<void*, int32_t, int64_t, int64_t, MklDescription, Scalar<precision>>>;

const void* address_of(void* const& pointer) { return pointer; }
template <class Value>
const void* address_of(const Value& value) {
  return &value;
}

constexpr std::array servers{serve_mkl, serve_old_mkl, serve_cxsparse, serve_cholmod};

Returned serve(const SparseSymbol& symbol, const void* site, const void* const* arguments,
               Callback<Returned(void*)> call_with_arguments) {
  SparseCall call{
      .routine = symbol.routine(), .arguments = arguments, .call_with_arguments = call_with_arguments};
  return enter_sparse(call, site, &symbol, servers[static_cast<size_t>(call.routine.family)]);
}

template <class... Parameters>
struct Entries {
  template <size_t S>
  static Returned enter(Parameters... values) {
    return gather(values..., sparse_symbols[S], __builtin_return_address(0));
  }

  [[gnu::noinline]] static Returned gather(Parameters... values, const SparseSymbol& symbol,
                                           const void* site) {
    const void* const arguments[] = {address_of(values)...};
    return serve(symbol, site, arguments, [&](void* function) {
      return reinterpret_cast<Returned (*)(Parameters...)>(function)(values...);
    });
  }
};

template <size_t S, size_t... I>
void* entry_of(std::index_sequence<I...> /*parameters*/) {
  constexpr SparseSymbol symbol = sparse_symbols[S];
  constexpr SparseRoutine routine = symbol.routine();
  return reinterpret_cast<void*>(Entries<Parameter<(symbol.in_capitals ? 'p' : routine.parameters[I]),
                                                   routine.precision>...>::template enter<S>);
}

template <size_t... S>
void* entry_at(size_t index, std::index_sequence<S...> /*symbols*/) {
  const std::array entries{
      entry_of<S>(std::make_index_sequence<sparse_symbols[S].routine().parameters.size()>{})...};
  return entries[index];
}

}  // namespace

void* sparse_entry(const char* name) {
  for (size_t i = 0; i < sparse_symbols.size(); ++i) {
    if (std::strcmp(sparse_symbols[i].name().data(), name) == 0)
      return entry_at(i, std::make_index_sequence<sparse_symbols.size()>{});
  }
  return nullptr;
}

}  // namespace shunt
