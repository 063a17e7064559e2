#include "tests/plugin/random_nest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <random>
#include <utility>

#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

using fmt::format;
using Text = std::string;

// Every nest is C(i,j) += A(i,l) B(l,j) or a relative of it. Lower levels hold some of the indices at 0.
enum class Form : uint8_t {
  general,
  rank_k,
  rank_2k,
  symmetric,
  triangular,
  in_place,
  solve,
  scaling,
  sparse
};

struct Kind {
  const char* shape;
  Form form;
  const char* indices;
  const char* extents;  // one for each index
};

constexpr std::array kinds{
    Kind{"level3", Form::general, "ijl", "mnk"},    Kind{"level3", Form::general, "ijl", "nnn"},
    Kind{"level3", Form::general, "ijl", "kmn"},    Kind{"level3", Form::rank_k, "ijl", "nnk"},
    Kind{"level3", Form::rank_2k, "ijl", "nnk"},    Kind{"level3", Form::symmetric, "ijl", "mnm"},
    Kind{"level3", Form::triangular, "ijl", "mnm"}, Kind{"level3", Form::in_place, "ijl", "mnm"},
    Kind{"level3", Form::solve, "ijl", "mnm"},      Kind{"level2", Form::general, "il", "mn"},
    Kind{"level2", Form::general, "ij", "mn"},      Kind{"level2", Form::rank_k, "ij", "nn"},
    Kind{"level2", Form::symmetric, "il", "nn"},    Kind{"level2", Form::triangular, "il", "nn"},
    Kind{"level2", Form::in_place, "il", "nn"},     Kind{"level2", Form::solve, "il", "nn"},
    Kind{"level1", Form::general, "l", "n"},        Kind{"level1", Form::general, "i", "n"},
    Kind{"level1", Form::scaling, "i", "n"},        Kind{"sparse", Form::sparse, "il", "nn"}};

struct Operand {
  char array;
  bool is_transposed;
  int row_offset, column_offset;
  int step;                 // of a vector
  bool is_further = false;  // a whole matrix further on in its array
};

// One product that a nest accumulates.
struct Product {
  Operand a, b, c;
  Text sum;  // the variable that holds the running sum, if one does
};

// low + gap <= high
struct Triangle {
  char low, high;
  int gap;
  bool is_condition;
};

Text indented(const Text& block) {
  Text result;
  for (const Text& line : lines_of(block)) result += "  " + line + '\n';
  return result;
}

Text plus(const Text& index, int offset) {
  return offset == 0 ? index : format("{} {} {}", index, offset > 0 ? '+' : '-', std::abs(offset));
}

// No expression makes two draws, since compilers evaluate them in different orders.
class Writer {
 public:
  Writer(unsigned seed, Language language) : random_(seed), seed_(seed), is_c_(language == Language::c) {}

  Entry function() {
    kind_ = kinds.at(below(is_c_ ? kinds.size() : kinds.size() - 1));
    const Text shape = kind_.shape;
    // Single precision would round too much in a sum of tens of thousands of terms that are not exact.
    const bool is_float = shape != "level1" && chance(25);
    const Text counter = pick({"int", "int", "int", "long", "unsigned", "unsigned long"});
    is_signed_ = !is_c_ || !counter.starts_with("unsigned");

    Text body = extra("");
    body += nest();
    if (chance(20)) {
      do kind_ = kinds.at(below(kinds.size()));
      while (kind_.shape != shape);
      body += nest();
    }
    if (chance(10)) body = loop('r', "0", "2", false, body);
    body += extra("");
    // What the nests leave in variables goes to the end of the first row's padding.
    body += assign(raw('c', "0", "ld - 1"), "e + tally");
    if (chance(30)) body += assign(raw('c', "0", "ld - 2"), pick({"s0", "s1", "t", "i + 2 * j + 4 * l"}));

    const Text name = format("nest_{}{}", seed_, is_float ? "_f32" : "");
    Entry entry{name, shape};
    if (is_c_) {
      entry.text = format(
          "void {}({}, PATTERN) {{\n  {} i = 0, j = 0, l = 0, r, tally = 0;\n"
          "  {} s0 = 0, s1 = 0, t = 0, e = 0;\n{}}}\n",
          name, is_float ? "FLOATS" : "DOUBLES", counter, is_float ? "float" : "double", indented(body));
    } else {
      entry.text = format(
          "subroutine {}(m, n, k, alpha, beta, a, b, c, ld)\n  integer :: i, j, l, r, tally\n"
          "  real({}) :: alpha, beta, s0, s1, t, e\n  real({}), dimension(0:ld - 1, 0:*) :: a, b, c\n"
          "  i = 0; j = 0; l = 0; tally = 0; s0 = 0; s1 = 0; t = 0; e = 0\n{}end subroutine\n",
          name, is_float ? 4 : 8, is_float ? 4 : 8, indented(body));
    }
    return entry;
  }

