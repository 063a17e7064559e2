// The native kernels at the limits of numbers, memory and the stack.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cfenv>
#include <optional>
#include <thread>

#include "backends/native/scratch.hpp"
#include "backends/routine/check.hpp"
#include "tests/backends/native/each_unit.hpp"
#include "tests/backends/native/lapack_call.hpp"

namespace shunt::test {
namespace {

// While it lasts, no memory can be mapped, and the blocks that earlier calls left are all taken.
class Famine {
 public:
  Famine() {
    getrlimit(RLIMIT_DATA, &plenty_);
    const rlimit none{1, plenty_.rlim_max};
    setrlimit(RLIMIT_DATA, &none);
    for (auto& scratch : held_) scratch.emplace(native::Scratch::most_bytes);
  }
  Famine(const Famine&) = delete;
  ~Famine() { setrlimit(RLIMIT_DATA, &plenty_); }

  bool bites() const { return held_.back()->size<char>() == native::Scratch::least_bytes; }

 private:
  rlimit plenty_{};
  std::vector<std::optional<native::Scratch>> held_{32};
};

class NativeLimits : public EachUnit {
 protected:
  Plan alone(Call call) {
    call.x().ld = call.y().ld = 1;
    return plans_for(*backend, call, {1}).at(0);
  }

  static std::string filled(int64_t count, Number value) {
    std::string array(count * element_bytes(precision()), 0);
    for (int64_t i = 0; i < count; ++i) store_number(array.data(), i, precision(), value);
    return array;
  }

