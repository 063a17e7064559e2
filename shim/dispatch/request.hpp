// The slow path of a call: its first time at a site, each timed call, and all that is out of the ordinary.
#pragma once

#include "shim/dispatch/frame.hpp"
#include "shim/host/handlers.hpp"

namespace shunt {

struct Request {
  Symbol symbol;
  SlotKey key;  // without its context
  Shape shape{};
  const Call* call = nullptr;  // null if only the host can run it
  BadArgument bad{};
};

// Calls the host's function with the program's own arguments.
struct Forward {
  template <class Function>
  Forward(const Function& function)  // NOLINT(google-explicit-constructor)
      : call([](const void* closure, void* host) { (*static_cast<const Function*>(closure))(host); }),
        closure(&function) {}

  void (*call)(const void* closure, void* host);
  const void* closure;
};

// Counts and completes the call, and says whether a plan did so. A handler's exception or longjmp passes
// through.
bool serve(const Request& request, Forward forward);

}  // namespace shunt
