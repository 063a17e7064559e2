#include "tools/bench/sparse/generated.hpp"

#include <array>
#include <cmath>

#include "backends/machine/processor.hpp"
#include "backends/system/text.hpp"
#include "tools/bench/random.hpp"
#include "tools/command/numbers.hpp"

namespace shunt::tools {
namespace {

// `fill` lists a row's columns, in any order. No two values are equal, so that none can be factored out.
template <class Fill>
SparseMatrix by_rows(int32_t rows, const Fill& fill) {
  SparseMatrix matrix{rows, rows};
  Random random(1);
  std::vector<int32_t> columns;
  for (int32_t row = 0; row < rows; ++row) {
    columns.clear();
    fill(row, random, columns);
    std::ranges::sort(columns);
    std::unique_copy(columns.begin(), columns.end(), std::back_inserter(matrix.indices));
    matrix.starts.push_back(static_cast<int32_t>(matrix.indices.size()));
  }
  matrix.values.resize(matrix.indices.size());
  for (double& value : matrix.values) value = random.next();
  return matrix;
}

// A square or a cube of nodes. Each is coupled to the neighbours that lie along at most `most_axes` axes.
template <int dimensions, int most_axes, int unknowns>
SparseMatrix grid(int32_t rows) {
  const int side = std::max<int>(1, std::lround(std::pow(1.0 * rows / unknowns, 1.0 / dimensions)));
  const int layers = dimensions == 3 ? side : 1;
  return by_rows(side * side * layers * unknowns, [=](int32_t row, Random&, std::vector<int32_t>& columns) {
    const int node = row / unknowns, x = node % side, y = node / side % side, z = node / side / side;
    for (int k = std::max(z - 1, 0); k <= std::min(z + 1, layers - 1); ++k) {
      for (int j = std::max(y - 1, 0); j <= std::min(y + 1, side - 1); ++j) {
        for (int i = std::max(x - 1, 0); i <= std::min(x + 1, side - 1); ++i) {
          if ((i != x) + (j != y) + (k != z) > most_axes) continue;
          for (int part = 0; part < unknowns; ++part)
            columns.push_back(((k * side + j) * side + i) * unknowns + part);
        }
      }
    }
  });
}

constexpr int half_band = 8, random_row_entries = 16;

SparseMatrix banded(int32_t rows) {
  return by_rows(rows, [=](int32_t row, Random&, std::vector<int32_t>& columns) {
    for (int32_t i = std::max(row - half_band, 0); i <= std::min(row + half_band, rows - 1); ++i)
      columns.push_back(i);
  });
}

void draw_columns(int64_t count, int32_t limit, Random& random, std::vector<int32_t>& columns) {
  for (; count > 0; --count) columns.push_back(static_cast<int32_t>(random.below(limit)));
}

SparseMatrix uniform(int32_t rows) {
  return by_rows(rows, [=](int32_t, Random& random, std::vector<int32_t>& columns) {
    draw_columns(random_row_entries, rows, random, columns);
  });
}

// Pareto's distribution with a shape of 1.25, as the degrees in graphs of the web. The mean is about 9.
SparseMatrix power_law(int32_t rows) {
  return by_rows(rows, [=](int32_t, Random& random, std::vector<int32_t>& columns) {
    const double length = 2 * std::pow(std::abs(random.next()), -1 / 1.25);
    draw_columns(static_cast<int64_t>(std::min<double>(length, rows)), rows, random, columns);
  });
}

struct Family {
  std::string_view name;
  SparseMatrix (*make)(int32_t rows);
  int row_entries;
};

constexpr std::array families{
    Family{"stencil2d", grid<2, 1, 1>, 5},         Family{"stencil3d", grid<3, 1, 1>, 7},
    Family{"banded", banded, 2 * half_band + 1},   Family{"fem", grid<3, 3, 3>, 81},
    Family{"random", uniform, random_row_entries}, Family{"powerlaw", power_law, 9},
};

// 0 if it is no count.
int64_t count_in(std::string text) {
  const int64_t unit = text.ends_with('k') ? 1000 : text.ends_with('m') ? 1'000'000 : 1;
  if (unit > 1) text.pop_back();
  return count_within(text, 0, INT32_MAX).value_or(0) * unit;
}

}  // namespace

std::string generated_names() {
  std::array<std::string_view, families.size()> names;
  std::ranges::transform(families, names.begin(), &Family::name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::optional<Recipe> find_recipe(std::string_view word) {
  const size_t colon = word.find(':');
  const auto* const family = std::ranges::find(families, lower_case(word.substr(0, colon)), &Family::name);
  if (family == families.end()) return std::nullopt;
  const int64_t most_rows = std::min(most_sparse_rows, most_sparse_entries / family->row_entries);
  if (colon == std::string_view::npos) {
    constexpr int64_t caches = 4, least_bytes = 128 << 20, entry_bytes = 12;
    const int64_t bytes = std::max(caches * this_processor().cache_bytes.back(), least_bytes);
    return Recipe{family->make,
                  static_cast<int32_t>(std::min(bytes / entry_bytes / family->row_entries, most_rows))};
  }
  const int64_t rows = count_in(lower_case(word.substr(colon + 1)));
  if (rows < 1 || rows > most_rows) {
    throw UsageError("{} is not valid: {} accepts from 1 to {} rows, such as 5000, 200k or 3M",
                     in_quotes(word), family->name, most_rows);
  }
  return Recipe{family->make, static_cast<int32_t>(rows)};
}

}  // namespace shunt::tools
