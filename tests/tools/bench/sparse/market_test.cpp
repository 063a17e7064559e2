// Matrix Market files in every form, as people save them, and with mistakes.
#include "tools/bench/sparse/market.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/files.hpp"
#include "tools/command/failure.hpp"

namespace shunt::test {
namespace {

using namespace std::complex_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Dense = std::vector<std::vector<std::complex<double>>>;

class MatrixMarket : public testing::Test {
 protected:
  tools::SparseMatrix read(const std::string& text) const {
    write_file(path, text);
    return tools::read_matrix_market(path);
  }

  Dense dense(const std::string& text) const {
    const tools::SparseMatrix matrix = read(text);
    Dense rows(matrix.rows, Dense::value_type(matrix.columns));
    for (int row = 0; row < matrix.rows; ++row) {
      for (int entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
        const double* value = &matrix.values.at(entry * matrix.parts());
        rows[row].at(matrix.indices[entry]) = {value[0], matrix.parts() == 2 ? value[1] : 0};
      }
    }
    return rows;
  }

  void expect_refusal(const std::string& text, const std::string& line_and_cause) const {
    EXPECT_THAT([&] { read(text); }, ThrowsMessage<tools::Failure>(HasSubstr(path + ":" + line_and_cause)))
        << text;
  }

  static std::string banner(const std::string& form) { return "%%MatrixMarket matrix " + form + "\n"; }

