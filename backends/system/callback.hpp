// A function of the caller's, for the length of one call.
#pragma once

namespace shunt {

template <class Signature>
class Callback;

template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  Callback() = default;
  template <class Function>
  Callback(const Function& function)  // NOLINT(google-explicit-constructor)
      : call_([](const void* closure, Arguments... arguments) -> Result {
          return (*static_cast<const Function*>(closure))(arguments...);
        }),
        closure_(&function) {}

  explicit operator bool() const { return call_ != nullptr; }
  Result operator()(Arguments... arguments) const { return call_(closure_, arguments...); }

 private:
  Result (*call_)(const void*, Arguments...) = nullptr;
  const void* closure_ = nullptr;
};

}  // namespace shunt
