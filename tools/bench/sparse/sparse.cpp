#include "tools/bench/sparse/sparse.hpp"

#include <filesystem>
#include <utility>

#include "backends/machine/asked_threads.hpp"
#include "backends/machine/budget.hpp"
#include "backends/sparse/profile.hpp"
#include "backends/system/text.hpp"
#include "policy/variables/variables.hpp"
#include "tools/bench/picking.hpp"
#include "tools/bench/sparse/generated.hpp"
#include "tools/bench/sparse/market.hpp"
#include "tools/bench/sparse/meeting.hpp"
#include "tools/bench/sparse/peers.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;

struct Parts {
  bool formats = false, spmv = false, spgemm = false;
};

Parts parts_in(const std::vector<std::string>& lists) {
  std::vector<std::string_view> names{"formats", "spmv", "spgemm"};
  keep_named(names, std::identity(), lists, "--parts", "none of formats, spmv and spgemm");
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  return {has("formats"), has("spmv"), has("spgemm")};
}

struct Input {
  std::string name;
  std::optional<Recipe> recipe;  // otherwise it is a file
};

// A file wins over a generated matrix of its name.
std::vector<Input> inputs_in(const std::vector<std::string>& words) {
  std::vector<Input> inputs;
  for (const std::string& word : words) {
    std::error_code error;
    const bool is_file = fs::exists(word, error) && !fs::is_directory(word, error);
    inputs.push_back({word, is_file ? std::nullopt : find_recipe(word)});
    if (!inputs.back().recipe && !fs::exists(word, error) && word.find_first_of("./") == std::string::npos)
      throw Failure("{} is neither a file nor one of {}", in_quotes(word), generated_names());
  }
  if (!words.empty()) return inputs;
  const std::string names = generated_names();
  for (const std::string_view name : split_items(names, ','))
    inputs.push_back({std::string(name), find_recipe(name)});
  return inputs;
}

Conditions conditions_in(const BenchOptions& options) {
  if (options.settings.contains("SHUNT_REPORT")) throw UsageError("--sparse excludes --report");
  const Environment environment = shunt_settings(options.settings);
  Settings settings;
  for (const Variable& variable : variables()) {
    if (environment.contains(variable.name)) apply(variable, environment.at(variable.name), settings);
  }
  return {options.pace, thread_budget(settings.threads, threads_asked_by_environment(), usable_cores()),
          environment};
}

void print_profile(const Meeting& meeting) {
  const sparse::Profile profile = sparse::profile_of(meeting.matrix.view());
  fmt::print("  rows       mean {:.1f}, longest {}, spread {:.2f}; {:.0f}% change length\n",
             static_cast<double>(profile.entries) / static_cast<double>(profile.rows), profile.longest_row,
             profile.row_spread, 100 * profile.changing_rows);
  fmt::print("  diagonals  {} in the sample; {:.0f}% of the entries on long ones{}\n", profile.diagonals,
             100 * meeting.share_on_diagonals, meeting.is_diagonal ? ": a diagonal matrix" : "");
  fmt::print("  segments   keep {:.0f}% of the entries, fill {:.2f}; {:.0f}% change pattern\n",
             100 * profile.segment_share, profile.segment_fill, 100 * profile.pattern_changes);
  fmt::print("  blocks     height {}; {:.0f}% of the entries in blocks\n", profile.block_size,
             100 * profile.block_share);
  fmt::print("  slices     fill {:.2f}; {:.0f}% of the entries within 16-bit columns\n", profile.slice_fill,
             100 * profile.narrow_share);
  fmt::print("  locality   {:.0f}% of the entries read a new cache line of x\n", 100 * profile.far_share);
}

class SparseBench {
 public:
  explicit SparseBench(const BenchOptions& options)
      : parts_(parts_in(options.parts)),
        conditions_(conditions_in(options)),
        peers_(find_sparse_peers(options.peers)),
        most_work_millions_(options.most_work_millions) {}

  // Says whether the matrix could be had and all results were right.
  bool race(const Input& input) {
    try {
      const SparseMatrix matrix =
          input.recipe ? input.recipe->make(input.recipe->rows) : read_matrix_market(input.name);
      if (!std::exchange(introduced_, true)) introduce();
      fmt::print("\n{}: {} x {}, {} {} entries, {:.2f} MB as CSR\n", printable(input.name), matrix.rows,
                 matrix.columns, matrix.entries(), is_complex(matrix.precision) ? "complex" : "real",
                 static_cast<double>(matrix.bytes()) / 1e6);
      if (matrix.entries() == 0) {
        fmt::print("  There is nothing to multiply.\n");
        return true;
      }
      Meeting meeting(printable(fs::path(input.name).filename()), matrix, conditions_, summary_);
      print_profile(meeting);
      std::fflush(stdout);
      if (parts_.formats) race_formats(meeting);
      race_calls(meeting);
      for (const std::string& fault : meeting.faults()) complain(fault);
      return meeting.faults().empty();
    } catch (const Failure& failure) {
      complain(failure.what());
    } catch (const std::bad_alloc&) {
      complain(input.name + ": out of memory");
    }
    return false;
  }

  void conclude() const { fmt::print("{}", summary_.text()); }

 private:
  void introduce() const {
    fmt::print("Time of one product, as the median of {} turns of {} ms, with {} thread{}.\n",
               conditions_.pace.rounds, conditions_.pace.turn_ms, conditions_.threads,
               conditions_.threads == 1 ? "" : "s");
    fmt::print(
        "Formats are compared with a textbook CSR loop on one thread, and conversions are\n"
        "counted in its products. A ratio is a library's time alone over that under Shunt.\n");
    if (!parts_.spmv && !parts_.spgemm) return;
    for (const std::string& line : peers_.missing) fmt::print("Left out: {}.\n", printable(line));
  }

  void race_calls(Meeting& meeting) const {
    if (peers_.found.empty() || (!parts_.spmv && !parts_.spgemm)) return;
    const double millions =
        parts_.spgemm ? static_cast<double>(multiplications_in_square(meeting.matrix)) / 1e6 : 0;
    const bool is_too_large = millions > most_work_millions_;
    if (parts_.spmv || !is_too_large) print_heading_of_calls();
    for (const Contestant& peer : peers_.found) {
      if (parts_.spmv) race_vector_product(meeting, peer);
    }
    for (const Contestant& peer : peers_.found) {
      if (parts_.spgemm && !is_too_large) race_matrix_product(meeting, peer);
    }
    if (is_too_large) {
      fmt::print("  SpGEMM is skipped: {:.0f} million multiplications are above --most-work {}.\n",
                 std::ceil(millions), most_work_millions_);
    }
  }

  Parts parts_;
  Conditions conditions_;
  SparsePeers peers_;
  int most_work_millions_;
  Summary summary_;
  bool introduced_ = false;
};

}  // namespace

int race_sparse(const BenchOptions& options) {
  SparseBench bench(options);
  bool all_right = true;
  for (const Input& input : inputs_in(options.lists)) all_right = bench.race(input) && all_right;
  bench.conclude();
  return all_right ? 0 : failure_status;
}

}  // namespace shunt::tools
