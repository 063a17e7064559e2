#include "tools/bench/sparse/market.hpp"

#include <array>
#include <cmath>
#include <unordered_set>

#include "backends/system/text.hpp"
#include "tools/bench/random.hpp"
#include "tools/command/failure.hpp"
#include "tools/command/input.hpp"

namespace shunt::tools {
namespace {

constexpr size_t most_mebibytes = 4096;

// In the order of their names in `read_banner`.
enum class Field : uint8_t { real, integer, complex, pattern };
enum class Symmetry : uint8_t { general, symmetric, skew, hermitian };

// The first words of a line, up to a comment.
struct Words {
  explicit Words(std::string_view line) {
    const char* const end = line.data() + line.size();
    for (const char* next = line.data();; ++count) {
      while (next != end && is_blank(*next)) ++next;
      if (next == end || *next == '%') return;
      const char* const start = next;
      while (next != end && !is_blank(*next) && *next != '%') ++next;
      if (count < first.size()) first[count] = {start, next};
    }
  }

  std::array<std::string_view, 5> first;
  size_t count = 0;
};

template <class Number>
bool parse_all(std::string_view word, Number& number) {
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc{} && end == word.data() + word.size();
}

// Fortran writes 1.5D+03, and 1.5-103 where the exponent leaves no room for its letter.
std::string with_c_exponent(std::string_view word) {
  std::string text = lower_case(word);
  std::ranges::replace(text, 'd', 'e');
  const size_t sign = text.find_first_of("+-", 1);
  if (sign != std::string::npos && sign + 4 == text.size() && text.find('.') < sign && text[sign - 1] != 'e')
    text.insert(sign, 1, 'e');
  return text;
}

double number_in(std::string_view word) {
  double number = 0;
  if (!parse_all(word, number)) {
    const std::string text = with_c_exponent(word);
    char* end = nullptr;
    number = std::strtod(text.c_str(), &end);
    if (*end != 0 || text.find('x') != std::string::npos) {
      const bool has_comma = word.find(',') != std::string_view::npos;
      throw Failure("{} is not a number{}", in_quotes(word),
                    has_comma ? ": put blanks between numbers, and a point before decimals" : "");
    }
  }
  if (!std::isfinite(number)) throw Failure("{} is not a finite number in double precision", in_quotes(word));
  return number;
}

// Some programs write every column as floating point. A number past all limits is cut to one that still is.
int64_t whole_number_in(std::string_view word, const char* meaning) {
  if (int32_t whole = 0; parse_all(word, whole)) return whole;
  const double number = number_in(word);
  if (number != std::floor(number))
    throw Failure("the {} {} is not a whole number", meaning, in_quotes(word));
  return static_cast<int64_t>(std::clamp(number, -1e18, 1e18));
}

int64_t size_in(std::string_view word, const char* meaning, int64_t most) {
  const int64_t size = whole_number_in(word, meaning);
  if (size < 0) throw Failure("the {} {} is negative", meaning, in_quotes(word));
  if (size > most) throw Failure("the {} {} is above the limit of {}", meaning, in_quotes(word), most);
  return size;
}

int32_t index_in(std::string_view word, const char* meaning, int64_t size) {
  const int64_t index = whole_number_in(word, meaning);
  if (index < 1 || index > size) {
    throw Failure("the {} {} is outside 1 to {}{}", meaning, in_quotes(word), size,
                  index == 0 ? ": Matrix Market counts from 1" : "");
  }
  return static_cast<int32_t>(index - 1);
}

size_t choice_in(std::string_view word, const char* meaning, std::initializer_list<std::string_view> names) {
  const auto* const found = std::ranges::find(names, lower_case(word));
  if (found == names.end())
    throw Failure("the banner's {} is {}, and must be one of: {}", meaning, in_quotes(word),
                  fmt::join(names, ", "));
  return found - names.begin();
}

class Reader {
 public:
  explicit Reader(const std::string& path) : file_(path, most_mebibytes) {}

  size_t line_number() const { return std::max<size_t>(line_number_, 1); }

