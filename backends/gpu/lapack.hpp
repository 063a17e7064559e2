// LAPACK's factorisations and eigensystems on the card, each matrix as a whole.
#pragma once

#include "backends/gpu/card.hpp"

namespace shunt::gpu {

bool has_solver(const Call& call);

// As `Plan::run`. Only a plain success is kept: cuSOLVER's `info` is not always LAPACK's, so a matrix that is
// singular, indefinite or not finite is left to the host, as is one that does not fit.
bool run_solver(Card& card, const Call& call, int threads) noexcept;

}  // namespace shunt::gpu
