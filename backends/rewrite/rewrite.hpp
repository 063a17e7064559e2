// Plans that run a call as another routine, by any plan that a backend has for that one.
#pragma once

#include <vector>

#include "backends/backend.hpp"

namespace shunt {

void offer_rewrites(Backend& backend, const Call& call, int threads, std::vector<Offer>& offers);

}  // namespace shunt