 private:
  int below(size_t count) { return static_cast<int>(random_() % count); }
  bool chance(int percent) { return below(100) < percent; }
  bool mutates() { return chance(3); }
  Text pick(const std::vector<Text>& choices) { return choices[below(choices.size())]; }

  // Syntax.

  Text assign(const Text& target, const Text& value) const {
    return format("{} = {}{}\n", target, value, is_c_ ? ";" : "");
  }

  Text raw(char array, const Text& row, const Text& column) const {
    if (!is_c_) return format("{}({}, {})", array, column, row);
    return row == "0" ? format("{}[{}]", array, column) : format("{}[({}) * ld + {}]", array, row, column);
  }

  Text when(const Text& condition, const Text& body) const {
    return is_c_ ? format("if ({}) {{\n{}}}\n", condition, indented(body))
                 : format("if ({}) then\n{}end if\n", condition, indented(body));
  }

  // From `first` up to but without `end`, or the same backwards.
  Text loop(char index, const Text& first, const Text& end, bool is_down, const Text& body) {
    const int step = chance(1) ? 2 : 1;
    const bool is_other_style = chance(25);
    const Text inside = indented(body);
    if (!is_c_) {
      if (is_down) return format("do {} = {} - 1, {}, -{}\n{}end do\n", index, end, first, step, inside);
      if (!is_other_style)
        return format("do {} = {}, {} - 1, {}\n{}end do\n", index, first, end, step, inside);
      return format("{0} = {1}\ndo while ({0} < {2})\n{3}  {0} = {0} + {4}\nend do\n", index, first, end,
                    inside, step);
    }
    if (is_down && (is_other_style || !is_signed_)) {
      return format("for ({0} = {1}; {0}-- > {2};) {{\n{3}}}\n", index, end, first, inside);
    }
    if (is_down)
      return format("for ({0} = {1} - 1; {0} >= {2}; {0} -= {3}) {{\n{4}}}\n", index, end, first, step,
                    inside);
    if (is_other_style) {
      return format("{0} = {1};\nwhile ({0} + 1 <= {2}) {{\n{3}  {0} += {4};\n}}\n", index, first, end,
                    inside, step);
    }
    return format("for ({0} = {1}; {0} < {2}; {0} += {3}) {{\n{4}}}\n", index, first, end, step, inside);
  }

  // Operands.

  bool has(char index) const { return order_.find(index) != Text::npos; }
  bool is_outside(char index, char other) const { return order_.find(index) < order_.find(other); }
  bool has_matrices() const { return kind_.shape == Text("level3") || kind_.shape == Text("level2"); }
  bool reads_its_output() const { return kind_.form == Form::in_place || kind_.form == Form::solve; }
  // Whether the turn of A's diagonal comes in the loop over l, and not in that over i.
  bool pivots_at_l() const {
    return is_outside('l', 'i') && (reads_its_output() || kind_.form == Form::symmetric);
  }

  Operand operand(char array) {
    Operand result{array, chance(50), 0, 0, 1};
    if (chance(25)) result.row_offset = result.column_offset = 1 + below(2);
    // The diagonal of `a` is what solves divide by.
    if (array != 'a' && chance(15)) result.column_offset = below(3);
    if (is_c_ && chance(20)) result.step = 2;
    return result;
  }

  Text at(const Operand& operand, char row, char column) const {
    if (!has_matrices()) {
      const Text index = has(row) ? Text(1, row) : has(column) ? Text(1, column) : "0";
      return raw(operand.array, std::to_string(operand.row_offset % 2),
                 plus(operand.step == 1 ? index : "2 * " + index, operand.column_offset));
    }
    if (operand.is_transposed) std::swap(row, column);
    const auto index = [&](char name, int offset) {
      return has(name) ? plus(Text(1, name), offset) : std::to_string(offset);
    };
    return raw(operand.array, (operand.is_further ? "ld + " : "") + index(row, operand.row_offset),
               index(column, operand.column_offset));
  }

  // An operand as one statement uses it, which is now and then not as the operator would.
  Text use(Operand operand, char row, char column) {
    if (chance(1)) operand.column_offset++;
    if (chance(1)) operand.is_transposed = !operand.is_transposed;
    return at(operand, row, column);
  }

  Product product() {
    Product result{operand('a'), operand('b'), operand('c'), ""};
    if (mutates()) result.b = result.c;
    if (mutates()) result.b.array = 'c';
    if (kind_.form == Form::rank_k) {
      result.b = result.a;
      result.b.is_transposed = !result.a.is_transposed;
    }
    if (reads_its_output()) result.b = result.c;
    return result;
  }

