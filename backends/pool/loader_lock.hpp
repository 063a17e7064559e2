// A constructor that dlopen runs holds the dynamic loader's lock. It must not wait for another thread that is
// inside MKL, which looks up its kernels as it goes.
#pragma once

namespace shunt {

// For the calling thread. Always false unless this code was itself opened by dlopen, as the engine is.
bool holds_loader_lock();

}  // namespace shunt
