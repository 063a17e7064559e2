#include <gmock/gmock.h>

#include <filesystem>

#include "tests/policy/settings/typed.hpp"

namespace shunt::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

std::string rule(const std::string& policy, const char* routine) {
  return typed({{"SHUNT_POLICY", policy}}).policy.policy_for(routine);
}

TEST(Settings, IgnoreLetterCaseAndBlanks) {
  const Settings settings = typed({{"SHUNT_POLICY", " Static , DGEMM = Blis ,\r\n"},
                                   {"SHUNT_BACKENDS", "XSMM, MKL = /My Libs/libMKL.so ,"},
                                   {"SHUNT_THREADS", "\t08\r"},
                                   {"SHUNT_REPORT", " StdErr"},
                                   {"SHUNT_OBJECTIVE", "Cpu\r"},
                                   {"SHUNT_VERIFY", " 2.5 %"},
                                   {"SHUNT_LOG", "DEBUG "}});
  EXPECT_EQ(settings.objective, Objective::cpu);
  EXPECT_EQ(settings.verified_share, 0.025);
  EXPECT_EQ(settings.policy.policy_for("dgemm"), "blis");
  EXPECT_EQ(settings.policy.policy_for("zgemm"), "static");
  EXPECT_THAT(settings.backends.value(),
              ElementsAre(FieldsAre("xsmm", ""), FieldsAre("mkl", "/My Libs/libMKL.so")));
  EXPECT_EQ(settings.threads, 8);
  EXPECT_EQ(settings.report, "stderr");
  EXPECT_EQ(settings.log, LogLevel::debug);
  EXPECT_EQ(typed({{"SHUNT_REPORT", " Runs/My %p-%r-100%%.JSON "}}).report, "Runs/My %p-%r-100%%.JSON");
}

// All that can be told of them.
auto summary_of(const Settings& settings) {
  return std::tuple(settings.policy.text(), settings.backends, settings.threads, settings.report,
                    settings.cache, settings.objective, settings.verified_share, settings.log,
                    settings.gpu.memory_bytes, settings.gpu.tf32);
}

TEST(Settings, AreEachReadAsPeopleTypeThem) {
  const Environment plain{{"SHUNT_LOG", "info"},          {"SHUNT_POLICY", "static,dgemm=blis"},
                          {"SHUNT_BACKENDS", "xsmm,mkl"}, {"SHUNT_THREADS", "4"},
                          {"SHUNT_REPORT", "stderr"},     {"SHUNT_CACHE", "off"},
                          {"SHUNT_OBJECTIVE", "cpu"},     {"SHUNT_VERIFY", "1e-2"},
                          {"SHUNT_GPU_MEMORY", "2gib"},   {"SHUNT_GPU_MATH", "tf32"}};
  for (const Variable& variable : variables()) {
    const std::string name = variable.name;
    if (name == "SHUNT_HOST") continue;  // the fronts read it
    const std::string& value = plain.at(name);
    const auto expected = summary_of(typed({{name, value}}));
    ASSERT_TRUE(expected != summary_of({})) << name;
    std::string upper = value;
    for (char& c : upper) c = static_cast<char>(std::toupper(c));
    for (const std::string& form : {upper, " \t" + value + " ", value + ",", value + "\r", upper + " , \r\n"})
      EXPECT_TRUE(summary_of(typed({{name, form}})) == expected) << name << "=" << form;
    for (const char* empty : {"", " ", "\r", ","})
      EXPECT_TRUE(summary_of(typed({{name, empty}})) == summary_of({})) << name;
  }
  EXPECT_EQ(typed({{"SHUNT_THREADS", "4, 2"}}).threads, 4);
  EXPECT_EQ(typed({{"SHUNT_BACKENDS", "blis,BLIS"}}).backends->size(), 1);
}

TEST(Settings, FixABackendsPathAtTheStart) {
  setenv("HOME", "/home/a", 1);
  setenv("SHUNT_BACKENDS", "mkl=~/mkl,blis=libs,xsmm", 1);
  EXPECT_THAT(settings_from_environment().backends.value(),
              ElementsAre(FieldsAre("mkl", "/home/a/mkl"),
                          FieldsAre("blis", (std::filesystem::current_path() / "libs").string()),
                          FieldsAre("xsmm", "")));
}

