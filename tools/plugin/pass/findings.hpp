// What the passes tell of a module: as the compiler's remarks, and to `shunt scan`.
#pragma once

#include <string>
#include <vector>

#include "tools/plugin/pass/opt_out.hpp"
#include "tools/plugin/pass/place.hpp"

namespace shunt::plugin {

struct Finding {
  enum class Kind : uint8_t { operation, near_miss, region };
  Kind kind;
  Place place;
  std::string name{};     // the operator, or for a near miss the one that it resembles, if any
  std::string formula{};  // such as "C[i,j] = b*C[i,j] + a*sum_k A[i,k]*B[k,j]"
  std::string domain{};   // such as "j <= i"
  std::string layout{};   // such as "A: rows contiguous; x: contiguous"
  std::string reason{};   // why it is a near miss, or why an operator is left as it was written
};

using Findings = std::vector<Finding>;

// Tells each finding once. One in code that is opted out is told as a near miss, with that reason.
void publish(const llvm::Module& module, Findings findings);

}  // namespace shunt::plugin
