// Why a plan ran, as reports tell it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace shunt {

enum class Reason : uint8_t { model, stored, won, trial, waiting, setting, declined, only_host, queued };

struct ReasonName {
  std::string_view word;  // in the JSON
  std::string_view meaning;
};

inline constexpr std::array<ReasonName, 9> reasons{{
    {"model", "the model expected it to be fastest"},
    {"stored", "an earlier run measured it to be fastest"},
    {"won", "it was the fastest in this run's trials"},
    {"trial", "it was tried, or used until another plan won"},
    {"waiting", "a faster plan had not yet paid for its loading or set-up"},
    {"setting", "SHUNT_POLICY asked for it"},
    {"declined", "the chosen plan could not take the call"},
    {"only-host", "Shunt has no plan for such a call"},
    {"queued", "it ran beside other calls of a batch or a deferred region"},
}};

constexpr std::string_view word_for(Reason reason) { return reasons.at(static_cast<size_t>(reason)).word; }

}  // namespace shunt
