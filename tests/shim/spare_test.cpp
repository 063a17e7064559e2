// Compares each routine of spare.so with OpenBLAS's or Netlib's: results, whole arrays and error messages.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <limits>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

using ::testing::ElementsAre;
using Z = std::complex<double>;

std::string spare_path() { return built("lib/shunt/private/spare.so"); }

std::set<std::string> listed_names() {
  std::set<std::string> names;
  for (const std::string& line : lines_of(read_file(source("shim/symbols/blas_auxiliary.txt")))) {
    std::istringstream words(line.substr(0, line.find('#')));
    for (std::string word; words >> word;) names.insert(word);
  }
  for (const char* engines : {"xerbla_", "__xerbla", "cblas_xerbla"}) names.erase(engines);
  return names;
}

// A library in a namespace of the loader. The first one there supplies what later ones leave undefined.
class Library {
 public:
  explicit Library(const std::string& path, const Library* first = nullptr) {
    Lmid_t space = LM_ID_NEWLM;
    if (first != nullptr) dlinfo(first->handle_, RTLD_DI_LMID, &space);
    handle_ = dlmopen(space, path.c_str(), RTLD_NOW);
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  void* find(const std::string& name) const { return dlsym(handle_, name.c_str()); }

  template <class Result = void, class... Args>
  Result call(const std::string& name, Args... args) const {
    if (find(name) == nullptr) throw std::runtime_error("no symbol " + name);
    return reinterpret_cast<Result (*)(Args...)>(find(name))(args...);
  }

  // What `action` prints through this namespace's own libc, as OpenBLAS's xerbla_ does.
  template <class Action>
  std::string printed(Action action) const {
    std::array<char, 256> text{};
    FILE*& out = *static_cast<FILE**>(find("stdout"));
    FILE* const saved = std::exchange(out, call<FILE*>("fmemopen", text.data(), text.size() - 1, "w"));
    action();
    call<int>("fclose", std::exchange(out, saved));
    return text.data();
  }

 private:
  void* handle_;
};

struct Libraries {
  Library netlib{system_library("blas/libblas.so.3")};
  Library spare_on_netlib{spare_path(), &netlib};
  Library openblas{system_library("openblas-serial/libblas.so.3")};
  Library spare_on_openblas{spare_path(), &openblas};
  Library netlib_on_openblas{system_library("blas/libblas.so.3"), &openblas};
};

const Libraries& libraries() {
  static const Libraries loaded;
  return loaded;
}

// Stand-ins for array arguments.
enum Array { A, B, C };

template <class T>
constexpr bool is_complex = !std::is_arithmetic_v<T> && !std::is_enum_v<T>;

// Calls `visit` with every combination of the values.
template <class Visit, class First, class... Rest>
void for_all(Visit visit, const First& first, const Rest&... rest) {
  for (auto value : first) {
    if constexpr (sizeof...(rest) == 0) {
      visit(value);
    } else {
      for_all([&](auto... others) { visit(value, others...); }, rest...);
    }
  }
}

// A flag as Fortran and CBLAS spell it.
using Flag = std::pair<char, int>;
constexpr std::array<Flag, 3> orders{{{'C', 102}, {'r', 101}, {'x', 7}}};
constexpr std::array<Flag, 5> transposes{{{'n', 111}, {'T', 112}, {'c', 113}, {'R', 114}, {'x', 7}}};
constexpr std::array lengths{-1, 0, 1, 2, 7, 37};
constexpr std::array increments{-2, -1, 0, 1, 3};
constexpr std::array sizes{-1, 0, 2, 3};
constexpr std::array leading{0, 2, 5};

// The comparisons in one precision. All numbers are small integers, so every result is exact.
template <class T>
class Comparison {
 public:
  Comparison(const char* prefix, const char* real_prefix, std::set<std::string>& tested)
      : p_(prefix), real_p_(real_prefix), tested_(tested) {}

  void run() {
    reductions();
    two_vectors();
    matrices();
    if constexpr (is_complex<T>) {
      symmetric();
      products();
    }
  }

 private:
  using Real = decltype(std::real(T{}));
  using Arrays = std::array<std::vector<T>, 3>;

  static T number(int real, int imaginary) {
    if constexpr (is_complex<T>) {
      return T(real, imaginary);
    } else {
      return T(real);
    }
  }

