#include "tools/gpu_check/race.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>

#include "tools/bench/scratch_report.hpp"
#include "tools/command/failure.hpp"
#include "tools/gpu_check/runner.hpp"

namespace shunt::tools {
namespace {

struct Entrant {
  const char* name;
  Times times;
  Report report{};  // Shunt's

  // NaN where it has none, which fmin skips.
  double ns(int size) const { return times.call_ns.contains(size) ? times.call_ns.at(size) : NAN; }
};

Entrant enter(const char* name, Source source, const Environment& environment, const CheckOptions& options) {
  fmt::print(stderr, "Timing {}\n", name);
  return {name, time_contestant(source, environment, options)};
}

// With its own default tile size, and on the first card alone, like Shunt.
Entrant enter_nvblas(const char* name, const char* more_settings, const CheckOptions& options) {
  const int file = memfd_create("nvblas.conf", 0);  // inherited, and gone however this process ends
  if (file < 0 || dprintf(file, "NVBLAS_CPU_BLAS_LIB %s\n%s", options.blas.c_str(), more_settings) < 0) {
    throw Failure("cannot write the settings of NVBLAS: {}", std::strerror(errno));
  }
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  Entrant entrant = enter(name, Source::nvblas, {{"NVBLAS_CONFIG_FILE", path}}, options);
  close(file);
  return entrant;
}

Entrant enter_shunt(const char* name, const char* policy, const CheckOptions& options) {
  const ScratchReport report;
  Environment environment = shunt_preload();
  environment["SHUNT_POLICY"] = policy;
  environment["SHUNT_REPORT"] = report.setting();
  environment["SHUNT_CACHE"] = "off";
  environment["SHUNT_BACKENDS"] =
      fmt::format("xsmm,openblas={},cublas{}{}", options.blas, options.cuda.empty() ? "" : "=", options.cuda);
  Entrant entrant = enter(name, Source::library, environment, options);
  if (report.written()) entrant.report = report.read();
  if (!report.written() && entrant.times.fault.empty()) entrant.times.fault = "Shunt wrote no report";
  return entrant;
}

// The one that ran most calls of this size.
std::string main_plan(const Report& report, int size) {
  for (const ReportRow& row : report.rows) {
    if (row.nested || row.shape.m != size || row.plans.empty()) continue;
    const auto& plan = *std::ranges::max_element(row.plans, {}, [](const auto& each) { return each.calls; });
    return describe(plan);
  }
  return "-";
}

bool stayed_on_gpu(const Report& report) {
  return std::ranges::all_of(report.rows, [](const ReportRow& row) {
    return std::ranges::all_of(row.plans, [](const auto& plan) { return plan.backend == "cublas"; });
  });
}

std::string figure(double value, int decimals) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

bool race_dgemm(const CheckOptions& options) {
  std::array entrants{enter("CPU", Source::library, {}, options),
                      enter("copy-call", Source::copy_and_call, {}, options),
                      enter_nvblas("NVBLAS", "", options),
                      enter_nvblas("NVBLAS-pin", "NVBLAS_AUTOPIN_MEM_ENABLED\n", options),
                      enter_shunt("cublas", "cublas", options),
                      enter_shunt("auto", "auto", options)};
  auto& [cpu, copy_and_call, nvblas, pinning_nvblas, forced, automatic] = entrants;
  if (forced.times.fault.empty() && !stayed_on_gpu(forced.report))
    forced.times = {{}, "calls ran on the CPU"};

  fmt::print(
      "\nMilliseconds for a square dgemm from pageable memory. cublas and auto are Shunt's policies.\n\n");
  fmt::print("{:>6}", "size");
  for (const Entrant& entrant : entrants) fmt::print("{:>12}", entrant.name);
  fmt::print("{:>8}{:>8}  plan of auto\n", "lead", "lag");
  for (const auto& [size, cpu_ns] : cpu.times.call_ns) {
    fmt::print("{:>6}", size);
    for (const Entrant& entrant : entrants) fmt::print("{:>12}", figure(entrant.ns(size) / 1e6, 3));
    const double rival_ns =
        std::fmin(copy_and_call.ns(size), std::fmin(nvblas.ns(size), pinning_nvblas.ns(size)));
    fmt::print("{:>8}{:>8}  {}\n", figure(rival_ns / forced.ns(size), 2),
               figure(automatic.ns(size) / std::fmin(cpu_ns, forced.ns(size)), 2),
               main_plan(automatic.report, size));
  }
  fmt::print(
      "\nlead: the fastest of copy-call and NVBLAS, over cublas. The aim is 1.30 or more at size 8192.\n"
      "lag: auto, over the faster of CPU and cublas. The aim is 1.05 or less at every size.\n");
  for (const Entrant& entrant : entrants) {
    if (!entrant.times.fault.empty())
      fmt::print("{} did not finish: {}\n", entrant.name, entrant.times.fault);
  }
  return cpu.times.fault.empty() && forced.times.fault.empty() && automatic.times.fault.empty();
}

}  // namespace shunt::tools