  // A no-break space or a typographic minus looks right on the screen.
  bool line_is_ascii() const {
    const std::string_view content = line_.substr(0, line_.find('%', line_.find_first_not_of('%')));
    return std::ranges::all_of(content, [](unsigned char c) { return c < 0x80; });
  }

  SparseMatrix read() {
    read_banner();
    read_sizes();
    int32_t row = first_row_in(0), column = 0;
    for (int64_t done = 0; done < stored_; ++done) {
      const Words words = next_words();
      if (words.count == 0) throw Failure("the file ends after {} of its {} entries", done, stored_);
      if (is_array_) {
        if (const Value value = value_in(words); value != 0.0) add(row, column, value);
        if (++row == rows_) row = first_row_in(++column);
      } else {
        const Value value = value_in(words);
        row = index_in(words.first[0], "row", rows_);
        add(row, index_in(words.first[1], "column", columns_), value);
      }
    }
    if (next_words().count > 0)
      throw Failure("the file has more than the {} entries that its sizes state", stored_);
    SparseMatrix matrix = compress(rows_, columns_, field_ == Field::complex ? Precision::z : Precision::d,
                                   std::move(triplets_));
    if (!std::ranges::all_of(matrix.values, [](double value) { return std::isfinite(value); }))
      throw Failure("repeated entries add up to more than double precision holds");
    return matrix;
  }

 private:
  using Value = std::complex<double>;

  // False at the end of the file.
  bool advance() {
    const std::optional<std::string_view> line = file_.next_line();
    line_ = trimmed(line.value_or(""));
    line_number_ += line ? 1 : 0;
    return line.has_value();
  }

  // None at the end of the file.
  Words next_words() {
    while (advance()) {
      if (const Words words(line_); words.count > 0) return words;
    }
    return Words({});
  }