  // A second product in the same loops, which shares operands with the first or feeds on it.
  Product companion(const Product& first) {
    Product second = product();
    if (chance(50)) second.a = first.a;
    if (chance(30)) second.b = first.b;
    if (chance(15)) second.b = first.c;
    if (chance(30)) {
      second.c = first.c;
    } else if (kind_.shape == Text("level3")) {
      second.c.is_further = true;
    } else {
      second.c.array = 'b';
    }
    return second;
  }

  // Statements.

  // Usually nothing. `indices` are those of the loops around it.
  Text extra(const Text& indices) {
    if (!chance(indices.empty() ? 20 : 6)) return "";
    const auto index = [&] { return indices.empty() ? 'z' : indices[below(indices.size())]; };
    char row = index(), column = index();
    if (kind_.form == Form::sparse) row = column = 'z';
    const Operand somewhere = operand("abcc"[below(4)]);
    const Text element = at(somewhere, row, column);
    switch (below(6)) {
      case 0: return assign("tally", "tally + 1");
      case 1: return assign("alpha", "-alpha");
      case 2: return assign("e", pick({"s0", "t", element}));
      case 3: return assign(element, somewhere.array == 'a' ? "-" + element : element + " / 2");
      case 4: return assign(raw('b', "0", "ld - 1"), element);
      default: return assign("e", "e + " + element);
    }
  }

  // The term of a product. A factor that the innermost loop does not change may go to `hoisted`.
  Text term(const Product& product, const Text& scale, Text& hoisted) {
    Text x = use(product.a, 'i', 'l'), y = use(product.b, 'l', 'j');
    if (kind_.form == Form::sparse) {
      x = "a[l]";
      y = format("{}[{}]", product.b.array, plus("columns[l]", product.b.column_offset));
    }
    if (kind_.form == Form::rank_2k) {
      const Text mirrored = use(product.a, 'j', 'l');
      return format("{}({} * {} + {} * {})", scale, x, y, mirrored, at(product.b, 'l', 'i'));
    }
    if (hoisted.empty() && order_.back() != 'l' && chance(40)) {
      if (order_.back() == 'i') std::swap(x, y);
      hoisted = assign("t", scale + x);
      return "t * " + y;
    }
    return chance(50) ? format("{}{} * {}", scale, x, y) : format("{} * {}{}", y, scale, x);
  }

  // The statements of a nest. `before` and `after` stand around the sum, once for each element of C.
  struct Statements {
    Text before, hoisted, innermost, after;
  };

  void add_statements(const Product& product, Statements& all) {
    const Form form = kind_.form;
    const Text c = at(product.c, 'i', 'j');
    if (form == Form::scaling) {
      all.innermost += assign(c, "beta * " + use(product.c, 'i', 'j'));
      return;
    }
    const Text scale =
        reads_its_output() || chance(50) ? "" : pick({"alpha * ", "alpha * ", "2 * ", "alpha * beta * "});
    const Text sign = form == Form::solve || chance(15) ? " - " : " + ";
    const Text total = product.sum.empty() ? c : product.sum;
    Text update = assign(total, total + sign + term(product, scale, all.hoisted));
    if (form == Form::symmetric) {
      const Text mirror = at(product.c, 'l', 'j'), x = use(product.a, 'i', 'l');
      update += assign(mirror, format("{}{}{}{} * {}", mirror, sign, scale, x, use(product.b, 'i', 'j')));
    }

    const char pivot = pivots_at_l() ? 'l' : 'i';
    const Text diagonal = at(product.a, pivot, pivot), own = at(product.c, pivot, 'j');
    Text before, after;
    if (reads_its_output()) {
      const Text value = product.sum.empty() ? own : product.sum;
      const bool is_solve = form == Form::solve;
      const Text scaling = chance(30) ? "" : assign(value, value + (is_solve ? " / " : " * ") + diagonal);
      if (!product.sum.empty()) before = assign(product.sum, c);
      (is_solve == (pivot == 'i') ? after : before) += scaling;
      if (!product.sum.empty()) after += assign(c, product.sum);
    } else if (!product.sum.empty()) {
      const bool continues = chance(30);
      before = assign(total, continues ? c : "0");
      after = assign(
          c, continues
                 ? total
                 : pick({total, c + " + " + total, format("alpha * {} + beta * {}", total, c),
                         format("{} - {}", at(product.b, 'i', 'j'), total), format("{0} * {0}", total)}));
    } else if (!pivots_at_l() && chance(60)) {
      before = assign(c, pick({"0", "0", "beta * " + c, "beta * " + c, "1"}));
      if (chance(20)) after = assign(c, "alpha * " + c);
    }
    if (form == Form::symmetric) {
      after += assign(own, format("{}{}{}{} * {}", own, sign, scale, diagonal, use(product.b, pivot, 'j')));
    }

    if (mutates()) std::swap(before, after);
    if (mutates()) update = std::exchange(before, "") + update;
    if (mutates()) update += std::exchange(after, "");
    if (mutates()) before.clear();
    all.before += before;
    all.innermost = chance(80) ? all.innermost + update : update + all.innermost;
    all.after += after;
  }

