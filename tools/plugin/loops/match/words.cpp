#include "tools/plugin/loops/match/words.hpp"

#include <fmt/format.h>
#include <llvm/IR/Instructions.h>

#include "tools/plugin/loops/match/footprint.hpp"

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;

std::string text_of(const Formula::Operand& operand) {
  if (operand.indices.empty()) return {operand.name};
  if (operand.is_by_column) return fmt::format("{}[column[{}]]", operand.name, operand.indices);
  return fmt::format("{}[{}]", operand.name, fmt::join(operand.indices, ","));
}

std::string text_of(const Formula::Triangle& triangle, bool is_upper) {
  return fmt::format("{}{}{}{}", triangle.smaller, is_upper ? '>' : '<', triangle.gap == 0 ? "=" : "",
                     triangle.larger);
}

bool has_sum(const Formula& step) { return step.indices.size() > step.target.indices.size(); }

// Whether its triangle bounds the sum, and not the output.
bool is_over_triangle(const Formula& step) {
  return step.triangle && (step.triangle->larger == 'k' || step.triangle->smaller == 'k');
}

std::string product_of(const Match& match, const Formula& step) {
  std::string text = step.scalar != 0 && !match.alpha.value_or(Term{}).is_one() ? "a*" : "";
  if (has_sum(step))
    text += is_over_triangle(step) ? fmt::format("sum_{{{}}} ", text_of(*step.triangle, match.is_upper))
                                   : "sum_k ";
  for (const Formula::Operand& factor : step.factors)
    text += (factor.divides ? "/" : &factor != step.factors.data() ? "*" : "") + text_of(factor);
  return text;
}

// Arrays are lettered as they come.
class Writer {
 public:
  Writer(const Nest& nest, const Layout& layout, const Statement& statement)
      : graph_(nest.graph), layout_(layout), loops_(nest.loops_around(statement.loop)) {}

  std::string text_of(NodeId id, bool is_factor = false) {
    const Node& node = graph_[id];
    if (const auto number = graph_.number(id)) return fmt::format("{}", *number);
    if (layout_.is_stable(id)) return "a";
    if (node.kind == Kind::read) return element(layout_[id]);
    if (++nodes_ > 16) return "...";
    const bool is_product =
        node.kind == Kind::multiply || node.kind == Kind::divide || node.kind == Kind::negate;
    std::vector<std::string> parts;
    parts.reserve(node.operands.size());
    for (const NodeId operand : node.operands)
      parts.push_back(text_of(operand, is_product || (node.kind == Kind::multiply_add && parts.size() < 2)));
    const auto sum = [&](const std::string& text) { return is_factor ? "(" + text + ")" : text; };
    switch (node.kind) {
      case Kind::add: return sum(parts[0] + " + " + parts[1]);
      case Kind::subtract: return sum(parts[0] + " - " + parts[1]);
      case Kind::multiply_add: return sum(parts[0] + "*" + parts[1] + " + " + parts[2]);
      case Kind::multiply: return parts[0] + "*" + parts[1];
      case Kind::divide: return parts[0] + "/" + parts[1];
      case Kind::negate: return "-" + parts[0];
      case Kind::select: return fmt::format("select({})", fmt::join(parts, ", "));
      case Kind::other:
        return fmt::format("{}({})", name_of(*llvm::cast<llvm::Instruction>(node.source)),
                           fmt::join(parts, ", "));
      default: return "index";
    }
  }

 private:
  static std::string name_of(const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    llvm::StringRef name =
        call != nullptr ? call->getCalledOperand()->getName() : instruction.getOpcodeName();
    name.consume_front("llvm.");
    return name.split('.').first.str();
  }

  std::string element(const Access& access) {
    const size_t order = letters_.try_emplace(access.array, letters_.size()).first->second;
    const std::string name(1, static_cast<char>('A' + order % 26));
    std::vector<std::string> indices;
    indices.reserve(access.indices.size());
    for (const auto& [loop, offset] : access.indices) {
      const auto index = static_cast<char>('i' + (llvm::find(loops_, loop) - loops_.begin()));
      indices.push_back(offset != 0 ? fmt::format("{}{:+}", index, offset) : std::string{index});
    }
    return indices.empty() ? name : fmt::format("{}[{}]", name, fmt::join(indices, ","));
  }

  const Graph& graph_;
  const Layout& layout_;
  std::vector<int> loops_;
  std::map<size_t, size_t> letters_;
  int nodes_ = 0;
};

}  // namespace

std::string formula_of(const Match& match) {
  const Operator& entry = *match.entry;
  const std::string target = text_of(entry.steps[0].target);
  const bool solves = entry.steps[0].subtracts;
  const bool is_scaled = !(solves ? match.alpha.value_or(Term{}) : match.beta).is_one();
  std::string sum = match.overwrites ? "" : (!is_scaled ? "" : solves ? "a*" : "b*") + target;
  for (const Formula& step : entry.steps) {
    const std::string product = product_of(match, step);
    if (step.adds) {
      sum += (sum.empty() ? "" : step.subtracts ? " - " : " + ") + product;
    } else {
      sum = &step == entry.steps.data() ? product : fmt::format("({}){}", sum, product.substr(target.size()));
    }
  }
  return fmt::format(fmt::runtime(entry.steps[0].is_under_root ? "sqrt({1})" : "{0} = {1}"), target, sum);
}

std::string domain_of(const Match& match) {
  const Formula& step = match.entry->steps[0];
  if (step.is_sparse) return "start[i] <= k < start[i+1]";
  return step.triangle && !is_over_triangle(step) ? text_of(*step.triangle, match.is_upper) : "";
}

std::string layout_of(const Graph& graph, const Match& match) {
  std::vector<std::string> all;
  for (const auto& [name, view] : match.operands) {
    if (view.dimensions.empty()) continue;
    const auto is_packed = [&, &view = view](size_t d) {
      return view.dimensions[d].stride == view.type.bytes();
    };
    const char* way = split_table(graph, view).first ? "by row pointers"
                      : view.dimensions.size() == 1  ? (is_packed(0) ? "contiguous" : "strided")
                      : is_packed(1)                 ? "row-major"
                      : is_packed(0)                 ? "column-major"
                                                     : "strided";
    all.push_back(fmt::format("{} {}", name, way));
  }
  return fmt::format("{}: {}", match.operands.begin()->second.type.bits == 32 ? "float" : "double",
                     fmt::join(all, ", "));
}

std::string fault_of(const Nest& nest, const Layout& layout, const Division& division, size_t statement) {
  const Statement& source = nest.statements[statement];
  const auto uses = [&](auto is_it) {
    return llvm::any_of(nest.graph.find(Kind::other, source.value),
                        [&](NodeId id) { return !layout.is_stable(id) && is_it(nest.graph[id]); });
  };
  const char* fault = "no operator has this formula and domain";
  if (uses([](const Node& node) { return llvm::isa<llvm::FPExtInst, llvm::FPTruncInst>(node.source); })) {
    fault = "it mixes precisions";
  } else if (uses([&](const Node& node) { return llvm::is_contained(node.operands, source.target); })) {
    fault = "what it accumulates is not a sum";
  } else if ((division.cyclic & only(statement)) != 0) {
    fault = "a dependence is carried between iterations";
  }
  Writer writer(nest, layout, source);
  const std::string target = writer.text_of(source.target);
  return fmt::format("{}: {} {}= {}", fault, target, source.adds ? "+" : "", writer.text_of(source.value));
}

}  // namespace shunt::plugin::loops
