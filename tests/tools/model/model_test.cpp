// Training, on a made-up machine, and the steps of `shunt model`.
#include <cmath>

#include "tests/tools/command/shunt_command.hpp"
#include "tools/model/training.hpp"

namespace shunt::test {
namespace {

using namespace tools;
using testing::ContainsRegex;

// The roofline takes both plans for equal. In truth BLIS wins for single precision alone, and BLIS's times
// for complex numbers are anyone's guess.
std::vector<Measurement> made_up(int count, int seed) {
  std::vector<Measurement> all;
  for (Draw draw(seed); count-- > 0;) {
    const Case drawn = random_case(draw, 2);
    const Precision precision = drawn.shape.precision();
    const double blis_ns =
        100 * (is_single(precision) ? 0.5 : 2) * draw.factor(is_complex(precision) ? 0.25 : 0.01);
    all.push_back({this_processor(), {}, drawn, {{"native/whole", 100, 100}, {"blis/whole", 100, blis_ns}}});
  }
  return all;
}

TEST(Training, FindsWhatTheRooflineMissesAndKnowsWhereItIsUnsure) {
  const std::vector<Measurement> seen = made_up(1500, 1), unseen = made_up(200, 2);
  const Model model{
      std::make_shared<Perceptron>(train_afresh(specimens_of(seen), 30)), experience_of(seen), {}};
  const Predictor predictor = predictor_of(*model.network);
  EXPECT_GT(mark(by_roofline, specimens_of(unseen)).regret, 0.1);
  EXPECT_LT(mark(predictor, specimens_of(unseen)).regret, 0.01);
  std::array<double, 2> doubts{}, counts{};
  for (const Measurement& each : unseen) {
    const Correction correction = Forecast(model, ShapeClass(each.of.call()), {}).of("blis/whole");
    EXPECT_NEAR(correction.log_ratio, predictor(specimens_of({&each, 1})[0])[1], 1e-4)
        << "a program predicts as training does";
    doubts[is_complex(each.of.shape.precision()) ? 1 : 0] += correction.doubt;
    ++counts[is_complex(each.of.shape.precision()) ? 1 : 0];
  }
  EXPECT_GT(doubts[1] / counts[1], 1.5 * doubts[0] / counts[0]);
}

TEST(Training, AdaptsTheDefaultModelToAMachineThatItDoesNotFit) {
  const std::vector<Specimen> unseen = specimens_of(made_up(200, 2));
  const Model model = default_model();
  EXPECT_GT(mark(predictor_of(*model.network), unseen).regret, 0.1);
  EXPECT_LT(mark(predictor_of(adapt(*model.network, specimens_of(made_up(1500, 1)), 25)), unseen).regret,
            0.03);
}

using ModelCommand = ShuntCommand;

TEST_F(ModelCommand, TrainsTheSameModelOnTheSameTimesHoweverTheyAreSaved) {
  const Outcome times = shunt({"model", "measure", "--seconds", "3"});
  ASSERT_EQ(times.status, 0) << times;
  write_file(folder / "times.txt", times.out);
  std::string typed = "\xef\xbb\xbf# times\r\n\r\n";
  for (const std::string& line : lines_of(times.out)) typed += " " + line + " \r\n";
  std::ranges::transform(typed, typed.begin(), [](char c) { return c >= 'a' && c <= 'z' ? c - 32 : c; });
  write_file(folder / "typed.txt", typed);
  const Outcome trained = shunt({"model", "train", "--epochs", "3", "times.txt"});
  EXPECT_EQ(Model().unpack(trained.out), Condition::whole) << trained.err;
  EXPECT_TRUE(shunt({"model", "train", "--epochs", "3", "typed.txt"}).out == trained.out);

  const Outcome lost =
      run({.argv = {"sh", "-c", "\"$0\" model train --epochs 1 times.txt >/dev/full", program},
           .directory = folder.path()});
  EXPECT_EQ(lost.status, 1);
  EXPECT_THAT(lost.err, HasSubstr("No space left"));
  const Outcome compared =
      shunt({"model", "compare", "--epochs", "3", "times.txt"}, {{"OMP_NUM_THREADS", "1"}});
  for (const std::string family : {"roofline", "linear model", "depth 6", "network"})
    EXPECT_THAT(compared.out, ContainsRegex(family + " +\\+[0-9.]+% +[0-9]+%")) << compared;
}

TEST_F(ModelCommand, NamesTheLineOfABadFile) {
  const std::string start = "measurements 1\nmachine x avx2 1 1 1 2 openblas 2\n";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"dgemm NN 4 4 4\n", "1: this is not a file of measurements"},
           {"measurements 2\n", "1: its format is 2"},
           {"measurements 1\ndgemm NN 4 4 4 0 1 1 host 1 1\n", "2: a \"machine\" line"},
           {start + "dgemm NN 4 4 4 0 1 1 host 1 nan\n", "3: a plan's time is \"nan\""},
           {start + "dgemm NN 4 4 4 0 1 1 host 1\n", "3: the line ends"},
           {start + "dgesdd S 4 4 0 0 1 1 host 1 1\n", "3: dgesdd has no model"},
           {start, "at least 16"}}) {
    write_file(folder / "bad.txt", text);
    expect_refusal({"model", "train", "bad.txt"}, 1, cause);
  }
  expect_refusal({"model"}, 2, "name a step");
}

TEST_F(ModelCommand, RacesThePoliciesAgainstTheBestPlan) {
  write_file(folder / "list.txt", "dgemm NN 30 30 30\n");
  const Outcome outcome = shunt({"model", "bench", "list.txt"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("dgemm NN 30 30 30 +[a-z/0-9-]+ +[0-9.]+ +[0-9.]+\n"),
                                 HasSubstr("geometric mean of 1")));
}

}  // namespace
}  // namespace shunt::test
