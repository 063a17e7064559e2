#include "tests/faults/hardship.hpp"

#include "policy/store/lessons.hpp"

namespace shunt::test {

void StoredFiles::fill() const {
  ASSERT_TRUE(succeeded(run_every_call(Way::preloaded, "blas", settings_to_store("zgemm"))));
  ASSERT_NE(learned(), "");
}

std::string StoredFiles::learned() const {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(cache, no_folder)) {
    if (entry.path().extension() == ".learned") return entry.path();
  }
  return {};
}

testing::AssertionResult StoredFiles::are_whole() const try {
  if (std::filesystem::exists(report)) read_report(report);
  if (!learned().empty() && Learned().unpack(read_file(learned())) != Condition::whole)
    return testing::AssertionFailure() << learned() << " is damaged";
  return testing::AssertionSuccess();
} catch (const std::exception& error) {
  return testing::AssertionFailure() << "the report is damaged: " << error.what();
}

}  // namespace shunt::test
