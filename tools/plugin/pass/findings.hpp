// What the passes tell of a module: as the compiler's remarks, and to `shunt scan`.
#pragma once

#include <llvm/IR/DebugLoc.h>
#include <llvm/IR/Function.h>

#include <string>
#include <vector>

namespace shunt::plugin {

struct Place {
  std::string file;
  std::string function;  // as the source spells it
  unsigned line = 0;
};

// An inlined location gives the place in the function that was inlined.
Place place_of(const llvm::DebugLoc& location, const llvm::Function& function);

// A constant loop::Source in `module`.
llvm::Constant* source_constant(llvm::Module& module, const Place& place);

struct Finding {
  enum class Kind : uint8_t { operation, near_miss, region };
  Kind kind;
  Place place;
  std::string name;     // the operator, or for a near miss the one that it resembles, if any
  std::string formula;  // such as "C[i,j] = b*C[i,j] + a*sum_k A[i,k]*B[k,j]"
  std::string domain;   // such as "j <= i"
  std::string layout;   // such as "A: rows contiguous; x: contiguous"
  std::string reason;   // why it is a near miss, or why an operator is left as it was written
};

using Findings = std::vector<Finding>;

// Whether the source asks that the code at `location` be left as it is.
bool is_opted_out(const llvm::DebugLoc& location, const llvm::Function& function);

}  // namespace shunt::plugin
