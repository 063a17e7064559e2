#include "tools/model/boosting.hpp"

#include <dlfcn.h>
#include <xgboost/c_api.h>

#include <memory>

#include "backends/system/library_search.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

// It is opened only now, since no other command needs it.
void* find(const char* name) {
  static const LibrarySearch search("libxgboost.so.0");
  static void* const library = search.found() != nullptr ? dlopen(search.found(), RTLD_NOW) : nullptr;
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw Failure("the comparison needs XGBoost 1.7: install libxgboost0");
  return function;
}

#define XGBOOST(name) reinterpret_cast<decltype(&(name))>(find(#name))

void check(int status) {
  if (status != 0) throw Failure("XGBoost failed: {}", XGBOOST(XGBGetLastError)());
}

std::shared_ptr<void> table_of(std::span<const Specimen> specimens) {
  std::vector<float> cells;
  for (const Specimen& specimen : specimens) {
    for (const Specimen::Row& row : specimen.rows) {
      cells.insert(cells.end(), specimen.call.begin(), specimen.call.end());
      cells.insert(cells.end(), row.features.begin(), row.features.end());
    }
  }
  DMatrixHandle table = nullptr;
  check(XGBOOST(XGDMatrixCreateFromMat)(cells.data(), cells.size() / feature_count, feature_count, NAN,
                                        &table));
  return {table, XGBOOST(XGDMatrixFree)};
}

std::vector<float> predict(void* booster, void* table) {
  bst_ulong count = 0;
  const float* outputs = nullptr;
  check(XGBOOST(XGBoosterPredict)(booster, table, 1, 0, 0, &count, &outputs));
  return {outputs, outputs + count};
}

Predictor boost(std::span<const Specimen> specimens, int rounds,
                std::initializer_list<std::pair<const char*, std::string>> parameters) {
  const std::shared_ptr<void> table = table_of(specimens);
  BoosterHandle handle = nullptr;
  check(XGBOOST(XGBoosterCreate)(std::array{table.get()}.data(), 1, &handle));
  const std::shared_ptr<void> booster(handle, XGBOOST(XGBoosterFree));
  for (const auto& [name, value] : parameters) check(XGBOOST(XGBoosterSetParam)(handle, name, value.c_str()));
  for (int round = 0; round < rounds; ++round) {
    const std::vector<float> outputs = predict(handle, table.get());
    std::vector<float> slopes, curvatures;
    for (const Specimen& specimen : specimens) {
      for (const Slope& each :
           slopes_of(specimen, std::span(outputs).subspan(slopes.size(), specimen.rows.size()))) {
        slopes.push_back(each.slope);
        curvatures.push_back(each.weight);
      }
    }
    check(
        XGBOOST(XGBoosterBoostOneIter)(handle, table.get(), slopes.data(), curvatures.data(), slopes.size()));
  }
  return [booster](const Specimen& specimen) {
    return predict(booster.get(), table_of({&specimen, 1}).get());
  };
}

}  // namespace

// The loss's slopes are bounded, so whole steps do not overshoot.
Predictor boosted_trees(std::span<const Specimen> specimens, int trees, int depth) {
  return boost(
      specimens, trees,
      {{"tree_method", "hist"}, {"max_depth", std::to_string(depth)}, {"eta", "1"}, {"lambda", "20"}});
}

Predictor linear_model(std::span<const Specimen> specimens) {
  return boost(specimens, 100, {{"booster", "gblinear"}, {"updater", "coord_descent"}, {"eta", "1"}});
}

}  // namespace shunt::tools
