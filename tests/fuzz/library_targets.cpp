// The parsers that run inside a program.
#include <cmath>

#include "backends/machine/asked_threads.hpp"
#include "backends/machine/load.hpp"
#include "backends/routine/table.hpp"
#include "backends/system/hash.hpp"
#include "backends/system/text.hpp"
#include "policy/model/model.hpp"
#include "policy/settings/paths.hpp"
#include "policy/variables/variables.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace shunt::fuzz {
namespace {

void fuzz_settings(std::string_view input) {
  const std::string value(input.substr(0, input.find('\0')));
  for (const Variable& variable : variables()) {
    Settings settings, again;
    if (const auto complaint = apply(variable, value, settings))
      require(complaint->starts_with(variable.name) && complaint->size() < 1000,
              "a short line names the variable");
    require(settings.threads >= 0 && settings.threads <= most_threads, "the threads are in range");
    if (!settings.report.empty())
      require(absolute_report_path(settings.report)[0] == '/', "the path is absolute");
    if (settings.policy.overrides.empty()) continue;
    settings.policy.policy_for("dgemm");
    const std::string text = settings.policy.text();
    require(!apply(variable, text, again) && again.policy.text() == text, "a policy's text means the same");
  }
  for (const char* name : {"OMP_NUM_THREADS", "PMI_RANK", "MPI_LOCALNRANKS"}) setenv(name, value.c_str(), 1);
  require(threads_asked_by_environment() >= 0 && mpi_place().local_ranks >= 1, "the counts are in range");
}

// With a right checksum, which the fuzzer would never find.
std::string sealed(std::string_view input) {
  constexpr size_t checksum_at = 12, body_at = 16;
  std::string file(input);
  if (file.size() < body_at) return file;
  const uint32_t checksum = stable_hash(input.substr(body_at));
  std::memcpy(&file[checksum_at], &checksum, sizeof checksum);
  return file;
}

void fuzz_learned(std::string_view input) {
  const std::string file = sealed(input);
  Learned learned;
  if (learned.unpack(file) != Condition::whole) return;
  require(learned.pack() == file, "nothing is lost");
  learned.merge(Learned(learned));
  require(Learned().unpack(learned.pack()) == Condition::whole, "what is written can be read");
}

void fuzz_model(std::string_view input) {
  Model model;
  if (model.unpack(sealed(input)) != Condition::whole) return;
  const Call call{.routine = find_routine("dgemm"), .trans_a = 'N', .trans_b = 'T', .m = 40, .n = 70, .k = 5};
  const Correction correction = Forecast(model, ShapeClass(call), {}).of("blis/rows/2");
  require(std::isfinite(correction.log_ratio + correction.doubt), "a forecast is finite");
  require(Model().unpack(model.pack()) == Condition::whole, "what is written can be read");
}

// The files of /proc and /sys, with a form feed between them.
void fuzz_system(std::string_view input) {
  std::vector<std::string_view> texts = split_items(input, '\f');
  texts.resize(6);
  size_t next = 0;
  for (const char* name :
       {"proc/self/cgroup", "sys/fs/cgroup/job/cpu.max", "sys/fs/cgroup/cpu/cpu.cfs_quota_us",
        "sys/fs/cgroup/cpu/cpu.cfs_period_us", "proc/self/task/1/schedstat", "proc/stat"})
    file_with(texts[next++], name);
  const int cores = cgroup_cores(scratch_folder()).value_or(1);
  require(cores >= 1 && cores <= most_threads, "the quota is in range");
  cpu_set_t mask{};
  for (const int cpu : {0, 1, 5}) CPU_SET(cpu, &mask);
  if (const std::optional<LoadReading> reading = read_load(scratch_folder(), mask, 1))
    require(spare_between({.cpus = reading->cpus}, *reading) >= 1, "a core is left");
}

}  // namespace

Targets library_targets() {
  return {
      {"settings", fuzz_settings}, {"learned", fuzz_learned}, {"model", fuzz_model}, {"system", fuzz_system}};
}

}  // namespace shunt::fuzz
