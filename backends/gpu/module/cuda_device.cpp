// The module's entry, and a `Device` on a card's primary context. The program's own CUDA shares that context:
// a second one would cost memory, and a card in exclusive mode allows only one.
#include <algorithm>
#include <memory>

#include "backends/gpu/module/exit_gate.hpp"
#include "backends/gpu/module/streams.hpp"

namespace shunt::gpu {
namespace {

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const OpenRequest& request)
      : place_(request.folder), driver_{Library::of_driver(place_)} {}
  CudaDevice(const CudaDevice&) = delete;

  // Only after a failed start. An idle context would keep its memory on the card.
  ~CudaDevice() {
    if (context_ != nullptr) driver_.cuDevicePrimaryCtxRelease(card_);
  }

  // cuBLAS is half a gigabyte, and is opened only once there is a card.
  CardFacts start(const OpenRequest& request) {
    const CardFacts facts = choose_card(request.local_rank);
    blas_.emplace(place_, request.tf32);
    CUcontext context = nullptr;
    driver_.require(driver_.cuDevicePrimaryCtxRetain(&context, card_), "creating a context");
    context_ = context;
    const int saved = push();
    const Status status = attempt([&] {
      driver_.require(driver_.cuMemAlloc(&marker_, 1), "allocating on the card");
      driver_.require(identify_marker(marker_id_), "allocating on the card");
    });
    leave(saved);
    check(status);
    return facts;
  }

  const Blas& blas() const { return *blas_; }

  Status enter(int& saved) noexcept override {
    return attempt([&] {
      saved = push();
      // cudaDeviceReset frees all that is in the context, and using any of it afterwards could crash.
      unsigned long long id = 0;
      const CUresult result = identify_marker(id);
      if (result == CUDA_SUCCESS && id == marker_id_) return;
      leave(saved);
      constexpr const char* subject = "the card is lost, or the program has reset it";
      driver_.require(result, subject);
      throw Trouble{failure(Fault::other, subject, "Shunt's memory is gone")};
    });
  }

  void leave(int saved) noexcept override {
    auto mode = static_cast<CUstreamCaptureMode>(saved);
    driver_.cuThreadExchangeStreamCaptureMode(&mode);
    CUcontext popped = nullptr;
    driver_.cuCtxPopCurrent(&popped);
    leave_gate();
  }

  Status allocate(Space space, size_t bytes, void*& block) noexcept override {
    return attempt([&] {
      if (space == Space::pinned)
        return driver_.require(driver_.cuMemHostAlloc(&block, bytes, 0), "pinning memory");
      CUdeviceptr address = 0;
      driver_.require(driver_.cuMemAlloc(&address, bytes), "allocating on the card");
      block = reinterpret_cast<void*>(address);
    });
  }

  void release(Space space, void* block) noexcept override {
    space == Space::pinned ? driver_.cuMemFreeHost(block) : driver_.cuMemFree(device_address(block));
  }

  Queue* new_queue() noexcept override { return new (std::nothrow) Streams(driver_, *blas_, place_); }

 private:
  CardFacts choose_card(int local_rank) {
    const auto require = [&](CUresult result) { driver_.require(result, "starting CUDA"); };
    CardFacts facts;
    require(driver_.cuInit(0));
    require(driver_.cuDeviceGetCount(&facts.cards));
    if (facts.cards == 0) require(CUDA_ERROR_NO_DEVICE);
    facts.ordinal = local_rank % std::max(facts.cards, 1);
    require(driver_.cuDeviceGet(&card_, facts.ordinal));
    require(driver_.cuDeviceGetName(facts.name.data(), static_cast<int>(facts.name.size()) - 1, card_));
    require(driver_.cuDeviceTotalMem(&facts.memory_bytes, card_));
    const auto ask = [&](int& value, CUdevice_attribute attribute) {
      require(driver_.cuDeviceGetAttribute(&value, attribute, card_));
    };
    ask(facts.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    ask(facts.minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    ask(facts.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    ask(facts.clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    ask(facts.memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
    ask(facts.memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    ask(facts.single_to_double, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    return facts;
  }

  // Outside the relaxed mode, allocating or waiting would spoil a graph that the program is capturing.
  int push() {
    enter_gate();
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUresult result = driver_.cuCtxPushCurrent(context_);
    if (result == CUDA_SUCCESS) {
      result = driver_.cuThreadExchangeStreamCaptureMode(&mode);
      CUcontext popped = nullptr;
      if (result != CUDA_SUCCESS) driver_.cuCtxPopCurrent(&popped);
    }
    if (result != CUDA_SUCCESS) leave_gate();
    driver_.require(result, "entering the context");
    return mode;
  }

  CUresult identify_marker(unsigned long long& id) const {
    return driver_.cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, marker_);
  }

  std::string place_;
  Driver driver_;
  std::optional<Blas> blas_;
  CUdevice card_ = 0;
  CUcontext context_ = nullptr;
  // An allocation whose number no later one will have.
  CUdeviceptr marker_ = 0;
  unsigned long long marker_id_ = 0;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] OpenDevice shunt_open_device_3;

void shunt_open_device_3(const OpenRequest* request, OpenReply* reply) noexcept {
  reply->status = attempt([&] {
    auto device = std::make_unique<CudaDevice>(*request);
    reply->facts = device->start(*request);
    reply->blas_path = device->blas().path();
    reply->blas_version = device->blas().version();
    reply->device = device.release();
  });
}

}  // namespace shunt::gpu
