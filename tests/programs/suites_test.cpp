// The tests of NumPy, SciPy, Octave and CalculiX: under Shunt they must fail nothing that they pass without.
#include "tests/programs/suite.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

std::vector<std::string> pytest(std::vector<std::string> words) {
  words.insert(words.begin(), {"/usr/bin/python3", source("tests/programs/fixtures/python_suite.py")});
  return words;
}

// Patterns of files, from the root of Octave's shared ones.
std::vector<std::string> octave_tests(std::vector<std::string> patterns) {
  patterns.insert(patterns.begin(),
                  {"octave-cli", "--norc", "--no-history", source("tests/programs/fixtures/octave_suite.m")});
  return patterns;
}

constexpr char same_bits[] =
    "it computes one thing twice and wants the same bits, which only `static` promises";
constexpr char last_bits[] = "its tolerance is within the rounding errors of a right result";

TEST(Suites, NumpyLinalgInPart) {
  expect_no_new_failure({pytest({"numpy.linalg.tests.test_linalg", "--noconftest", "-m", "not slow", "-k",
                                 "Solve or Inv or SVD or Eigh or QR or Cholesky or keepdims"}),
                         {"dgemm", "zgesv"}});
}

TEST(LongSuites, NumpyLinalg) {
  expect_no_new_failure({pytest({"numpy.linalg", "numpy.matrixlib", "numpy.polynomial"}),
                         {"dgemm", "zgesv"},
                         {{"TestPinv::test_generalized_sq_cases", "<LinalgCase: csingle", 5e-5, last_bits}}});
}

TEST(LongSuites, NumpyProducts) {
  expect_no_new_failure({pytest({"numpy.core.tests.test_multiarray", "numpy.core.tests.test_numeric",
                                 "numpy.core.tests.test_einsum", "-k",
                                 "(dot or matmul or inner or einsum or correlate or convolve) and not huge"}),
                         {"dgemm", "dgemv"},
                         {{"::test_dot_(out_mem_overlap|3args)$", "Arrays are not equal", 1e-6, same_bits}}});
}

TEST(LongSuites, ScipyLinalg) {
  expect_no_new_failure({pytest({"scipy.linalg"}),
                         {"dgemm", "zgetrf"},
                         {{"::TestLU(Single)?::", "assert_array_equal(l_and_u1, l_and_u2)", 1e-4, same_bits},
                          {"VectorNorms::test_stable", "depending on implementation of snrm2", {}, same_bits},
                          {"::test_gels$", "assert_array_equal(lqr, lqr_truth)", 1e-5, same_bits},
                          {"::TestBlockedQR::", "assert_equal(c_default, ", 1e-5, same_bits},
                          // Its elements reach 1e13.
                          {"Power::test_al_mohy_higham_2012_experiment_1",
                           "assert_array_equal(A_rem_power, A_power)", 1, same_bits}}});
}

TEST(LongSuites, ScipySparseLinalg) {
  expect_no_new_failure(
      {pytest({"scipy.sparse.linalg"}),
       {"dgemv", "zgemv"},
       {{"::test_svd_(v0|random_state)", "assert_equal(res1", 1e-13, same_bits},
        {"::test_eigs_for_k_greater", "assert_equal(eigs(", 1e-14, same_bits},
        // It stops at a tolerance of 1e-6.
        {"::TestLSMR::testInitialization", "assert_allclose(x, x_ref)", 1e-5, same_bits},
        {"::test_x0_equals_Mb.bicgstab",
         "ACTUAL: -10",
         {},
         "the solver breaks down for one rounding in fifty, on bare BLIS too"},
        {"::test_maxiter_worsening",
         "assert_(error <= tol*best_error)",
         {},
         "it compares residuals that are all rounding noise, of a singular system without a solution"}}});
}

TEST(LongSuites, OctaveDense) {
  std::vector<std::string> files{"m/linear-algebra/*.m", "etc/tests/liboctave/array/*Matrix.cc-tst",
                                 "etc/tests/fixed/diag-perm.tst", "etc/tests/fixed/leftdiv.tst"};
  for (const std::string name :
       {"chol", "det",   "dot",         "eig",    "givens", "gsvd",     "hess", "inv",
        "kron", "lu",    "matrix_type", "mgorth", "ordqz",  "ordschur", "pinv", "qr",
        "qz",   "rcond", "schur",       "sqrtm",  "svd",    "sylvester"})
    files.push_back("etc/tests/libinterp/corefcn/" + name + ".cc-tst");
  expect_no_new_failure({octave_tests(files),
                         {"dgemm", "dgetrf"},
                         {{"^linsolve.m", "(linsolve (A, b", 1e-12, same_bits},
                          {"^condest.m: .*57968", "(cest,cexp,", 1e-11, same_bits},
                          {"^lscov.m: .*y2 = ", "2 * ", 1e-14, last_bits},
                          // Its elements reach 3e6.
                          {"^lscov.m: test <49040>", "known bug", 1e-4, last_bits},
                          {"^gsvd.cc-tst: test <", "known bug", 1e-13, last_bits, true},
                          {"^gsvd.cc-tst: test <48807>",
                           "Dimensions don't match",
                           {},
                           "the test before it failed, and did not set the matrices",
                           true},
                          // Its product sums terms of 1e29 to a result of 1.
                          {"^eig.cc-tst: .*moler_100", "(isequal (A * V2, A * V2 * D2),", {}, same_bits},
                          {"^svd.cc-tst: .*gejsv", "(S1,S3,6 * eps)", 4e-15, last_bits},
                          {"^subspace.m", ",pi / 2)", 1e-15, last_bits, true},
                          {"^qr.cc-tst: test\n a = single", ",sqrt (eps))", 1e-6, last_bits}}});
}

TEST(LongSuites, OctaveSparse) {
  expect_no_new_failure({octave_tests({"m/sparse/*.m", "etc/tests/liboctave/array/?Sparse.cc-tst",
                                       "etc/tests/fixed/sparse.tst"}),
                         {"dgemv", "zgemv"},
                         // The last bit of an input can turn the phases of their vectors, on the host too.
                         {{"^eigs.m: .*magic", "(Evector,Evector_f)", {}, same_bits}}});
}

// The parameter is a pattern of names.
using LongSuitesCalculix = testing::TestWithParam<const char*>;
INSTANTIATE_TEST_SUITE_P(, LongSuitesCalculix, testing::Values("[ab]*", "[c-h]*", "[!a-h]*"));

TEST_P(LongSuitesCalculix, Examples) {
  expect_no_new_failure({{source("tests/programs/fixtures/calculix_suite.sh"), GetParam()},
                         {"dgemv"},
                         {{"^acou2$",
                           "reference value: -9.999949e-02 value: 9.999949e-02",
                           {},
                           "it prints a factor whose sign is that of an eigenvector from ARPACK"}}});
}

}  // namespace
}  // namespace shunt::test
