// The life of a worker: it opens its libraries, and answers requests until the benchmark hangs up.
#pragma once

#include <dlfcn.h>

#include <span>
#include <vector>

#include "backends/system/library_search.hpp"
#include "tools/bench/protocol.hpp"
#include "tools/bench/worker/wrong_result.hpp"

namespace shunt::tools {

// They are global, as if the program had linked them.
class Libraries {
 public:
  Libraries(bool preloaded, std::span<char*> paths) : preloaded_(preloaded), paths_(paths) {
    if (preloaded) scopes_.push_back(RTLD_DEFAULT);
    for (const char* path : paths) {
      const LibrarySearch search(path);
      if (search.found() == nullptr) throw Failure("{}: {}", path, LibrarySearch::refusal);
      scopes_.push_back(dlopen(search.found(), RTLD_LAZY | RTLD_GLOBAL));
      if (scopes_.back() == nullptr) throw Failure("{}", dlerror());
    }
  }

  bool preloaded() const { return preloaded_; }
  const char* last_path() const { return paths_.empty() ? "the program" : paths_.back(); }

  void* find(const std::string& symbol) const {
    for (void* scope : scopes_) {
      if (void* function = dlsym(scope, symbol.c_str())) return function;
    }
    return nullptr;
  }

 private:
  bool preloaded_;
  std::span<char*> paths_;
  std::vector<void*> scopes_;
};

template <class Worker>
std::string reply_to(Worker& worker, const std::string& request) {
  try {
    return worker.answer(protocol::split(request));
  } catch (const WrongResult& wrong) {
    return fmt::format("{}: {}", protocol::wrong, wrong.what());
  } catch (const std::bad_alloc&) {
    return "out of memory";
  }
}

// All of `main`.
template <class Worker>
int serve(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode != "preloaded" && mode != "direct") {
    std::fputs("This program is a part of `shunt bench`.\n", stderr);
    return usage_status;
  }
  try {
    // Never destroyed: its memory counts in the peak while Shunt writes its report, after `main`.
    static auto* const worker = new Worker(Libraries(mode == "preloaded", {argv + 2, argv + argc}));
    protocol::send(protocol::worker_socket, protocol::ok);
    while (const auto request = protocol::receive(protocol::worker_socket)) {
      protocol::send(protocol::worker_socket, reply_to(*worker, *request));
    }
    return 0;
  } catch (const std::exception& error) {
    protocol::send(protocol::worker_socket, error.what());
    return failure_status;
  }
}

}  // namespace shunt::tools