  template <bool fortran, class Arg>
  static auto passed(const Arg& arg, Arrays& arrays) {
    if constexpr (std::is_same_v<Arg, Array>) {
      return arrays[arg].data();
    } else if constexpr (std::is_same_v<Arg, Flag>) {
      return std::get<fortran>(std::tuple(arg.second, &arg.first));
    } else {
      return std::get<(fortran || is_complex<Arg>)>(std::tuple(arg, &arg));
    }
  }

  template <bool fortran, class Result, class... Args>
  void compare(const std::string& name, const Args&... args) {
    for (auto& array : inputs_) array[random_() % array.size()] = draw();
    const auto outcome = [&](const Library& library) {
      Arrays arrays = inputs_;
      Z result;
      const std::string error = libraries().openblas.printed([&] {
        if constexpr (std::is_void_v<Result>) {
          library.call(name, passed<fortran>(args, arrays)...);
        } else {
          result = library.call<Result>(name, passed<fortran>(args, arrays)...);
        }
      });
      return std::tuple(error, result, arrays);
    };
    const bool in_openblas = libraries().openblas.find(name) != nullptr;
    const auto expected = outcome(in_openblas ? libraries().openblas : libraries().netlib);
    const auto check = [&](const Library& spare) {
      const auto actual = outcome(spare);
      if (actual == expected || !failed_.insert(name).second) return;
      EXPECT_EQ(actual, expected) << name << testing::PrintToString(std::tuple(args...));
    };
    // Errors are compared under one handler. Valid calls must also suit Netlib's stricter checks.
    const bool valid = std::get<0>(expected).empty();
    if (in_openblas) check(libraries().spare_on_openblas);
    if (valid) check(libraries().spare_on_netlib);
    if (valid) tested_.insert(name);
  }

  template <class Result = void, class... Args>
  void fortran(const std::string& name, const Args&... args) {
    compare<true, Result>(name + "_", args...);
  }

  template <class Result = void, class... Args>
  void cblas(const std::string& name, const Args&... args) {
    compare<false, Result>("cblas_" + name, args...);
  }

  template <class Result = void, class... Args>
  void both(const std::string& name, const Args&... args) {
    fortran<Result>(name, args...);
    cblas<Result>(name, args...);
  }

  // Of OpenBLAS 0.3.21's four sums, only dsum is right on x86.
  void sum(int n, int inc) {
    const std::string name = real_p_ + "sum";
    if (name == "dsum") return both<Real>(name, n, A, inc);
    const T* x = inputs_[A].data();
    T total{0};
    for (int i = 0; i < n * inc && inc > 0; i += inc) total += x[i];
    const Real expected = std::real(total) + std::imag(total);
    EXPECT_EQ(libraries().spare_on_netlib.call<Real>(name + "_", &n, x, &inc), expected) << name;
    EXPECT_EQ(libraries().spare_on_netlib.call<Real>("cblas_" + name, n, x, inc), expected) << name;
    tested_.insert({name + "_", "cblas_" + name});
  }

  void reductions() {
    for_all(
        [&](int n, int inc) {
          sum(n, inc);
          // Given any other increment, OpenBLAS's x86 kernels for these can read before the array.
          const int forward = std::max(1, inc);
          for (const char* name : {"amax", "amin"}) fortran<Real>(real_p_ + name, n, A, forward);
          for (const char* name : {"asumsub", "nrm2sub"}) fortran(real_p_ + name, n, A, inc, C);
          fortran("i" + p_ + "amaxsub", n, A, inc, C);
          fortran<int>("i" + p_ + "amin", n, A, inc);
          for (const char* name : {"amin", "max", "min"}) cblas<size_t>("i" + p_ + name, n, A, inc);
          if constexpr (is_complex<T>) {
            const std::string cabs1 = real_p_.substr(0, 1) + "cabs1";
            both<Real>(cabs1, draw());
            fortran(cabs1 + "sub", draw(), C);
          } else {
            for (const char* name : {"max", "min"}) fortran<Real>(p_ + name, n, A, forward);
            for (const char* name : {"max", "min"}) fortran<int>("i" + p_ + name, n, A, inc);
          }
        },
        lengths, increments);
  }

