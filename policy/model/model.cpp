#include "policy/model/model.hpp"

#include <cmath>

#include "backends/system/hash.hpp"

asm(R"(
  .pushsection .rodata
  .balign 64
  .local shunt_default_model, shunt_default_model_end
shunt_default_model:
  .incbin "policy/model/default.model"
shunt_default_model_end:
  .popsection
)");
extern "C" [[gnu::visibility("hidden")]] const char shunt_default_model[], shunt_default_model_end[];

namespace shunt {
namespace {

// The roofline alone is out by this much.
constexpr double roofline_doubt = 0.25;
// What a processor or a number of threads adds that training has not seen. See docs/models.md.
constexpr double novelty_doubt = 0.12;
constexpr float largest_log_ratio = 6;
constexpr float largest_weight = 1000;

// Most inputs are 0, and so are half of the rectified values.
template <size_t outputs>
void add_products(std::span<const float> inputs, const std::array<float, outputs>* rows,
                  std::array<float, outputs>& sums) {
  std::array<uint8_t, feature_count> places;
  size_t count = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    places[count] = i;
    count += inputs[i] != 0 ? 1 : 0;
  }
  // So many sums stay in registers.
  constexpr size_t step = std::min<size_t>(outputs, 48);
  static_assert(outputs % step == 0);
  for (size_t first = 0; first < outputs; first += step) {
    std::array<float, step> part;
    std::copy_n(&sums[first], step, part.begin());
    for (size_t at = 0; at < count; ++at) {
      const float input = inputs[places[at]];
      const float* row = &rows[places[at]][first];
#pragma GCC unroll 48
      for (size_t j = 0; j < step; ++j) part[j] += input * row[j];
    }
    std::ranges::copy(part, &sums[first]);
  }
}

template <size_t inputs, size_t outputs>
std::array<float, outputs> pass_on(std::array<float, inputs> values,
                                   const Perceptron::Layer<inputs, outputs>& layer) {
#pragma omp simd
  for (float& value : values) value = value > 0 ? value : 0;
  std::array<float, outputs> sums = layer.bias;
  add_products(values, layer.weights.data(), sums);
  return sums;
}

}  // namespace

int Model::threads_seen(const Processor& processor) const {
  const auto found = std::ranges::find(experience, stable_hash(label_of(processor)), &Experience::processor);
  return found != experience.end() ? static_cast<int>(found->threads) : 0;
}

std::string Model::pack() const {
  const auto* first = reinterpret_cast<const float*>(network.get());
  const std::vector<float> weights(first, first + (is_default ? 0 : sizeof(Perceptron) / sizeof(float)));
  return Packer().add(weights).add(experience).add(lessons).file();
}

Condition Model::unpack(std::string_view file, bool is_own) {
  Model read;
  auto weights = std::make_shared<std::vector<float>>();
  Unpacker unpacker(file, is_own);
  const Condition condition = unpacker.take(*weights).take(read.experience).take(read.lessons).condition();
  if (condition != Condition::whole) return condition;
  if (weights->empty() && !is_own && are_valid(read.lessons)) {
    *this = default_model();
    lessons = std::move(read.lessons);
    return condition;
  }
  const auto is_modest = [](float weight) { return std::abs(weight) < largest_weight; };
  if (weights->size() * sizeof(float) != sizeof(Perceptron) || !are_valid(read.lessons) ||
      !(is_own || std::ranges::all_of(*weights, is_modest)))
    return Condition::damaged;
  read.network = {weights, reinterpret_cast<const Perceptron*>(weights->data())};
  read.is_default = is_own;
  read.id = unpacker.checksum();
  *this = std::move(read);
  return condition;
}

Model default_model() {
  Model model;
  if (model.unpack({shunt_default_model, shunt_default_model_end}, true) != Condition::whole)
    model.network = std::make_shared<Perceptron>();
  return model;
}

Forecast::Forecast(const Model& model, const ShapeClass& shape, const Situation& situation,
                   const Processor& processor)
    : network_(*model.network), by_call_(network_.first.bias), threads_seen_(model.threads_seen(processor)) {
  // Training has no vectors whose elements lie pages apart.
  if (!is_modelled(*shape.routine) || shape.is_far()) return;
  describer_.emplace(shape, situation, processor);
  add_products(describer_->call(), network_.first.weights.data(), by_call_);
}

Correction Forecast::of(std::string_view plan_name) const {
  const std::optional<PlanFeatures> features = describer_ ? describer_->plan(plan_name) : std::nullopt;
  if (!features) return {0, roofline_doubt};
  std::array<float, Perceptron::wide> sums = by_call_;
  add_products(*features, &network_.first.weights[CallFeatures().size()], sums);
  const auto [log_ratio, log_doubt] = pass_on(pass_on(sums, network_.second), network_.last);
  const double doubt = std::exp(std::clamp(log_doubt, -4.0F, 0.0F));
  const double novelty = describer_->threads_of(plan_name) > threads_seen_ ? novelty_doubt : 0;
  return {std::clamp(log_ratio, -largest_log_ratio, largest_log_ratio),
          std::sqrt(doubt * doubt + novelty * novelty)};
}

}  // namespace shunt
