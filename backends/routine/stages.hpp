// The stages of LAPACK's drivers that have plans. Their arguments fit no `Call`, so they
// are forwarded routines (shim/symbols/forwarded.txt), and a plan gets the sizes and the program's own words.
#pragma once

#include "backends/routine/table.hpp"

namespace shunt {

struct StageArguments : LapackArguments {
  static constexpr size_t most = 21;
  std::array<void*, most> words;
};

// Below this there is little to gain, and people compare the digits with those in a book.
inline constexpr int64_t least_stage_order = 9;

namespace op {

// The work is `weight` m n times k, or where there is no k, times the shorter side if it `is_cubic`.
template <int weight, bool is_cubic = true>
constexpr Operation stage(Names names) {
  return {.names = names,
          .level = Level::lapack,
          .args = {m, n, k},
          .shape =
              [](const Call& call) {
                return Shape{call.m, call.n, call.k};
              },
          .extents =
              [](const Call& call) {
                return Extents{{call.m, call.n}};
              },
          .multiply_adds =
              [](const Call& call) {
                return weight * product(call.m, call.n,
                                        call.k > 0 ? call.k
                                        : is_cubic ? std::min(call.m, call.n)
                                                   : 1);
              },
          .freedom = Freedom::settled};
}

inline constexpr Operation sytrd = stage<1>({"ssytrd", "dsytrd", "chetrd", "zhetrd"});
inline constexpr Operation gebrd = stage<2>({"sgebrd", "dgebrd", "cgebrd", "zgebrd"});
inline constexpr Operation gehrd = stage<2>({"sgehrd", "dgehrd", "cgehrd", "zgehrd"});
inline constexpr Operation sygst = stage<1>({"ssygst", "dsygst", "chegst", "zhegst"});
inline constexpr Operation ormqr = stage<1>({"sormqr", "dormqr", "cunmqr", "zunmqr"});
inline constexpr Operation ormql = stage<1>({"sormql", "dormql", "cunmql", "zunmql"});
inline constexpr Operation ormlq = stage<1>({"sormlq", "dormlq", "cunmlq", "zunmlq"});
inline constexpr Operation orgqr = stage<1>({"sorgqr", "dorgqr", "cungqr", "zungqr"});
inline constexpr Operation orgql = stage<1>({"sorgql", "dorgql", "cungql", "zungql"});
inline constexpr Operation orglq = stage<1>({"sorglq", "dorglq", "cunglq", "zunglq"});
inline constexpr Operation steqr = stage<3>({"ssteqr", "dsteqr", "csteqr", "zsteqr"});
inline constexpr Operation sterf = stage<1>({"ssterf", "dsterf"});
inline constexpr Operation stedc = stage<1>({"sstedc", "dstedc"});
inline constexpr Operation stemr = stage<1>({"sstemr", "dstemr", "cstemr", "zstemr"});
inline constexpr Operation stebz = stage<1>({"sstebz", "dstebz"});
inline constexpr Operation bdsqr = stage<6>({"sbdsqr", "dbdsqr", "cbdsqr", "zbdsqr"});
inline constexpr Operation bdsdc = stage<2>({"sbdsdc", "dbdsdc"});
inline constexpr Operation hseqr = stage<10>({"shseqr", "dhseqr", "chseqr", "zhseqr"});
inline constexpr Operation stein = stage<1>({"sstein", "dstein", "cstein", "zstein"});
inline constexpr Operation gghrd = stage<6>({"sgghrd", "dgghrd"});
inline constexpr Operation hgeqz = stage<20>({"shgeqz", "dhgeqz"});
inline constexpr Operation trsyl = stage<2>({"strsyl", "dtrsyl", "ctrsyl", "ztrsyl"});
inline constexpr Operation sytrf = stage<1>({"ssytrf", "dsytrf", "csytrf", "zsytrf"});
inline constexpr Operation hetrf = stage<1>({nullptr, nullptr, "chetrf", "zhetrf"});
inline constexpr Operation sytrs = stage<2>({"ssytrs", "dsytrs", "csytrs", "zsytrs"});
inline constexpr Operation hetrs = stage<2>({nullptr, nullptr, "chetrs", "zhetrs"});
inline constexpr Operation pstrf = stage<1>({"spstrf", "dpstrf", "cpstrf", "zpstrf"});
inline constexpr Operation lauum = stage<1>({"slauum", "dlauum", "clauum", "zlauum"});
inline constexpr Operation gecon = stage<20, false>({"sgecon", "dgecon", "cgecon", "zgecon"});
inline constexpr Operation pocon = stage<20, false>({"spocon", "dpocon", "cpocon", "zpocon"});
inline constexpr Operation trcon = stage<10, false>({"strcon", "dtrcon", "ctrcon", "ztrcon"});

}  // namespace op

inline constexpr std::array stage_operations{
    &op::sytrd, &op::gebrd, &op::gehrd, &op::sygst, &op::ormqr, &op::ormql, &op::ormlq, &op::orgqr,
    &op::orgql, &op::orglq, &op::steqr, &op::sterf, &op::stedc, &op::stemr, &op::stebz, &op::bdsqr,
    &op::bdsdc, &op::hseqr, &op::stein, &op::gghrd, &op::hgeqz, &op::trsyl, &op::sytrf, &op::hetrf,
    &op::sytrs, &op::hetrs, &op::pstrf, &op::lauum, &op::gecon, &op::pocon, &op::trcon};

// Their indices follow those of `routines`.
inline constexpr auto stages = routines_of<count_routines(stage_operations)>(stage_operations, routine_count);
inline constexpr size_t plannable_count = routine_count + stages.size();

constexpr const Routine& plannable_routine(size_t index) {
  return index < routine_count ? routines[index] : stages[index - routine_count];
}

}  // namespace shunt