  const std::string general = banner("coordinate real general");
  TempDir folder;
  const std::string path = folder / "a {0} %s.mtx";
};

TEST_F(MatrixMarket, SortsCoordinatesAddsRepeatsAndKeepsZeros) {
  const tools::SparseMatrix matrix = read(general + "3 4 5\n3 4 1\n1 3 2\n3 1 0\n1 2 -4\n1 3 0.5\n");
  EXPECT_EQ(matrix.precision, Precision::d);
  EXPECT_EQ(matrix.columns, 4);
  EXPECT_THAT(matrix.starts, ElementsAre(0, 2, 2, 4));
  EXPECT_THAT(matrix.indices, ElementsAre(1, 2, 0, 3));
  EXPECT_THAT(matrix.values, ElementsAre(-4, 2.5, 0, 1));
}

TEST_F(MatrixMarket, MirrorsEitherTriangleOrAMixture) {
  for (const std::string entries : {"2 1 5\n3 2 7\n", "1 2 5\n2 3 7\n", "2 1 5\n2 3 7\n"}) {
    EXPECT_EQ(dense(banner("coordinate integer symmetric") + "3 3 3\n1 1 9\n" + entries),
              (Dense{{9, 5, 0}, {5, 0, 7}, {0, 7, 0}}));
  }
  for (const std::string entry : {"2 1 3", "1 2 -3"})
    EXPECT_EQ(dense(banner("coordinate real skew-symmetric") + "2 2 1\n" + entry), (Dense{{0, -3}, {3, 0}}));
  for (const std::string entry : {"2 1 3 4", "1 2 3 -4"}) {
    EXPECT_EQ(dense(banner("coordinate complex hermitian") + "2 2 2\n1 1 2 0\n" + entry),
              (Dense{{2, 3. - 4i}, {3. + 4i, 0}}));
  }
  EXPECT_EQ(dense(banner("coordinate complex symmetric") + "2 2 1\n2 1 3 4"),
            (Dense{{0, 3. + 4i}, {3. + 4i, 0}}));
}

TEST_F(MatrixMarket, ReadsArraysByColumnsWithoutTheirZeros) {
  const std::string array = banner("array real general") + "2 3\n1\n2\n0\n4\n5\n6\n";
  EXPECT_EQ(dense(array), (Dense{{1, 0, 5}, {2, 4, 6}}));
  EXPECT_EQ(read(array).entries(), 5);
  EXPECT_EQ(dense(banner("array integer symmetric") + "3 3\n1\n2\n3\n4\n5\n6\n"),
            (Dense{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}));
  EXPECT_EQ(dense(banner("array real skew-symmetric") + "3 3\n1\n2\n3\n"),
            (Dense{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
  EXPECT_EQ(dense(banner("array complex hermitian") + "2 2\n1 0\n0 3\n4 0\n"), (Dense{{1, -3i}, {3i, 4}}));
}

TEST_F(MatrixMarket, GivesAPatternVariedValuesThatKeepItsSymmetry) {
  const Dense matrix = dense(banner("coordinate pattern symmetric") + "2 2 2\n1 1\n2 1\n");
  EXPECT_EQ(matrix[0][1], matrix[1][0]);
  EXPECT_NE(matrix[0][0], matrix[1][0]);
  EXPECT_GE(std::min(matrix[0][0].real(), matrix[1][0].real()), 0.5);
  EXPECT_EQ(matrix[1][1], 0.0);
}

TEST_F(MatrixMarket, ReadsFilesAsPeopleSaveThem) {
  for (const std::string& text : std::vector<std::string>{
           "%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 1 1500\r\n2 1 -0.25\r\n",
           "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 1500\r2 1 -0.25\r",
           "\xef\xbb\xbf" + general + "2 2 2\n1 1 1500\n2 1 -.25",
           "\n% a title\n" + general +
               "%\n\n  % more\n2 2 2 % sizes\n\n1 1 1500%first\n% between\n2 1 -0.25\n \n%",
           "%matrixmarket\tMATRIX Coordinate  DOUBLE General \n\t2\t2\t2\t\n  1   1\t1500.\n2 1 -0.25 \n",
           general + "+2 +2 +2\n+1 01 +1.5D+03\n2 1 -2.5d-1\n",
           general + "2 2 2\n1.000e+00 1.0 0.15E4\n2.000e+00 1.0 -25e-2\n"}) {
    EXPECT_EQ(dense(text), (Dense{{1500, 0}, {-0.25, 0}})) << text;
  }
  EXPECT_EQ(dense(general + "1 2 2\n1 1 0.5-100\n1 2 1e-999\n"), (Dense{{0.5e-100, 0}}));
}

TEST_F(MatrixMarket, CountsLinesAcrossTheBlocksThatItReads) {
  for (size_t shift = 0; shift < 3; ++shift) {
    std::string text = general + std::string(shift, ' ');
    for (int i = 0; i < 50'000; ++i) text += "%\r\n";
    expect_refusal(text + "1 1 1\r\n1 1 x", "50003: \"x\" is not a number");
  }
}

TEST_F(MatrixMarket, NamesABadBannerOrBadSizes) {
  expect_refusal("", "1: expected a banner");
  expect_refusal("% a title\n2 2 1\n1 1 1\n", "2: expected a banner");
  expect_refusal(banner("coordinate real") + "1 1 0\n", "1: expected a banner");
  expect_refusal("%%MatrixMarket vector coordinate real general\n", "1: the banner's object is \"vector\"");
  expect_refusal(banner("coordinate real lower"),
                 "1: the banner's symmetry is \"lower\", and must be one of");
  expect_refusal(banner("array pattern general"), "1: an array cannot be a pattern");
  expect_refusal(general + "%\n2 2\n", "3: expected the sizes, as \"rows columns entries\"");
  expect_refusal(general + "2 -2 1\n", "2: the number of columns \"-2\" is negative");
  expect_refusal(banner("array real symmetric") + "2 3\n", "2: a matrix with a symmetry must be square");
}

TEST_F(MatrixMarket, NamesTheLineOfABadEntry) {
  const std::string start = general + "% comment\r\n\r2 3 2\n1 1 1\n";
  expect_refusal(start + "3 1 1\n", "6: the row \"3\" is outside 1 to 2");
  expect_refusal(start + "1 0 1\n", "6: the column \"0\" is outside 1 to 3: Matrix Market counts from 1");
  expect_refusal(start + "1.5 1 1\n", "6: the row \"1.5\" is not a whole number");
  expect_refusal(start + "1 1 1,5\n", "6: \"1,5\" is not a number: put blanks between numbers, and a point");
  expect_refusal(start + "1 1 \u22125\n",
                 "6: \"\u22125\" is not a number (the line has a character outside ASCII)");
  expect_refusal(start + "1,1,5\n", "6: \"1,1,5\" is not a number");
  for (const std::string word : {"1e", "+-1", "2-3", "0x10", "\"1\"", "."})
    expect_refusal((start + "1 1 ").append(word), "6: " + tools::in_quotes(word) + " is not a number");
  for (const std::string word : {"NaN", "-inf", "1e999"})
    expect_refusal((start + "1 1 ").append(word), "6: " + tools::in_quotes(word) + " is not a finite number");
  expect_refusal(start + "1 1\n",
                 "6: expected \"row column value\", as the banner says, and found 2 numbers");
  expect_refusal(start + "1 1 2 3\n", "6: expected \"row column value\", as the banner says, and found 4");
  expect_refusal(general + "1 1 2\n1 1 1e308\n1 1 1e308\n", "4: repeated entries add up to more");
  expect_refusal(start, "5: the file ends after 1 of its 2 entries");
  expect_refusal(start + "2 2 2\n\n2 3 4\n", "8: the file has more than the 2 entries");
  expect_refusal(banner("array real general") + "2 2\n1 2\n3 4\n", "3: expected \"value\"");
}

TEST_F(MatrixMarket, RefusesWhatContradictsTheSymmetry) {
  expect_refusal(banner("coordinate real skew-symmetric") + "2 2 1\n2 2 1\n",
                 "3: a skew-symmetric matrix has only");
  const std::string start = banner("coordinate pattern symmetric") + "3 3 3\n2 1\n1 3\n";
  expect_refusal(start + "1 2\n", "5: (1, 2) and (2, 1) are both given");
  expect_refusal(start + "3 1\n", "5: (3, 1) and (1, 3) are both given");
}

TEST_F(MatrixMarket, RefusesWhatIsPastItsLimits) {
  expect_refusal(general + "100000001 1 1\n",
                 "2: the number of rows \"100000001\" is above the limit of 100000000");
  expect_refusal(general + "1 1 99999999999999999999999\n", "2: the number of entries \"9999");
  expect_refusal(banner("array real general") + "100000 100000\n", "2: an array of 100000 x 100000 is above");
  expect_refusal(general + "100000000 100000000 500000000\n1 1 1\n",
                 "3: the file ends after 1 of its 500000000");
  expect_refusal(std::string("\xff\xfe%\0%\0", 6), " the file is binary or UTF-16");
  std::filesystem::resize_file(path, 5LL << 30);
  EXPECT_THAT([&] { tools::read_matrix_market(path); },
              ThrowsMessage<tools::Failure>(HasSubstr("limit of 4096 MiB")));
}

}  // namespace
}  // namespace shunt::test
