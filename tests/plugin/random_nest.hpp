// Writes random loop nests: operators in many spellings, fused, among other statements, and often slightly
// broken.
#pragma once

#include "tests/plugin/builds.hpp"

namespace shunt::test {

enum class Language : uint8_t { c, fortran };

// A whole function, named after its seed, with all but its line numbers. C needs corpus/convention.h before
// it.
Entry random_nest(unsigned seed, Language language);

}  // namespace shunt::test