  void two_vectors() {
    for_all(
        [&](int n, int incx, int incy, T alpha) {
          // With `incy` 0, a `beta` of 2 would soon leave the exact integers.
          for (T beta : {T{0}, T{1}, incy == 0 ? T{-1} : number(2, -1)})
            both(p_ + "axpby", n, alpha, A, incx, beta, C, incy);
          if constexpr (is_complex<T>) {
            // With an increment of 0, what OpenBLAS does depends on the processor.
            if (incx != 0 && incy != 0) fortran(p_ + "axpyc", n, alpha, A, incx, C, incy);
            for (const char* name : {"dotc", "dotu"}) cblas<T>(p_ + name, n, A, incx, B, incy);
            for (const char* name : {"dotcsub", "dotusub"}) fortran(p_ + name, n, A, incx, B, incy, C);
          } else {
            fortran(p_ + "dotsub", n, A, incx, B, incy, C);
          }
          if constexpr (std::is_same_v<T, float>) {
            fortran("dsdotsub", n, A, incx, B, incy, C);
            fortran("sdsdotsub", n, alpha, A, incx, B, incy, C);
          }
        },
        lengths, increments, increments, scalars_);
  }

  void matrices() {
    for_all(
        [&](Flag order, int m, int n, int lda, int ldc, T alpha) {
          for (T beta : scalars_) {
            fortran(p_ + "geadd", m, n, alpha, A, lda, beta, C, ldc);
            cblas(p_ + "geadd", order, m, n, alpha, A, lda, beta, C, ldc);
          }
          for (Flag trans : transposes) {
            both(p_ + "omatcopy", order, trans, m, n, alpha, A, lda, C, ldc);
            // OpenBLAS 0.3.21 sizes its scratch copy by the leading dimensions alone, and would overrun it.
            if (std::max(lda, ldc) < std::max(m, n)) continue;
            if (trans.first == 'R' && alpha == T{1}) continue;  // It would not conjugate.
            both(p_ + "imatcopy", order, trans, m, n, alpha, A, lda, ldc);
          }
        },
        orders, sizes, sizes, leading, leading, scalars_);
  }

  void symmetric() {
    for_all(
        [&](char uplo, int n, int lda, int incx, int incy, T alpha) {
          for (int k : {-1, 0, 1, 4})
            fortran(p_ + "sbmv", uplo, n, k, alpha, A, lda, B, incx, any_scalar(), C, incy);
          if (incx < 0 || incy < 0) return;  // OpenBLAS 0.3.21 would read before the array.
          fortran(p_ + "spr2", uplo, n, alpha, A, incx, B, incy, C);
          fortran(p_ + "syr2", uplo, n, alpha, A, incx, B, incy, C, lda);
        },
        std::array{'U', 'l', 'x'}, std::array{-1, 0, 1, 4}, leading, increments, increments, scalars_);
  }

