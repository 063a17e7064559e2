// Finding NVIDIA's libraries at run time, and their functions by the types and names of NVIDIA's headers.
// The module links none of them, so a symbol never binds to another CUDA in the program's global scope.
#pragma once

#include <string>

#define SHUNT_TEXT(words) #words
#define SHUNT_EXPANDED_TEXT(words) SHUNT_TEXT(words)
// The headers turn many names into versioned ones, such as cuMemAlloc into cuMemAlloc_v2.
#define SHUNT_FIND(library, name) (library).find<decltype(name)>(SHUNT_EXPANDED_TEXT(name))
// Declares a member that points to the function, in a class whose first member is `library`.
#define SHUNT_IMPORT(name) \
  decltype(::name)* const name = (library).find<decltype(::name)>(SHUNT_EXPANDED_TEXT(name))

namespace shunt::gpu {

// Opened locally and for good. Failures throw `Trouble`.
class Library {
 public:
  // `place` is what the user named: a folder, a toolkit's root, or a library in the folder. It may be empty.
  static Library of_toolkit(const std::string& file, const std::string& place);

  // The system's, unless `place` has one.
  static Library of_driver(const std::string& place);

  // As the loader found it.
  const char* path() const;

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  Library(const std::string& path, const char* advice);
  void* symbol(const char* name) const;

  void* handle_;
};

}  // namespace shunt::gpu
