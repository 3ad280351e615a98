// Where kernels run: a CPU or a CUDA device, its memory, its compiled kernels and the queues that launch them.
//
// A kernel is the flattened function `void kernel()` of an ir::Module. It describes one particle, and gives the same
// bits at every width, with any number of threads and on either device. A Device outlives all that is made from it.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mote/options.hpp>
#include <span>
#include <string>
#include <vector>

namespace mote::ir {
struct Module;
}

namespace mote::kernels {

class Backend;
class Launcher;
struct Compiled;

// The most that the arrays of one particle may take. Compiling a kernel that needs more is an Error.
inline constexpr std::int64_t max_array_bytes = std::int64_t{64} << 20;
inline constexpr int max_threads = 4096;

// Overrides what the host's processor would give.
struct CpuTarget {
  // The particles that run in step: a power of two up to 64, or 0 for the fastest.
  int width = 0;
  // An LLVM processor name that the host can run, such as "x86-64-v3" for AVX2 or "x86-64" for SSE2.
  std::string processor;
};

// Loaded code. Copies share it, and any number of queues may launch it at once.
class Kernel {
 public:
  Kernel() = default;

 private:
  friend class Device;
  friend class Queue;
  std::shared_ptr<const Compiled> compiled_;
};

class Device {
 public:
  // `automatic` opens the CPU, and 0 threads means all that the process may use. `cuda` without a GPU is an Error.
  explicit Device(DeviceKind kind = DeviceKind::cpu, int threads = 0, const CpuTarget& target = {});
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] DeviceKind kind() const { return kind_; }
  // The host threads that `share` uses; 1 for a GPU.
  [[nodiscard]] int threads() const;
  // Particles past a launch's count may run, up to the next multiple of the padding.
  [[nodiscard]] static constexpr std::int64_t padding() { return 64; }
  [[nodiscard]] static constexpr std::int64_t padded(std::int64_t count) {
    return (count + padding() - 1) / padding() * padding();
  }

  // A kernel that has a `callback` needs a CPU. It is compiled quickly and at width 1, and the callback must not throw.
  [[nodiscard]] Kernel compile(ir::Module module);

  // Calls work(0), ..., work(n - 1), each on a thread of its own, for n = min(workers, threads()).
  // Waits for all of them, and rethrows the first exception.
  void share(int workers, const std::function<void(int)>& work);

  [[nodiscard]] Backend& backend() const { return *backend_; }

 private:
  DeviceKind kind_;
  std::unique_ptr<Backend> backend_;
};

// Zeroed bytes on a device, never at a null address. A copy waits for the launches before it.
class Memory {
 public:
  Memory() = default;
  Memory(Device& device, std::size_t bytes) : Memory(device.backend(), bytes) {}
  Memory(Backend& backend, std::size_t bytes);

  [[nodiscard]] void* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return data_ ? size_ : 0; }
  void write(std::span<const std::byte> from, std::size_t offset = 0);
  void read(std::span<std::byte> into, std::size_t offset = 0) const;

 private:
  struct Release {
    Backend* backend;
    void operator()(void* data) const;
  };
  std::unique_ptr<void, Release> data_{nullptr, Release{nullptr}};
  std::size_t size_ = 0;
};

// `size` elements in device memory, and room for the padding after them.
template <class T>
class Array {
 public:
  Array() = default;
  Array(Device& device, std::int64_t size) : memory_(device, Device::padded(size) * sizeof(T)), size_(size) {}
  Array(Device& device, std::span<const T> values) : Array(device, std::ssize(values)) { write(values); }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  void write(std::span<const T> values, std::int64_t first = 0) {
    memory_.write(std::as_bytes(values), first * sizeof(T));
  }
  [[nodiscard]] std::vector<T> read(std::int64_t first, std::int64_t count) const {
    std::vector<T> values(count);
    memory_.read(std::as_writable_bytes(std::span(values)), first * sizeof(T));
    return values;
  }
  [[nodiscard]] std::vector<T> read() const { return read(0, size_); }
  [[nodiscard]] T at(std::int64_t index) const {
    T value{};
    memory_.read(std::as_writable_bytes(std::span(&value, 1)), index * sizeof(T));
    return value;
  }

 private:
  Memory memory_;
  std::int64_t size_ = 0;
};

// What `mote.argument` reads.
using Word = std::uint64_t;
inline Word word(const void* pointer) { return std::bit_cast<std::uintptr_t>(pointer); }
inline Word word(double value) { return std::bit_cast<Word>(value); }
Word word(std::integral auto value) { return static_cast<Word>(value); }

// How a CPU runs a queue's launches: on the thread that calls, or spread over all the device's threads.
enum class Spread : std::uint8_t { caller, all_threads };

// Runs launches in order, and owns the workspace for their arrays. One thread uses it at a time.
class Queue {
 public:
  explicit Queue(Device& device, Spread spread = Spread::caller);
  Queue(Queue&&) noexcept;
  Queue& operator=(Queue&&) noexcept;
  ~Queue();

  // Runs the particles 0, ..., count - 1. On a GPU it returns at once.
  void launch(const Kernel& kernel, std::int64_t count, std::span<const Word> words);
  void wait();

  [[nodiscard]] Device& device() const { return *device_; }
  // The cudaStream_t, or null on a CPU.
  [[nodiscard]] void* stream() const;

 private:
  Device* device_;
  std::unique_ptr<Launcher> launcher_;
};

// Whether `cuda` can be opened. Asking starts the CUDA driver.
bool cuda_available();

// What `compile` makes of a kernel. Neither needs a GPU.
std::string assembly_text(ir::Module module, const CpuTarget& target = {});
std::string ptx_text(ir::Module module);

}  // namespace mote::kernels