  void products() {
    for_all(
        [&](Flag order, Flag trans_a, Flag trans_b, int m, int n, int k) {
          const auto any_ld = [&] { return leading[random_() % leading.size()]; };
          for (auto [lda, ldb, ldc] : {std::array{3, 4, 5}, {any_ld(), any_ld(), any_ld()}}) {
            const T alpha = any_scalar();
            const T beta = any_scalar();
            fortran(p_ + "gemm3m", trans_a, trans_b, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
            cblas(p_ + "gemm3m", order, trans_a, trans_b, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
          }
        },
        orders, transposes, transposes, sizes, sizes, sizes);
  }

  T draw() {
    std::uniform_int_distribution<int> small(-9, 9);
    const int real = small(random_);
    return number(real, small(random_));
  }

  T any_scalar() { return scalars_[random_() % scalars_.size()]; }

  std::vector<T> drawn_array() {
    std::vector<T> array(static_cast<size_t>(lengths.back() * increments.back()));
    for (T& element : array) element = draw();
    return array;
  }

  std::string p_;
  std::string real_p_;  // As in scasum.
  std::set<std::string>& tested_;
  std::set<std::string> failed_;  // Each routine's first failure is enough.
  std::array<T, 3> scalars_{T{0}, T{1}, number(-2, 3)};
  std::mt19937 random_{1};
  Arrays inputs_{drawn_array(), drawn_array(), drawn_array()};
};

void compare_lsame() {
  const std::string characters = "azAZnN@`[{1\xe4\xc4";
  for_all(
      [](char a, char b) {
        EXPECT_EQ(libraries().spare_on_netlib.call<int>("lsame_", &a, &b, size_t{1}, size_t{1}),
                  libraries().netlib.call<int>("lsame_", &a, &b, size_t{1}, size_t{1}))
            << a << b;
      },
      characters, characters);
}

void compare_xerbla_array() {
  for (int length : {0, 5, 32, 36}) {
    const auto message = [&](const Library& library) {
      const int argument = 17;
      const std::string text = libraries().openblas.printed([&] {
        library.call("xerbla_array_", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", &length, &argument, size_t{1});
      });
      // OpenBLAS's handler prints past the name's 32 characters, up to a NUL.
      return text.substr(text.find(" to "), 4 + 32) + text.substr(text.rfind("parameter"));
    };
    EXPECT_EQ(message(libraries().spare_on_openblas), message(libraries().netlib_on_openblas));
  }
}

TEST(Spare, EveryListedRoutineMatchesTheRealOne) {
  compare_lsame();
  compare_xerbla_array();
  std::set<std::string> tested{"lsame_", "xerbla_array_"};
  Comparison<float>("s", "s", tested).run();
  Comparison<double>("d", "d", tested).run();
  Comparison<std::complex<float>>("c", "sc", tested).run();
  Comparison<Z>("z", "dz", tested).run();
  EXPECT_THAT(tested, testing::ContainerEq(listed_names()));
}

TEST(Spare, ExportsOnlyTheListAndNeedsOnlyLibc) {
  const Outcome exports = run({.argv = {"nm", "-D", "--defined-only", "-j", spare_path()}});
  const std::vector<std::string> names = lines_of(exports.out);
  EXPECT_THAT(std::set(names.begin(), names.end()), testing::ContainerEq(listed_names())) << exports;

  const Outcome dynamic = run({.argv = {"readelf", "-d", spare_path()}});
  EXPECT_THAT(dynamic.out, testing::HasSubstr("[libc.so.6]")) << dynamic;
  for (const std::string& line : lines_of(dynamic.out)) {
    if (line.find("(NEEDED)") == std::string::npos) continue;
    EXPECT_THAT(line, testing::ContainsRegex("\\[lib[cm]\\.so"));
  }
}

TEST(Spare, AZeroFactorHidesNaN) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  std::array x{1.0, 2.0};
  std::array y{nan, nan};
  const std::array unread{nan, nan};
  libraries().spare_on_netlib.call("cblas_daxpby", 2, 3.0, x.data(), 1, 0.0, y.data(), 1);
  EXPECT_THAT(y, ElementsAre(3, 6));
  libraries().spare_on_netlib.call("cblas_dgeadd", 102, 2, 1, 0.0, unread.data(), 2, 2.0, y.data(), 2);
  EXPECT_THAT(y, ElementsAre(6, 12));
}

// The rest are the cases that OpenBLAS 0.3.21 gets wrong.

TEST(Spare, ImatcopyConjugatesAWideMatrix) {
  const Z alpha = 1;
  std::array a{Z(1, 2), Z(3, 4), Z(5, 6)};
  libraries().spare_on_netlib.call("cblas_zimatcopy", 102, 114, 1, 3, &alpha, a.data(), 1, 1);
  EXPECT_THAT(a, ElementsAre(Z(1, -2), Z(3, -4), Z(5, -6)));
}

TEST(Spare, AxpycConjugatesWithBothIncrementsZero) {
  const int n = 2;
  const int inc = 0;
  const Z alpha = 1;
  const Z x(1, 2);
  Z y = 0;
  libraries().spare_on_netlib.call("zaxpyc_", &n, &alpha, &x, &inc, &y, &inc);
  EXPECT_EQ(y, Z(2, -4));
}

TEST(Spare, RankTwoUpdatesTakeNegativeIncrements) {
  const int n = 2;
  const int inc = -1;
  const Z alpha = 1;
  const std::array<Z, 2> x{Z(0, 2), 1};
  const std::array<Z, 2> y{5, 3};
  std::array<Z, 3> packed{};
  libraries().spare_on_netlib.call("zspr2_", "U", &n, &alpha, x.data(), &inc, y.data(), &inc, packed.data());
  EXPECT_THAT(packed, ElementsAre(Z(6), Z(5, 6), Z(0, 20)));
  std::array<Z, 4> full{};
  libraries().spare_on_netlib.call("zsyr2_", "L", &n, &alpha, x.data(), &inc, y.data(), &inc, full.data(),
                                   &n);
  EXPECT_THAT(full, ElementsAre(Z(6), Z(5, 6), Z(0), Z(0, 20)));
}

}  // namespace
}  // namespace shunt::test
