// Chiplets and seats, cgroup quotas, MPI launchers and processes.
#include <gmock/gmock.h>

#include "backends/library/chiplets.hpp"
#include "backends/machine/job.hpp"
#include "backends/machine/process_stat.hpp"
#include "backends/machine/topology.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

cpu_set_t cpus(uint64_t mask) {
  cpu_set_t set{};
  for (int cpu = 0; cpu < 64; ++cpu) {
    if (((mask >> cpu) & 1) != 0) CPU_SET(cpu, &set);
  }
  return set;
}

MATCHER_P2(IsChiplet, mask, cores, "") {
  const cpu_set_t expected = cpus(mask);
  return CPU_EQUAL(&arg.cpus, &expected) && arg.cores == cores;
}

// hwloc's copy of the environment is taken once, so these need a process each, as `make test` gives them.
TEST(Topology, HasAChipletForEachL3CacheInTheMask) {
  setenv("HWLOC_SYNTHETIC", "package:2 l3:2 core:2 pu:2", 1);
  EXPECT_THAT(find_chiplets(cpus(0xffff)),
              ElementsAre(IsChiplet(0xf, 2), IsChiplet(0xf0, 2), IsChiplet(0xf00, 2), IsChiplet(0xf000, 2)));
  EXPECT_THAT(find_chiplets(cpus(0x0503)), ElementsAre(IsChiplet(0x3, 1), IsChiplet(0x500, 2)));
}

TEST(Topology, IsOneChipletWithoutAnL3Cache) {
  setenv("HWLOC_SYNTHETIC", "package:2 core:4 pu:1", 1);
  EXPECT_THAT(find_chiplets(cpus(0x3e)), ElementsAre(IsChiplet(0x3e, 5)));
}

TEST(Topology, OfThisMachineCoversTheMask) {
  cpu_set_t allowed;
  ASSERT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
  EXPECT_EQ(seating_order(find_chiplets(allowed), 0).size(), CPU_COUNT(&allowed));
}

TEST(Seating, FillsHomeThenOtherChipletsThenHardwareThreads) {
  const std::vector<Chiplet> chiplets{{cpus(0xf), 2}, {cpus(0x70), 2}, {cpus(0x100), 1}};
  EXPECT_THAT(seating_order(chiplets, 0), ElementsAre(0, 0, 1, 1, 2, 0, 0, 1));
  EXPECT_THAT(seating_order(chiplets, 1), ElementsAre(1, 1, 2, 0, 0, 1, 0, 0));
  EXPECT_EQ(seating_order(chiplets, 3), seating_order(chiplets, 0));
}

// `files` are under /sys/fs/cgroup.
std::optional<int> quota(const std::string& memberships, const std::map<std::string, std::string>& files) {
  const TempDir root;
  write_file(root / "proc/self/cgroup", memberships);
  for (const auto& [path, text] : files) write_file(root / ("sys/fs/cgroup/" + path), text);
  return cgroup_cores(root.path());
}

TEST(Cgroups, OfVersion2GiveTheTightestQuotaOnThePath) {
  EXPECT_EQ(quota("0::/\n", {{"cpu.max", "400000 100000\n"}}), 4);
  EXPECT_EQ(quota("0::/a/b\n", {{"a/cpu.max", "350000 100000\n"},
                                {"a/b/cpu.max", "800000 100000\n"},
                                {"c/cpu.max", "100000 100000\n"}}),
            3);
  EXPECT_EQ(quota("0::/a/b\n", {{"a/cpu.max", "max 100000\n"}, {"a/b/cpu.max", "20000 100000\n"}}), 1);
  EXPECT_EQ(quota("0::/a\n", {{"a/cpu.max", "max 100000\n"}}), std::nullopt);
}

TEST(Cgroups, OfVersion1UseTheCpuController) {
  const std::string memberships = "5:cpuset:/other\n4:cpu,cpuacct:/docker/1\n1:name=systemd:/other\n";
  const auto limited = [&](const std::string& folder, const char* quota_us) {
    return quota(memberships,
                 {{folder + "/cpu.cfs_quota_us", quota_us}, {folder + "/cpu.cfs_period_us", "50000\n"}});
  };
  EXPECT_EQ(limited("cpu/docker/1", "300000\n"), 6);
  EXPECT_EQ(limited("cpu", "100000\n"), 2);  // a container sees its own group as the root
  EXPECT_EQ(limited("cpu/docker/1", "-1\n"), std::nullopt);
  EXPECT_EQ(limited("cpu/other", "100000\n"), std::nullopt);
}

