// The part of job.hpp that reads the environment. Needs only libc, so libshunt.so uses it too.
#include <cstdlib>
#include <initializer_list>

#include "backends/machine/job.hpp"
#include "backends/system/text.hpp"

namespace shunt {
namespace {

std::optional<int> first_number(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    const std::optional<int64_t> number = value != nullptr ? leading_number(value) : std::nullopt;
    if (number && *number >= 0 && *number <= INT32_MAX) return static_cast<int>(*number);
  }
  return std::nullopt;
}

}  // namespace

MpiPlace mpi_place() {
  // A batch script has SLURM_PROCID too, but only srun sets the step's variables.
  const bool srun = first_number({"SLURM_STEP_NUM_TASKS"}).value_or(0) > 1;
  std::optional<int> rank =
      first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK", "PALS_RANKID"});
  if (!rank && srun) rank = first_number({"SLURM_PROCID"});
  if (!rank) return {};
  const auto local_rank = first_number({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                        "MV2_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "SLURM_LOCALID"});
  const auto local_ranks =
      first_number({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE",
                    "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"});
  return {true, *rank, local_rank.value_or(0), std::max(local_ranks.value_or(1), 1)};
}

std::optional<int> count_from_environment(const char* name) {
  const std::optional<int> count = first_number({name});
  return count.value_or(0) > 0 ? count : std::nullopt;
}

}  // namespace shunt
