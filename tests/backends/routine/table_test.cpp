// The routine table against Netlib's libraries and plain loops.
#include <dlfcn.h>

#include <cfenv>
#include <limits>
#include <set>

#include "backends/routine/check.hpp"
#include "backends/routine/fortran_call.hpp"
#include "tests/backends/oracle/formulas.hpp"
#include "tests/backends/oracle/problem.hpp"
#include "tests/support/files.hpp"
#include "tests/support/under_shunt.hpp"

namespace shunt::test {
namespace {

constexpr auto checkers = []<size_t... R>(std::index_sequence<R...>) {
  return std::array{&first_bad_argument<R>...};
}
(std::make_index_sequence<routine_count>{});

class RoutineTable : public testing::Test {
 protected:
  void SetUp() override {
    void* handler = dlopen(fixture("libnoting_xerbla.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
    ASSERT_NE(handler, nullptr) << dlerror();
    refused_ = static_cast<int*>(dlsym(handler, "refused_argument"));
    ASSERT_NE(dlopen(reference_host().blas.c_str(), RTLD_NOW), nullptr) << dlerror();
    netlib_ = dlopen(reference_host().lapack.c_str(), RTLD_NOW);
    ASSERT_NE(netlib_, nullptr) << dlerror();
  }

  void* netlib(const Routine& routine) const {
    return dlsym(netlib_, (std::string(routine.name) + "_").c_str());
  }

  // Runs it on scratch memory, and returns the position that Netlib refused, or 0.
  int netlib_verdict(Call call) const {
    constexpr size_t array_bytes = 4096;
    std::vector<char> memory(10 * array_bytes);
    char* next = memory.data();
    for (const Arg arg : call.operation().args) {
      if (is_scalar(arg)) scalar_field(call, arg) = memory.data();
      if (arg >= Arg::a) array_field(call, arg) = next += array_bytes;
    }
    if (call.operation().args.has(Arg::pivots)) std::fill_n(static_cast<int32_t*>(call.lapack->pivots), 8, 1);
    *refused_ = 0;
    call_fortran(netlib(*call.routine), call);
    return *refused_;
  }

  // Moves each argument in turn across its limit.
  void compare_checks(const Call& valid) const {
    const auto compare = [&](const Call& call, size_t changed) {
      EXPECT_EQ(checkers[call.routine->index](call), netlib_verdict(call))
          << call.routine->name << " with argument " << changed + 1 << " changed";
    };
    const Signature& args = valid.operation().args;
    for (size_t i = 0; i < args.size() && !HasFailure(); ++i) {
      LapackArguments lapack{.work{.size = 200}, .rwork{.size = 200}, .iwork{.size = 200}};
      Call call = valid;
      call.lapack = &lapack;
      if (is_flag(args[i])) {
        for (const char letter : std::string_view("NTCLRUVX")) {
          flag_field(call, args[i]) = letter;
          compare(call, i);
        }
      } else if (is_integer(args[i])) {
        const bool is_workspace = args[i] >= Arg::lwork;
        for (int64_t value = is_workspace ? 0 : -1; value < (is_workspace ? 90 : 9); ++value) {
          integer_field(call, args[i]) = value;
          compare(call, i);
        }
      }
    }
  }

 private:
  void* netlib_ = nullptr;
  int* refused_ = nullptr;
};

TEST_F(RoutineTable, NamesEachNetlibRoutineOnce) {
  std::set<std::string_view> names;
  size_t blas_routines = 0;
  for (const Routine& routine : routines) {
    EXPECT_TRUE(names.insert(routine.name).second) << routine.name;
    EXPECT_NE(netlib(routine), nullptr) << routine.name;
    EXPECT_EQ(find_routine(routine.name), &routines[routine.index]);
    EXPECT_EQ(find_routine(*routine.operation, routine.precision), &routine);
    blas_routines += routine.operation->level != Level::lapack ? 1 : 0;
  }
  EXPECT_EQ(blas_routines, 50 + 66 + 30);
  EXPECT_EQ(find_routine("dgemm_"), nullptr);
}

TEST_F(RoutineTable, RefusesTheArgumentThatNetlibRefuses) {
  for (const Routine& routine : routines) {
    if (routine.operation->level == Level::blas1) continue;
    for (const Call& flags : flag_combinations(routine)) {
      for (const Shape size : {Shape{3, 5, 2}, Shape{4, 2, 3}, Shape{1, 1, 1}, Shape{0, 0, 0}}) {
        Call call = sized(flags, size.m, size.n, size.k);
        call.a.ld = call.b.ld = call.c.ld = 6;
        compare_checks(call);
      }
    }
  }
}

TEST_F(RoutineTable, TurnsRowMajorCallsIntoColumnMajorOnes) {
  for (const Routine& routine : routines) {
    if (routine.operation->from_row_major == nullptr) continue;
    for (const Call& flags : flag_combinations(routine)) {
      for (Arrangement how : {arrangements[1], arrangements[2]}) {
        how.row_major = true;
        bool conjugated = false;
        EXPECT_TRUE(Problem(sized(flags, 7, 4, 3), how).check([&](Call call) {
          routine.operation->from_row_major(call);
          EXPECT_EQ(checkers[routine.index](call), 0) << routine.name;
          conjugated = call.conjugated;
          if (!conjugated) call_fortran(netlib(routine), call);
          return !conjugated;
        }));
        const bool level2_conjugates = flags.trans_a == 'C' || (flags.trans_a == 0 && !flags.is(op::ger));
        const bool conjugates =
            routine.operation->level == Level::blas2 ? level2_conjugates : flags.is(op::her2k);
        EXPECT_EQ(conjugated, is_complex(routine.precision) && conjugates) << routine.name;
      }
    }
  }
}

TEST(Operations, CountFlopsAndBytes) {
  const Call gemm{.routine = find_routine("zgemm"), .trans_a = 'T', .trans_b = 'N', .m = 2, .n = 3, .k = 5};
  EXPECT_EQ(flops_of(gemm), 8 * 2 * 3 * 5);
  EXPECT_EQ(bytes_of(gemm), 16 * (10 + 15 + 6));
  EXPECT_EQ(packed_flags(gemm), 'T' + ('N' << 8));
  const Call huge{.routine = find_routine("sgemm"), .m = INT32_MAX, .n = INT32_MAX, .k = INT32_MAX};
  EXPECT_NEAR(flops_of(huge) / 0x1p94, 1, 1e-6);
  const Call syrk{.routine = find_routine("dsyrk"), .uplo = 'L', .trans_a = 'N', .n = 4, .k = 7};
  EXPECT_EQ(shape_of(syrk), (Shape{4, 0, 7}));
  EXPECT_EQ(flops_of(syrk), 2 * 10 * 7);
}

TEST(OrdinaryCalls, HaveAnAlphaOtherThanZero) {
  const auto ordinary = [](const char* name, auto real, auto imaginary) {
    const std::array alpha{real, imaginary};
    return is_ordinary({.routine = find_routine(name), .alpha = alpha.data()});
  };
  EXPECT_FALSE(ordinary("dgemm", -0.0, 1.0));
  EXPECT_FALSE(ordinary("sgemm", 0.0F, 1.0F));
  EXPECT_FALSE(ordinary("cgemm", -0.0F, -0.0F));
  EXPECT_FALSE(ordinary("zherk", 0.0, 1.0));
  EXPECT_TRUE(ordinary("cgemm", 0.0F, 1.0F));
  EXPECT_TRUE(ordinary("zgemm", 0.0, 1e-320));
  std::feclearexcept(FE_ALL_EXCEPT);
  EXPECT_TRUE(ordinary("dgemm", std::numeric_limits<double>::signaling_NaN(), 0.0));
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

TEST(OrdinaryCalls, HaveSeparateVectorsAndPlainIncrements) {
  std::array<double, 32> data{1};
  const auto ordinary = [&](const char* name, int64_t incx, size_t y_offset, int64_t incy) {
    return is_ordinary({.routine = find_routine(name),
                        .n = 4,
                        .alpha = data.data(),
                        .b = {data.data(), incx},
                        .c = {&data[y_offset], incy}});
  };
  EXPECT_TRUE(ordinary("daxpy", 1, 4, 1));
  EXPECT_FALSE(ordinary("daxpy", 1, 3, 1));
  EXPECT_TRUE(ordinary("daxpy", -2, 7, -1));
  EXPECT_FALSE(ordinary("daxpy", -2, 6, -1));
  EXPECT_TRUE(ordinary("ddot", 1, 0, 1));
  EXPECT_FALSE(ordinary("ddot", 0, 8, 1));
  EXPECT_FALSE(ordinary("dnrm2", -1, 0, 0));
}

}  // namespace
}  // namespace shunt::test
