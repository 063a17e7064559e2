// The share of the machine that this process was given by its launcher, cgroup and affinity mask.
#pragma once

#include <optional>
#include <string>

namespace shunt {

inline constexpr int most_threads = 1024;

struct MpiPlace {
  bool launched = false;
  int rank = 0;
  int local_rank = 0;
  int local_ranks = 1;  // on this machine
};

// From the variables of Open MPI, MPICH, Intel MPI, MVAPICH, PMIx, Cray PALS and Slurm's srun.
MpiPlace mpi_place();

// The tightest CPU quota of the process's cgroup and its parents, in whole cores. `root` stands for "/".
std::optional<int> cgroup_cores(const std::string& root);

// The least of the affinity mask, the cgroup quota and this MPI rank's share.
int usable_cores();

// A positive count from the environment, such as OMP_NUM_THREADS.
std::optional<int> count_from_environment(const char* name);

}  // namespace shunt