TEST(Settings, ThatAreBlankKeepTheirDefaults) {
  const Settings settings = typed({{"SHUNT_POLICY", " "}, {"SHUNT_BACKENDS", " , "}, {"SHUNT_THREADS", ""}});
  EXPECT_EQ(settings.policy.policy_for("dgemm"), "auto");
  EXPECT_FALSE(settings.backends);
  EXPECT_EQ(settings.threads, 0);
}

TEST(Settings, ThatAreBadNameTheVariableAndChangeNothing) {
  const std::pair<const char*, std::vector<std::string>> cases[] = {
      {"SHUNT_POLICY",
       {"fast", "auto,host", "auto,dgemm=", "=host", "auto;dgemm=blis", "blis,dgemm=bliss", "d gemm=host",
        "blis/", "host/whole", "blis/../x.so"}},
      {"SHUNT_BACKENDS", {"atlas", "blis,host", "blis openblas", "/usr/lib/libblis.so"}},
      {"SHUNT_THREADS",
       {"0", "-1", "1025", "2.5", "4 cores", "two", "0x4", "1,024", ",4", "4,x", "99999999999999999999"}},
      {"SHUNT_REPORT", {"100%", "%d.json", "%%%"}},
      {"SHUNT_LOG", {"verbose", "1"}},
      {"SHUNT_CACHE", {"off:/site", "/mine:Off", ":/site"}},
      {"SHUNT_OBJECTIVE", {"energy", "time,cpu"}},
      {"SHUNT_VERIFY", {"2", "-0.1", "nan", "0,5", "yes", "150%"}},
  };
  for (const auto& [name, values] : cases) {
    const Variable& variable = variable_named(name);
    for (const std::string& value : values) {
      Settings settings;
      EXPECT_THAT(apply(variable, value, settings).value_or(""),
                  AllOf(HasSubstr(name), HasSubstr(value), HasSubstr(variable.accepts)));
      EXPECT_FALSE(settings.policy.general || !settings.policy.overrides.empty() || settings.backends)
          << value;
      EXPECT_TRUE(settings.threads == 0 && settings.report.empty() && settings.log == LogLevel::warn)
          << value;
    }
  }
}

TEST(Settings, PastTheLimitAreRefusedInAShortLine) {
  Settings settings;
  const std::string complaint =
      apply(variable_named("SHUNT_REPORT"), std::string(1 << 20, 'x'), settings).value_or("");
  EXPECT_THAT(complaint, HasSubstr("too long"));
  EXPECT_LT(complaint.size(), 200);
}

TEST(Settings, FromTheEnvironmentSurviveABadOne) {
  setenv("SHUNT_THREADS", "many\nlines", 1);
  setenv("SHUNT_POLICY", "host", 1);
  testing::internal::CaptureStderr();
  const Settings settings = settings_from_environment();
  setenv("SHUNT_LOG", "error", 1);
  settings_from_environment();
  EXPECT_THAT(lines_of(testing::internal::GetCapturedStderr()), ElementsAre(HasSubstr("SHUNT_THREADS")));
  EXPECT_EQ(settings.threads, 0);
  EXPECT_EQ(settings.policy.policy_for("dgemm"), "host");
}

TEST(Policies, TakeTheLastOverrideThatMatches) {
  const std::string policy = "auto,?gemm=blis,dsyev*=host,z*=static";
  EXPECT_EQ(rule(policy, "dgemm"), "blis");
  EXPECT_EQ(rule(policy, "zgemm"), "static");
  EXPECT_EQ(rule(policy, "dsyevd"), "host");
  EXPECT_EQ(rule(policy, "dgemmt"), "auto");
  EXPECT_EQ(rule("dgemm=host,blis", "dgemm"), "host");
}

TEST(Policies, TakeSymbolNamesForRoutines) {
  for (const char* policy : {"dgemm_=host", "cblas_dgemm=host"}) {
    EXPECT_EQ(rule(policy, "dgemm"), "host");
    EXPECT_EQ(rule(policy, "sgemm"), "auto");
  }
}

// The launcher is looked for once, so this needs a process of its own, as `make test` gives it.
TEST(Policies, AreStaticUnderMpiUnlessNamed) {
  setenv("OMPI_COMM_WORLD_RANK", "0", 1);
  EXPECT_EQ(rule("zgemm=host", "dgemm"), "static");
  EXPECT_EQ(rule("auto", "dgemm"), "auto");
}

}  // namespace
}  // namespace shunt::test
