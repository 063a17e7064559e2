#include "tools/schedule/runs_file.hpp"

#include "backends/machine/job.hpp"
#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"
#include "tools/command/input.hpp"
#include "tools/command/numbers.hpp"

namespace shunt::tools {
namespace {

constexpr size_t most_mebibytes = 4;
constexpr int format = 1;  // it rises when a seed's graph changes
constexpr std::string_view columns = "seed packages nodes chiplets cores batch_ns stream_ns";

Run parse_run(const std::vector<std::string_view>& words) {
  const std::vector<std::string_view> names = split_items(columns, ' ');
  if (words.size() != names.size()) throw Failure("a run has {} numbers: {}", names.size(), columns);
  const auto number = [&](size_t index, int least, int most) {
    if (const std::optional<int> value = count_within(words[index], least, most)) return *value;
    throw Failure("{} is {}, and must be a whole number from {} to {}", names[index], in_quotes(words[index]),
                  least, most);
  };
  const Run run{number(0, 0, first_unseen_seed - 1),
                {number(1, 1, 256), number(2, 1, 64), number(3, 1, 256), number(4, 1, most_threads)},
                {1.0 * number(5, 1, INT32_MAX), 1.0 * number(6, 1, INT32_MAX)}};
  if (run.machine.threads() < 2 || run.machine.threads() > most_threads)
    throw Failure("a machine must have from 2 to {} cores in all", most_threads);
  return run;
}

}  // namespace

void print_runs(const std::vector<Run>& runs) {
  std::printf("format %d\n# %s\n", format, columns.data());
  for (const auto& [seed, machine, ns] : runs) {
    std::printf("%d %d %d %d %d %.0f %.0f\n", seed, machine.packages, machine.nodes, machine.chiplets,
                machine.cores, ns[0], ns[1]);
  }
}

std::vector<Run> read_runs(const std::string& path) {
  std::vector<Run> runs;
  bool has_format = false;
  read_lines(path, most_mebibytes, [&](std::string_view line) {
    std::string text = lower_case(line);
    std::ranges::replace_if(text, is_blank, ' ');
    const std::vector<std::string_view> words = split_items(text, ' ');
    if (words.front() == "format" || !has_format) {
      has_format = words.size() == 2 && words[0] == "format" && words[1] == std::to_string(format);
      if (!has_format) throw Failure("expected \"format {}\", as `shunt schedule measure` writes", format);
    } else {
      runs.push_back(parse_run(words));
    }
  });
  if (runs.empty()) throw Failure("{}: the file holds no runs", path);
  return runs;
}

}  // namespace shunt::tools
