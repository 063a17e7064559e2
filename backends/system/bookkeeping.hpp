// Process-wide state that has to survive exit, fork and calls from constructors.
#pragma once

#include <mutex>

namespace shunt {

// Guards every small shared table. There is one, for the child of a fork to reset. Never hold it across a
// call to the dynamic loader: a library's constructor holds the loader's lock while it calls the BLAS.
inline constinit std::mutex bookkeeping_mutex;

// An object that is made on first use and never destroyed, since calls arrive until the process ends.
// The first use must be under a lock.
template <class T>
class Lasting {
 public:
  T& operator*() { return *(object_ != nullptr ? object_ : object_ = new T); }
  T* operator->() { return &**this; }

 private:
  T* object_ = nullptr;
};

}  // namespace shunt