  // Loops.

  Text loop_over(char index, Text body, const Text& skipped = "") {
    Text first = std::to_string(firsts_[index]);
    Text end(1, kind_.extents[Text(kind_.indices).find(index)]);
    if (kind_.form == Form::sparse && index == 'l') {
      first = plus("starts[i]", mutates() ? 1 : 0);
      end = "starts[i + 1]";
    }
    if (triangle_ && (index == triangle_->low || index == triangle_->high)) {
      const auto [low, high, gap, is_condition] = *triangle_;
      const char other = index == low ? high : low;
      if (is_outside(other, index) && skipped.find(other) == Text::npos) {
        if (is_condition) {
          body = when(format("{} <= {}", plus(Text(1, low), gap), high), body);
        } else if (index == low) {
          end = plus(Text(1, high), 1 - gap);
        } else {
          first = plus(Text(1, low), gap);
        }
      }
    }
    return loop(index, first, end, is_down_[index], body);
  }

  // `body` inside the loops from `depth` on, but for those that `skipped` names.
  Text wrapped(Text body, size_t depth, const Text& skipped) {
    for (size_t level = order_.size(); level-- > depth && !body.empty();) {
      if (skipped.find(order_[level]) == Text::npos) body = loop_over(order_[level], body, skipped);
    }
    return body;
  }

  void choose_domain() {
    const Form form = kind_.form;
    order_ = kind_.indices;
    for (size_t i = order_.size(); i > 1 && form != Form::sparse; i--)
      std::swap(order_[i - 1], order_[below(i)]);
    const int shared_first = chance(10) ? 1 : 0;
    for (const char index : order_) {
      firsts_[index] = mutates() ? 1 - shared_first : shared_first;
      is_down_[index] = chance(20);
    }
    triangle_.reset();
    if (form == Form::general || form == Form::scaling || form == Form::sparse) return;
    const bool is_of_c = form == Form::rank_k || form == Form::rank_2k;
    Triangle triangle{is_of_c ? 'j' : 'l', 'i', is_of_c || form == Form::triangular ? 0 : 1, chance(15)};
    if (chance(50)) std::swap(triangle.low, triangle.high);
    if (chance(12)) triangle.gap = below(is_signed_ ? 3 : 2);
    triangle_ = triangle;
    if (reads_its_output() && !chance(10)) {
      is_down_[pivots_at_l() ? 'l' : 'i'] = (triangle.low == 'l') != (form == Form::solve);
    }
  }

  Text nest() {
    choose_domain();
    std::vector<Product> products{product()};
    if (chance(20)) products.push_back(companion(products[0]));
    Statements statements;
    for (size_t i = 0; i < products.size(); i++) {
      if (order_.back() == 'l' && chance(65)) products[i].sum = format("s{}", i);
      add_statements(products[i], statements);
    }

    // The loop that `before` and `after` stand around, and the loop that they do not repeat.
    const size_t around = has('l') ? order_.find('l') + (pivots_at_l() ? 1 : 0) : 0;
    const Text skipped = pivots_at_l() ? "i" : "l";

    Text body = statements.innermost + extra(order_);
    for (size_t depth = order_.size(); depth-- > 0;) {
      body = loop_over(order_[depth], body);
      if (depth + 1 == order_.size()) body.insert(0, statements.hoisted);
      if (depth == around) {
        body.insert(0, wrapped(statements.before, depth, skipped));
        body += wrapped(statements.after, depth, skipped);
      }
      if (depth > 0) {
        const Text other = extra(order_.substr(0, depth));
        body.insert(chance(50) ? 0 : body.size(), other);
      }
    }
    return body;
  }

  std::mt19937 random_;
  unsigned seed_;
  bool is_c_;
  bool is_signed_ = true;
  Kind kind_{};
  Text order_;  // the indices, from the outermost loop inwards
  std::map<char, int> firsts_;
  std::map<char, bool> is_down_;
  std::optional<Triangle> triangle_;
};

}  // namespace

Entry random_nest(unsigned seed, Language language) { return Writer(seed, language).function(); }

}  // namespace shunt::test
