// Symbols as their authors wrote them.
#pragma once

#include <string>

namespace shunt::tools {

// Whether it holds more than a bare name: a C++ scope, or a Fortran module.
bool is_mangled(const std::string& symbol);

// A C++ name loses its arguments, those of its templates, and its return type: "arma::Mat::operator=".
// A Fortran one is such as "solver::step". The compiler's suffixes, such as ".isra.0", are dropped.
std::string readable_name(const std::string& symbol);

}  // namespace shunt::tools