  void read_banner() {
    while (advance()) {
      const std::string_view line = line_;
      if (!line.empty() && !line.starts_with('%')) break;
      const Words words(line.substr(std::min(line.find_first_not_of('%'), line.size())));
      if (!lower_case(words.first[0]).starts_with("matrixmarket")) continue;
      if (words.count != 5) break;
      choice_in(words.first[1], "object", {"matrix"});
      is_array_ = choice_in(words.first[2], "format", {"coordinate", "array"}) == 1;
      const std::string_view field = lower_case(words.first[3]) == "double" ? "real" : words.first[3];
      field_ = static_cast<Field>(choice_in(field, "field", {"real", "integer", "complex", "pattern"}));
      symmetry_ = static_cast<Symmetry>(
          choice_in(words.first[4], "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
      if (is_array_ && field_ == Field::pattern) throw Failure("an array cannot be a pattern");
      return;
    }
    throw Failure("expected a banner such as \"%%MatrixMarket matrix coordinate real general\", and found {}",
                  in_quotes(line_));
  }

  void read_sizes() {
    const Words words = next_words();
    if (words.count != (is_array_ ? 2 : 3))
      throw Failure("expected the sizes, as \"rows columns{}\", and found {}", is_array_ ? "" : " entries",
                    in_quotes(line_));
    rows_ = static_cast<int32_t>(size_in(words.first[0], "number of rows", most_sparse_rows));
    columns_ = static_cast<int32_t>(size_in(words.first[1], "number of columns", most_sparse_rows));
    const bool is_general = symmetry_ == Symmetry::general;
    if (!is_general && rows_ != columns_)
      throw Failure("a matrix with a symmetry must be square, and this is {} x {}", rows_, columns_);
    const int64_t places = int64_t{rows_} * columns_;
    if (!is_array_) {
      stored_ = size_in(words.first[2], "number of entries", most_sparse_entries);
    } else if (places > most_sparse_entries) {
      throw Failure("an array of {} x {} is above the limit of {} entries", rows_, columns_,
                    most_sparse_entries);
    } else {
      stored_ = is_general ? places : (places + (symmetry_ == Symmetry::skew ? -rows_ : rows_)) / 2;
    }
    // The sizes are only a claim. An entry with indices takes four bytes of the file at least.
    const size_t room =
        is_array_ ? 0 : std::min<size_t>(stored_, file_.known_bytes() / 4) * (is_general ? 1 : 2);
    triplets_.rows.reserve(room);
    triplets_.columns.reserve(room);
    triplets_.values.reserve(field_ == Field::complex ? 2 * room : room);
  }

  // Of an array, which holds its lower triangle by columns.
  int32_t first_row_in(int32_t column) const {
    return symmetry_ == Symmetry::general ? 0 : column + (symmetry_ == Symmetry::skew ? 1 : 0);
  }

  Value value_in(const Words& words) {
    const size_t indices = is_array_ ? 0 : 2;
    const size_t parts = field_ == Field::pattern ? 0 : field_ == Field::complex ? 2 : 1;
    if (words.count != indices + parts) {
      for (const std::string_view word : words.first) {
        if (!word.empty()) number_in(word);
      }
      constexpr std::array<std::string_view, 3> part_names{"", "value", "real imaginary"};
      throw Failure("expected \"{}\", as the banner says, and found {} number{}",
                    trimmed(fmt::format("{} {}", is_array_ ? "" : "row column", part_names[parts])),
                    words.count, words.count == 1 ? "" : "s");
    }
    if (parts == 0) return 1 + random_.next() / 2;
    return {number_in(words.first[indices]), parts == 2 ? number_in(words.first[indices + 1]) : 0};
  }

  void add(int32_t row, int32_t column, Value value) {
    if (row == column && symmetry_ == Symmetry::skew && value != 0.0)
      throw Failure("a skew-symmetric matrix has only zeros on its diagonal");
    const bool is_mirrored = symmetry_ != Symmetry::general && row != column;
    if (is_mirrored) require_no_mirror(row, column);
    store(row, column, value);
    if (!is_mirrored) return;
    store(column, row,
          symmetry_ == Symmetry::skew        ? -value
          : symmetry_ == Symmetry::hermitian ? conj(value)
                                             : value);
  }

  void store(int32_t row, int32_t column, Value value) {
    if (triplets_.rows.size() == most_sparse_entries)
      throw Failure("both triangles together are above the limit of {} entries", most_sparse_entries);
    triplets_.rows.push_back(row);
    triplets_.columns.push_back(column);
    triplets_.values.push_back(value.real());
    if (field_ == Field::complex) triplets_.values.push_back(value.imag());
  }

  // An entry and its mirror could be meant as one value or as a sum. Only a file that strays into both
  // triangles pays for the search.
  void require_no_mirror(int32_t row, int32_t column) {
    const auto key = [](int64_t first, int64_t second) { return first << 32 | second; };
    if (!starts_upper_) starts_upper_ = row < column;
    if (places_.empty()) {
      if (*starts_upper_ == (row < column)) return;
      for (size_t i = 0; i < triplets_.rows.size(); ++i) {
        if ((triplets_.rows[i] < triplets_.columns[i]) == *starts_upper_)
          places_.insert(key(triplets_.rows[i], triplets_.columns[i]));
      }
    }
    if (places_.contains(key(column, row))) {
      throw Failure(
          "({0}, {1}) and ({1}, {0}) are both given: keep one triangle, or say \"general\" in the banner",
          row + 1, column + 1);
    }
    places_.insert(key(row, column));
  }

  TextFile file_;
  std::string_view line_;
  size_t line_number_ = 0;
  bool is_array_ = false;
  Field field_ = Field::real;
  Symmetry symmetry_ = Symmetry::general;
  int32_t rows_ = 0, columns_ = 0;
  int64_t stored_ = 0;  // entries in the file
  Triplets triplets_;
  Random random_{1};
  std::optional<bool> starts_upper_;
  std::unordered_set<int64_t> places_;
};

}  // namespace

SparseMatrix read_matrix_market(const std::string& path) {
  if (path.ends_with(".gz")) throw Failure("{}: the file is compressed; unpack it first", path);
  Reader reader(path);
  try {
    return reader.read();
  } catch (const FileFailure&) {
    throw;
  } catch (const Failure& failure) {
    throw Failure("{}:{}: {}{}", path, reader.line_number(), failure.what(),
                  reader.line_is_ascii() ? "" : " (the line has a character outside ASCII)");
  }
}

}  // namespace shunt::tools
