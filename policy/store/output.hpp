// Writing a file whole or not at all, and through no planted link. Failures are false, with errno set, and
// raise no signal.
#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

#include "policy/store/destination.hpp"

namespace shunt {

using Writer = std::function<bool(std::FILE*)>;

// It keeps a view of `content`.
Writer writer_of(std::string_view content);

// A new file that takes another's place in one step. It is removed if it does not.
class Draft {
 public:
  // It is named NAME.TAG.part, beside the place.
  Draft(const Destination& place, const std::string& tag)
      : place_(place), name_(place.name() + "." + tag + ".part") {}
  Draft(const Draft&) = delete;
  ~Draft();

  bool write(const Writer& writer) const;

  // Takes the place only if nothing has it, and the file system has hard links.
  bool take_if_free() const;

  // A link of that name is replaced, not followed.
  bool replace(const std::string& name);

 private:
  const Destination& place_;
  std::string name_;
  bool is_renamed_ = false;
};

bool replace_file(const Destination& place, const Writer& writer);

// Such as /dev/stdout or a named pipe, which is written to and not replaced. One that is planted is none.
bool is_stream(const std::string& path);

// A pipe gets 2 s to find a reader.
bool write_stream(const std::string& path, const Writer& writer);

// Either of those, for a path that the user named.
bool write_output(const std::string& path, const Writer& writer);

}  // namespace shunt