  double norm_of(std::string x) {
    char result[8];
    const Call call{.routine = find_routine(op::nrm2, precision()),
                    .n = std::ssize(x) / element_bytes(precision()),
                    .b = {x.data(), 1},
                    .result = result};
    EXPECT_TRUE(run_plan(alone(call), call));
    return load_number(result, 0, real_precision(precision())).real();
  }
};
INSTANTIATE_EACH_UNIT(NativeLimits);

TEST_P(NativeLimits, NormsNeitherOverflowNorUnderflow) {
  const bool single = is_single(precision());
  for (int exponent = single ? -149 : -1074; exponent < (single ? 122 : 1018); exponent += single ? 3 : 17) {
    const double unit = std::ldexp(1.0, exponent);
    const std::string x = filled(49, unit);
    std::feclearexcept(FE_ALL_EXCEPT);
    const double norm = norm_of(x);
    EXPECT_EQ(std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID), 0) << exponent;
    EXPECT_EQ(norm, 7 * unit) << exponent;
  }
}

TEST_P(NativeLimits, NormsOfZerosInfinitiesAndNans) {
  EXPECT_EQ(norm_of(filled(37, 0)), 0);
  EXPECT_EQ(norm_of(filled(20, 1) + filled(1, -INFINITY) + filled(20, 1)), INFINITY);
  EXPECT_TRUE(std::isnan(norm_of(filled(20, INFINITY) + filled(1, NAN))));
}

TEST_P(NativeLimits, ALongNormKeepsItsDigits) {
  EXPECT_NEAR(norm_of(filled(1000 * 1000, 0.1F)), 1000 * double{0.1F}, 100 * 0x1p-20);
}

// Spare lanes that held zeros would make a NaN of it, and raise the flag.
TEST_P(NativeLimits, AnInfinityRaisesNoInvalidFlag) {
  if (is_complex(precision())) GTEST_SKIP() << "a complex product with an infinity is NaN by its formula";
  for (const Call& flags :
       calls_of({&op::dot, &op::axpy, &op::gemv, &op::ger, &op::symv, &op::trmv, &op::gemm, &op::trmm})) {
    for (int64_t m = 1; m <= 35; ++m) {
      Call call = sized(flags, m, m % 7 + 1, 37 - m);
      const bool vectors = call.operation().level != Level::blas3;
      std::string a = filled(40 * 40, 1), b = filled(40 * 40, INFINITY), c = filled(40 * 40, 1);
      char result[8];
      call.alpha = call.beta = one_of(precision());
      call.a = {a.data(), 40};
      call.b = {b.data(), vectors ? 1 : 40};
      call.c = {c.data(), vectors ? 1 : 40};
      call.result = result;
      const Plan plan = alone(call);
      std::feclearexcept(FE_ALL_EXCEPT);
      EXPECT_TRUE(run_plan(plan, call));
      EXPECT_EQ(std::fetestexcept(FE_INVALID), 0) << call.routine->name << ' ' << m;
    }
  }
}

TEST_P(NativeLimits, ColumnsMayBeMoreThanTwoToThe31ElementsApart) {
  constexpr int64_t ld = int64_t{1} << 29, order = 9;
  const size_t bytes = ld * order * element_bytes(precision());
  auto* far =
      static_cast<char*>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  ASSERT_NE(far, MAP_FAILED);
  const int64_t size = element_bytes(precision());
  for (int64_t j = 0; j < order; ++j)
    ASSERT_EQ(mprotect(far + j * ld * size, order * size, PROT_READ | PROT_WRITE), 0);
  for (const Call& flags : calls_of({&op::gemv, &op::symv, &op::trsv, &op::gemm, &op::syrk, &op::trsm})) {
    const Call shape = sized(flags, order, order, order);
    EXPECT_TRUE(Problem(shape, {}).check([&](Call call) {
      for (int64_t j = 0; j < order; ++j)
        std::memcpy(far + j * ld * size, static_cast<char*>(call.a.data) + j * order * size, order * size);
      call.a = {far, ld};
      EXPECT_TRUE(run_plan(alone(shape), call));
      return true;
    }));
  }
  munmap(far, bytes);
}

TEST_P(NativeLimits, LapackFitsAStackOf128Kilobytes) {
  std::function<void()> work = [this] {
    const Dense a = definite_matrix(precision(), 260), b = random_matrix(precision(), 260, 9);
    for (const Call& call : calls_of({&op::posv, &op::gesv, &op::trtri, &op::geqrf}))
      EXPECT_EQ(run_lapack(alone(sized(call, 260, 260, 9)), call, a, b).info, 0);
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
  ASSERT_EQ(pthread_attr_setguardsize(&attributes, 1 << 20), 0);
  const auto main = [](void* closure) -> void* {
    return (*static_cast<decltype(&work)>(closure))(), nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, main, &work), 0);
  pthread_join(thread, nullptr);
}

TEST_P(NativeLimits, Level3NeedsNoMemory) {
  if (!Famine().bites()) GTEST_SKIP() << "this system ignores RLIMIT_DATA";
  for (const Call& flags : calls_of({&op::gemm, &op::syrk, &op::trsm})) {
    if (flags.diag == 'U' || flags.uplo == 'U') continue;
    const Call shape = sized(flags, 150, 128, 170);
    const Plan plan = alone(shape);
    EXPECT_TRUE(Problem(shape, {}).check([&](const Call& call) {
      const Famine famine;
      EXPECT_TRUE(run_plan(plan, call));
      return true;
    }));
  }
}

TEST_P(NativeLimits, WithoutMemoryALongStridedVectorIsLeftUnchanged) {
  if (!Famine().bites()) GTEST_SKIP() << "this system ignores RLIMIT_DATA";
  const Call shape = sized(calls_of({&op::spmv}).front(), 2600, 0, 0);
  const Plan plan = alone(shape);
  EXPECT_TRUE(Problem(shape, {.incx = 2, .incy = -1}).check([&](const Call& call) {
    const Famine famine;
    EXPECT_FALSE(run_plan(plan, call));
    return false;
  }));
}

TEST_P(NativeLimits, WithoutMemoryATiledFactorisationIsLeftUnchanged) {
  if (!Famine().bites()) GTEST_SKIP() << "this system ignores RLIMIT_DATA";
  const Dense a = definite_matrix(precision(), 260), b = random_matrix(precision(), 260, 1);
  for (const Call& call : calls_of({&op::posv, &op::gesv, &op::geqrf})) {
    const Plan inner = alone(sized(call, 260, 260, 1));
    Plan starved = inner;
    starved.inner = &inner;
    starved.run = [](const Plan& plan, const Call& given, Memo& memo) noexcept {
      const Famine famine;
      return plan.inner->run(*plan.inner, given, memo);
    };
    const LapackOutcome outcome = run_lapack(starved, call, a, b);
    EXPECT_FALSE(outcome.done);
    EXPECT_EQ((outcome.a + Number(-1) * (call.uplo != 0 ? triangle_of(a, call.uplo) : a)).norm(), 0);
    EXPECT_EQ((outcome.b + Number(-1) * b).norm(), 0);
  }
}

TEST_P(NativeLimits, ThreadedPlansRepeatTheirBits) {
  const Dense a = definite_matrix(precision(), 230);
  for (const Call& call : calls_of({&op::potrf, &op::getrf, &op::geqrf})) {
    const Plan plan = plans_for(*backend, sized(call, 230, 230, 0), {4}).at(1);
    ASSERT_EQ(plan.threads, 4);
    const Dense first = run_lapack(plan, call, a).a;
    for (int i = 0; i < 3; ++i) EXPECT_EQ((run_lapack(plan, call, a).a + Number(-1) * first).norm(), 0);
  }
}

TEST(NativeScratch, GivesBackACrowdsPagesButForThoseInUse) {
  using native::Scratch;
  Scratch held(Scratch::most_bytes);
  *held.data<char>() = 1;
  std::vector<char*> left;
  {
    std::vector<std::optional<Scratch>> crowd(4);
    for (auto& scratch : crowd) *left.emplace_back(scratch.emplace(Scratch::most_bytes).data<char>()) = 1;
  }
  Scratch::shed(1000);
  EXPECT_EQ(*left.front(), 1);
  Scratch::shed(2);
  EXPECT_EQ(*held.data<char>(), 1);
  for (char* page : left) {
    unsigned char is_resident = 1;
    ASSERT_EQ(mincore(page, 1, &is_resident), 0);
    EXPECT_EQ(is_resident & 1, 0);
  }
}

}  // namespace
}  // namespace shunt::test
