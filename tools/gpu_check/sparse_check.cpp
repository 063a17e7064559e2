#include "tools/gpu_check/sparse_check.hpp"

#include <cmath>

#include "backends/machine/job.hpp"
#include "backends/routine/scalars.hpp"
#include "backends/sparse/in_place.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/log.hpp"
#include "tools/bench/median.hpp"
#include "tools/command/failure.hpp"
#include "tools/gpu_check/routines.hpp"
#include "tools/gpu_check/sparse_problem.hpp"

namespace shunt::tools {
namespace {

using Beta = SparseProblem::Beta;

constexpr int64_t least_raced_entries = 1024;
constexpr int turns = 5;

int threads() { return std::max(usable_cores(), 2); }

void check_plans(Backend& gpu, const SparseProblem& problem, const char* name, Findings& findings) {
  const std::vector<sparse::CopyOffer> offers = copy_offers(gpu, problem.matrix(), 1, threads());
  if (offers.size() < 2) findings.faults.push_back(fmt::format("{}: a plan is not offered", name));
  for (const sparse::CopyOffer& offer : offers) {
    const auto copy = converted(gpu, offer.plan, problem.matrix());
    const auto run = [&](const sparse::Product& product) {
      return copy && copy->multiply(offer.plan, product);
    };
    for (const auto& [vectors, beta] :
         {std::pair(1, Beta::zero), {1, Beta::one}, {1, Beta::other}, {2, Beta::zero}, {7, Beta::other}}) {
      std::vector<std::byte> first, second;
      Comparison::Verdict verdict = problem.judge(vectors, beta, run, &first);
      if (verdict.fault.empty() && !verdict.done) verdict.fault = "it was left to the CPU";
      if (verdict.fault.empty() && offer.repeats_bits) {
        problem.judge(vectors, beta, run, &second);
        if (first != second) verdict.fault = "a second product gave other bits";
      }
      if (gpu.left_out()) verdict.fault = "the card was lost";
      findings.add(verdict, fmt::format("{} ({}, {} vectors)", name, offer.plan.algorithm, vectors));
    }
  }
}

bool check_precision(Precision precision, Backend& gpu, const CheckOptions& options) {
  // At the default size, X and Y move in several pieces.
  const int64_t rows = int64_t{options.size} * options.size / 4 + 3;
  Findings findings;
  check_plans(gpu, SparseProblem({precision, rows, rows, 9, true}), "banded", findings);
  check_plans(gpu, SparseProblem({precision, rows, rows / 3, 4, false, true}), "untidy", findings);
  check_plans(gpu, SparseProblem({precision, 9, rows, 20, false, true, true}), "few rows", findings);
  check_plans(gpu, SparseProblem({precision, rows, 2, 1}), "two columns", findings);
  SparseProblem vast({precision, rows, rows, 5, true, false, true});
  vast.claim_columns(int64_t{3} << 30);
  check_plans(gpu, vast, "64-bit integers", findings);
  return findings.print(fmt::format("{}csr", "sdcz"[static_cast<int>(precision)]));
}

// Runs products with one matrix in double precision.
class Course {
 public:
  Course(const SparseProblem& problem, int64_t vectors, int turn_ms)
      : problem_(problem),
        matrix_(problem.matrix()),
        x_(matrix_.columns * vectors, 1),
        y_(matrix_.rows * vectors),
        product_{.alpha = one_of(Precision::d),
                 .beta = zero_of(Precision::d),
                 .x = {x_.data(), matrix_.columns},
                 .y = {y_.data(), matrix_.rows},
                 .vectors = vectors},
        turn_ns_(turn_ms * int64_t{1'000'000}) {}

  struct Lap {
    double product_ns = NAN, conversion_ns = NAN;
  };

  Lap run(Backend& backend, const Plan& plan, const std::function<void(sparse::Copy&)>& before_timing = {}) {
    const int64_t start_ns = now_ns();
    const auto copy = converted(backend, plan, matrix_);
    if (!copy) return {};
    const auto conversion_ns = static_cast<double>(now_ns() - start_ns);
    if (before_timing) before_timing(*copy);
    return {median_ns([&] { return copy->multiply(plan, product_); }), conversion_ns};
  }

  // These matrices are larger than those of the check, so a GPU plan's result is judged here too.
  Lap run_and_judge(const Plan& plan) {
    return run(*plan.backend, plan, [&](sparse::Copy& copy) {
      const auto multiply = [&](const sparse::Product& product) { return copy.multiply(plan, product); };
      const std::string fault =
          problem_.judge(std::min<int64_t>(product_.vectors, 2), Beta::other, multiply).fault;
      if (!fault.empty()) throw Failure("{} with {} rows: {}", plan.algorithm, matrix_.rows, fault);
    });
  }

