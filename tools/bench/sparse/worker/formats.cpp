#include "tools/bench/sparse/worker/formats.hpp"

#include "backends/native_backend.hpp"
#include "backends/routine/scalars.hpp"
#include "backends/sparse/in_place.hpp"
#include "backends/sparse/own_formats.hpp"
#include "tools/bench/sparse/worker/textbook.hpp"

namespace shunt::tools {

Formats::Formats(SparseOperands& operands)
    : operands_(operands),
      profile_(sparse::profile_of(operands.matrix().view())),
      native_(make_native_backend({.name = "native", .path = {}})),
      converter_(native_->load() ? dynamic_cast<sparse::SparseBackend*>(native_.get()) : nullptr) {}

std::map<std::string, sparse::CopyOffer> Formats::offers(int threads) const {
  std::vector<sparse::CopyOffer> all;
  if (converter_ != nullptr) converter_->offer_copies(profile_, 1, threads, all);
  std::map<std::string, sparse::CopyOffer> widest;
  for (const sparse::CopyOffer& offer : all) {
    sparse::CopyOffer& kept = widest.try_emplace(offer.plan.algorithm, offer).first->second;
    if (offer.plan.threads > kept.plan.threads) kept = offer;
  }
  return widest;
}

std::vector<std::string> Formats::names(int threads) const {
  std::vector<std::string> names{std::string(protocol::textbook)};
  const auto add = [&](std::string_view format, int count) {
    const std::string name = fmt::format("{}/{}", format, count);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  for (const int most : {1, threads}) {
    add(sparse::in_place_algorithm, most);
    for (const auto& [format, offer] : offers(most)) add(format, offer.plan.threads);
  }
  return names;
}

std::optional<Entrant> Formats::entrant(const std::string& name) {
  const SparseMatrix& matrix = operands_.matrix();
  const std::string format = name.substr(0, name.find('/'));
  const int threads = std::stoi(name.substr(format.size() + 1));
  const sparse::Product product{.alpha = one_of(matrix.precision),
                                .beta = zero_of(matrix.precision),
                                .x = {operands_.x(), matrix.columns},
                                .y = {operands_.y(), matrix.rows}};
  protocol::Preparation made{.bytes = static_cast<double>(matrix.bytes())};
  std::function<void()> call;
  if (name == protocol::textbook) {
    call = [this] { multiply_by_textbook(operands_.matrix(), operands_.x(), operands_.y()); };
  } else if (format == sparse::in_place_algorithm) {
    call = [=, view = matrix.view()] { sparse::multiply_in_place(view, product, threads); };
  } else {
    const auto offered = offers(threads);
    if (!offered.contains(format) || !offered.at(format).plan.backend->load()) return std::nullopt;
    const Plan plan = offered.at(format).plan;
    std::unique_ptr<sparse::Copy> fresh;
    made.setup_ns = time_setup(
        [&] { fresh.reset(); },
        [&] { fresh = converter_->convert(plan, matrix.view(), profile_, matrix.bytes() * 3 / 2); });
    if (!fresh) return std::nullopt;
    made.bytes = static_cast<double>(fresh->bytes());
    made.predicted_ns = offered.at(format).product_ns;
    call = [=, &copy = copies_[format] = std::move(fresh)] {
      if (!copy->multiply(plan, product)) throw WrongResult("the format declined the product");
    };
  }
  return vector_entrant(operands_, Update::overwrites, call, made);
}

}  // namespace shunt::tools
