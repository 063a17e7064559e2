// The three compilers, and what it takes to run one with the plugin.
#pragma once

#include <array>

#include "tools/compile/words.hpp"
#include "tools/launch/environment.hpp"

namespace shunt::tools {

struct Compiler {
  const char* command;  // after `shunt`
  const char* program;
  const char* package;
  const char* language;
};

inline constexpr std::array compilers{Compiler{"cc", "clang-19", "clang-19", "C"},
                                      Compiler{"c++", "clang++-19", "clang-19", "C++"},
                                      Compiler{"fc", "flang-new-19", "flang-19", "Fortran"}};
inline constexpr const Compiler& c_compiler = compilers[0];
inline constexpr const Compiler& cxx_compiler = compilers[1];
inline constexpr const Compiler& fortran_compiler = compilers[2];

// The compiler for an input, by its -x or else its suffix. Null for objects, assembly and the like.
const Compiler* compiler_for(const Argument& input);

inline constexpr std::string_view opt_out_flag = "-fno-shunt", opt_in_flag = "-fshunt";

inline bool is_own_flag(const std::string& word) { return word == opt_out_flag || word == opt_in_flag; }

// Whether the last of those two flags opts out.
bool opts_out(const std::vector<Argument>& arguments);

// The program and Shunt's own flags, which go before the user's. Throws if Shunt was built without the
// plugin.
Words command_start(const Compiler& compiler, bool loads_plugin);

// What the plugin has to know of the arguments.
Environment plugin_variables(const std::vector<Argument>& arguments);

// Replaces this process, or throws a `Failure` that names the package to install.
[[noreturn]] void become(const Compiler& compiler, const Words& command);

}  // namespace shunt::tools
