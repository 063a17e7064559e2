#include "tools/plugin/loops/match/footprint.hpp"

#include <algorithm>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using loop::Use;
using Kind = Node::Kind;

class Collector {
 public:
  Collector(Nest& nest, const Layout& layout, Dependences& dependences)
      : nest_(nest), graph_(nest.graph), layout_(layout), dependences_(dependences) {}

  std::vector<Footprint> run(const Division& division) {
    for (size_t array = 0; array < layout_.arrays().size(); ++array) {
      if (layout_.arrays()[array].is_written && !layout_.arrays()[array].is_storage) add_hull(array);
    }
    for (const Cell& cell : nest_.cells) {
      const Type type = graph_[cell.place].type;
      if (type.is_real() || !nest_.integers_are_apart) add({type, graph_.address(cell.place)}, Use::written);
    }
    for (const Part& part : division.parts)
      part.match ? add_operands(*part.match) : add_reads(part.statements);
    for (const NodeId* root : nest_.roots()) {
      for (const NodeId read : graph_.find(Kind::read, *root)) {
        if (graph_.loops(read) == 0 && needs_check(read))
          add({graph_[read].type, graph_.address(read)}, Use::read);
      }
    }
    for (const Condition& condition : nest_.conditions) {
      if (condition.kind == Condition::Kind::same_throughout) add_sizes_of_rows(condition);
    }
    if (std::ssize(all_) > loop::most_views) throw NearMiss("it has too many operands");
    refuse_certain_overlap();
    return std::move(all_);
  }

 private:
  bool needs_check(NodeId read) const {
    if (std::ranges::count(nest_.cells, read, &Cell::place) > 0) return false;
    if (!graph_[read].type.is_real()) return !nest_.integers_are_apart;
    return !layout_.array_of(read).is_written && !layout_.array_of(read).is_storage;
  }

  void add(const View& view, Use use) {
    // Two arrays that turn out to be the same must still be compared.
    const auto is_known = [&](const Footprint& each) {
      return each.view == view && (use == Use::covered || (use == Use::read && each.use == Use::read));
    };
    if (std::ranges::any_of(all_, is_known)) return;
    all_.push_back({view, use});
    const std::optional<View> table = split_table(graph_, view).first;
    if (table && use != Use::covered && !nest_.integers_are_apart) add(*table, Use::read);
  }

  Domain::Range range_of(const Touch& touch, size_t dimension) {
    const Access::Index& index = layout_[touch.access].indices[dimension];
    const Domain& domain = dependences_.domain(touch.statement);
    const Domain::Range& range = domain.ranges[domain.depth_of(index.loop)];
    return {range.lower + index.offset, range.upper + index.offset};
  }

  // The box around the `touches` of one array.
  View box_around(const std::vector<Touch>& touches) {
    const Array& array = layout_.array_of(touches[0].access);
    View view{array.type, array.origin};
    for (size_t d = 0; d < array.strides.size(); ++d) {
      Domain::Range all = range_of(touches[0], d);
      for (const Touch& touch : touches) {
        const Domain::Range own = range_of(touch, d);
        all = {std::min(all.lower, own.lower), graph_.maximum(all.upper, own.upper)};
      }
      view.base = view.base + array.strides[d] * all.lower;
      view.dimensions.push_back({array.strides[d], all.upper - all.lower});
    }
    // A diagonal of a table of rows steps both in the table and along a row.
    if (view.dimensions.size() == 1) {
      for (const NodeId atom : array.strides[0].atoms()) {
        const Polynomial along_row = array.strides[0].without(atom);
        if (graph_[atom].kind != Kind::row_pitch || along_row == 0) continue;
        view.dimensions.push_back({along_row, view.dimensions[0].extent});
        view.dimensions[0].stride = array.strides[0] - along_row;
      }
    }
    return view;
  }