TEST(Cgroups, ThatMakeNoSenseSetNoLimit) {
  for (const char* text : {"", "100000", "100000 0", "x y", "99999999999999999999 1"}) {
    EXPECT_EQ(quota("0::/\n", {{"cpu.max", text}}), std::nullopt) << text;
  }
  EXPECT_EQ(quota("nonsense\n", {{"cpu.max", "100000 100000\n"}}), std::nullopt);
  EXPECT_EQ(cgroup_cores("/no/such/root"), std::nullopt);
}

template <class Ask>
auto with_variables(const Environment& variables, Ask ask) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  auto answer = ask();
  for (const auto& [name, value] : variables) unsetenv(name.c_str());
  return answer;
}

TEST(Launchers, AreKnownByTheirVariables) {
  const std::array<const char*, 3> launchers[] = {
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
      {"PMI_RANK", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
      {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
      {"PALS_RANKID", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"}};
  for (const auto& [rank, local_rank, local_ranks] : launchers) {
    EXPECT_THAT(with_variables({{rank, "9"}, {local_rank, "1"}, {local_ranks, "4"}}, mpi_place),
                FieldsAre(true, 9, 1, 4))
        << rank;
  }
  EXPECT_THAT(with_variables({{"PMIX_RANK", "0"}}, mpi_place), FieldsAre(true, 0, 0, 1));
  EXPECT_THAT(with_variables({{"PMI_RANK", "-1"}, {"PMIX_RANK", ""}}, mpi_place), FieldsAre(false, 0, 0, 1));
}

TEST(Launchers, IncludeSrunButNotABatchScript) {
  Environment slurm{{"SLURM_PROCID", "5"}, {"SLURM_LOCALID", "2"}};
  EXPECT_FALSE(with_variables(slurm, mpi_place).launched);
  slurm.insert({{"SLURM_STEP_NUM_TASKS", "8"}, {"SLURM_STEP_TASKS_PER_NODE", "3(x2),2"}});
  EXPECT_THAT(with_variables(slurm, mpi_place), FieldsAre(true, 5, 2, 3));
}

TEST(UsableCores, AreTheRanksShareOfTheMask) {
  const int alone = usable_cores();
  const auto among = [](int ranks) {
    return with_variables({{"PMI_RANK", "0"}, {"MPI_LOCALNRANKS", std::to_string(ranks)}}, usable_cores);
  };
  EXPECT_EQ(among(1), alone);
  EXPECT_EQ(among(2), std::max(alone / 2, 1));
  EXPECT_EQ(among(5000), 1);
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(usable_cores(), 1);
}

TEST(ProcessStats, AreReadPastANameThatLooksLikeFields) {
  const ProcessStat stat("4711 (a) Z 9 (b) R 17 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 185937\n");
  EXPECT_THAT(std::tuple(stat.id(), stat.state(), stat.parent(), stat.started_ticks(), stat.field(23)),
              FieldsAre(4711, 'R', 17, 185937, 0));
  for (const char* cut_short : {"", "4711 (a b c", "4711 (a)", "4711 (a) "}) {
    EXPECT_EQ(ProcessStat(cut_short).state(), '\0') << cut_short;
    EXPECT_EQ(ProcessStat(cut_short).parent(), 0) << cut_short;
  }
  const std::string own = read_file("/proc/self/stat");
  EXPECT_EQ(ProcessStat(own).parent(), getppid());
}

TEST(ThreadCounts, AreReadAsOpenMpReadsThem) {
  const auto count = [](const char* value) {
    return with_variables({{"OMP_NUM_THREADS", value}},
                          [] { return count_from_environment("OMP_NUM_THREADS"); });
  };
  EXPECT_EQ(count(" 4,2"), 4);
  for (const char* value : {"", "0", "-2", "many", "99999999999"})
    EXPECT_EQ(count(value), std::nullopt) << value;
}

}  // namespace
}  // namespace shunt::test