  // The faster of plain CSR and the format that the native backend expects most of.
  double cpu_ns(Backend& native) {
    const double plain_ns = median_ns([&] {
      sparse::multiply_in_place(matrix_, product_, usable_cores());
      return true;
    });
    if (!native.load()) return plain_ns;
    const auto offers = copy_offers(native, matrix_, product_.vectors, usable_cores());
    if (offers.empty()) return plain_ns;
    return std::fmin(
        plain_ns, run(native, std::ranges::min(offers, {}, &sparse::CopyOffer::product_ns).plan).product_ns);
  }

 private:
  // The first turns pin the buffers, and let the hybrid plan find its cut. NaN if a product fails.
  double median_ns(const std::function<bool()>& multiply) const {
    std::vector<double> turns_ns(turns);
    for (double& turn_ns : turns_ns) {
      const int64_t start_ns = now_ns();
      int64_t products = 0;
      for (; products == 0 || now_ns() - start_ns < turn_ns_; ++products) {
        if (!multiply()) return NAN;
      }
      turn_ns = static_cast<double>(now_ns() - start_ns) / static_cast<double>(products);
    }
    return median(turns_ns);
  }

  const SparseProblem& problem_;
  const sparse::Csr& matrix_;
  std::vector<double> x_, y_;
  sparse::Product product_;
  int64_t turn_ns_;
};

bool race_on(const SparseShape& shape, Backend& gpu, Backend& native, const CheckOptions& options) {
  const SparseProblem problem(shape);
  bool finished = true;
  for (const int vectors : {1, 8}) {
    Course course(problem, vectors, options.turn_ms);
    std::string line = fmt::format("{:<10}{:>10}{:>8}{:>8}{:>11.3f}", shape.banded ? "banded" : "scattered",
                                   shape.rows, shape.row_length, vectors, course.cpu_ns(native) / 1e6);
    const auto offers = copy_offers(gpu, problem.matrix(), vectors, threads());
    for (const std::string_view name : {"resident", "hybrid"}) {
      const auto offer =
          std::ranges::find(offers, name, [](const auto& each) { return each.plan.algorithm; });
      const Course::Lap lap = offer != offers.end() ? course.run_and_judge(offer->plan) : Course::Lap{};
      // A matrix that is too large for the card is not offered whole.
      finished = finished && !(std::isnan(lap.product_ns) && (offer != offers.end() || offers.empty()));
      for (const double ns :
           {lap.product_ns, offer != offers.end() ? offer->product_ns : NAN, lap.conversion_ns}) {
        line += std::isnan(ns) ? fmt::format("{:>11}", "-") : fmt::format("{:>11.3f}", ns / 1e6);
      }
    }
    fmt::print("{}\n", line);
    std::fflush(stdout);
  }
  return finished;
}

}  // namespace

bool check_sparse(const CheckOptions& options) {
  set_log_level(LogLevel::info);
  const auto gpu = loaded({"cublas", options.cuda, true});
  fmt::print("\nSparse products by each plan, against plain sums.\n\n");
  Findings::print_heading();
  bool right = true;
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    right = check_precision(precision, *gpu, options) && right;
  }
  fmt::print("\n{}\n", right ? "All sparse products agree with the CPU." : "Sparse products are wrong.");
  return right;
}

bool race_sparse(const CheckOptions& options) {
  set_log_level(LogLevel::info);
  const auto gpu = loaded({"cublas", options.cuda, true}), native = make_backend({"native", ""});
  fmt::print(
      "\nMilliseconds for a sparse product in double precision. After each GPU plan come the time that the "
      "model\n"
      "expected, and that of the conversion.\n\n");
  fmt::print("{:<10}{:>10}{:>8}{:>8}{:>11}{:>11}{:>11}{:>11}{:>11}{:>11}{:>11}\n", "matrix", "rows", "length",
             "vectors", "CPU", "resident", "model", "convert", "hybrid", "model", "convert");
  bool finished = true;
  const int64_t most_entries = int64_t{options.largest} * options.largest / 4;
  for (int64_t entries = most_entries; entries >= least_raced_entries; entries /= 16) {
    for (const auto& [length, banded] : {std::pair(8, true), {32, true}, {32, false}}) {
      const int64_t rows = entries / length;
      finished = race_on({Precision::d, rows, rows, length, banded}, *gpu, *native, options) && finished;
    }
  }
  if (!finished) fmt::print("A sparse plan did not finish on the card.\n");
  return finished && !gpu->left_out();
}

}  // namespace shunt::tools