  void add_hull(size_t array) {
    std::vector<Touch> touches;
    for (size_t i = 0; i < nest_.statements.size(); ++i) {
      std::vector<NodeId> accesses = dependences_.reads(i);
      accesses.push_back(nest_.statements[i].target);
      for (const NodeId access : accesses) {
        if (layout_[access].array != array) continue;
        if (layout_[access].columns != no_node) throw NearMiss("it changes the vector that it multiplies");
        touches.push_back({i, access});
      }
    }
    if (!touches.empty()) add(box_around(touches), Use::written);
  }

  void add_operands(const Match& match) {
    for (const auto& [name, view] : match.operands) {
      const bool is_of_unknown_size = match.starts && name != match.entry->operands[0];
      add(view, is_of_unknown_size || layout_.arrays()[match.arrays.at(name)].is_written ? Use::covered
                                                                                         : Use::read);
    }
    if (match.starts) add(*match.starts, Use::read);
    if (match.columns) add(*match.columns, Use::covered);
  }

  void add_reads(StatementSet statements) {
    for (size_t i = 0; i < nest_.statements.size(); ++i) {
      if ((statements & only(i)) == 0) continue;
      for (const NodeId read : dependences_.reads(i)) {
        if (graph_.loops(read) != 0 && needs_check(read)) add(box_around({{i, read}}), Use::read);
      }
    }
  }

  void add_sizes_of_rows(const Condition& condition) {
    for (const NodeId read : graph_.find(Kind::read, condition.value)) {
      if (graph_.loops(read) == 0 || !needs_check(read)) continue;
      const Access& access = layout_[read];
      add({graph_[read].type,
           access.base,
           {{access.strides.at(condition.loop), nest_.loops[condition.loop].extent}}},
          Use::read);
    }
  }

  void refuse_certain_overlap() const {
    const auto ends = [](const View& view) {
      Polynomial last = view.base;
      for (const View::Dimension& each : view.dimensions) last = last + each.stride * (each.extent - 1);
      return std::array{view.base, last};
    };
    for (const Footprint& written : all_) {
      if (written.use != Use::written) continue;
      const auto own = ends(written.view);
      for (const Footprint& other : all_) {
        if (&other != &written && other.use != Use::covered &&
            std::ranges::find_first_of(own, ends(other.view)) != own.end())
          throw NearMiss("a dependence is carried between iterations: its output overlaps another operand");
      }
    }
  }

  Nest& nest_;
  Graph& graph_;
  const Layout& layout_;
  Dependences& dependences_;
  std::vector<Footprint> all_;
};

}  // namespace

std::vector<Footprint> footprints_of(Nest& nest, const Layout& layout, Dependences& dependences,
                                     const Division& division) {
  return Collector(nest, layout, dependences).run(division);
}

std::pair<std::optional<View>, View> split_table(const Graph& graph, const View& view) {
  const auto formal = [&](const Polynomial& value, Kind kind) {
    std::vector<NodeId> atoms = value.atoms();
    std::erase_if(atoms, [&](NodeId atom) { return graph[atom].kind != kind; });
    return atoms;
  };
  const std::vector<NodeId> origins = formal(view.base, Kind::row_origin);
  std::vector<NodeId> pitches;
  for (const View::Dimension& each : view.dimensions)
    std::ranges::copy(formal(each.stride, Kind::row_pitch), std::back_inserter(pitches));
  if (origins.empty() && pitches.empty()) return {std::nullopt, view};

  const auto refuse = [] { return NearMiss("it uses row pointers in an unusual way"); };
  if (origins.size() != 1 || pitches.size() != 1 || view.base.factor_of(origins[0]) != 1) throw refuse();
  View table{pointer_type, Polynomial::atom(graph[origins[0]].operands[0]) + view.base.factor_of(pitches[0])};
  View row{view.type, view.base.without(origins[0]).without(pitches[0])};
  for (const auto& [stride, extent] : view.dimensions) {
    const Polynomial in_table = stride.factor_of(pitches[0]);
    if (in_table != 0 && stride.without(pitches[0]) != 0) throw refuse();
    table.dimensions.push_back({in_table, in_table != 0 ? extent : 1});
    row.dimensions.push_back({stride.without(pitches[0]), extent});
  }
  return {table, row};
}

}  // namespace shunt::plugin::loops
