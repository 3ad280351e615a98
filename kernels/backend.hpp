// What a CPU and a GPU each provide behind device.hpp.
#pragma once

#include "kernels/device.hpp"

namespace mote::kernels {

// What the launches of a kernel must provide.
struct Needs {
  // The particles that one CPU thread runs in step.
  int width = 1;
  int words = 0;
  // For each CPU thread or CUDA thread.
  std::int64_t workspace_bytes = 0;
  // Before each launch, `table_rows` particles of a second function fill the tables of shared work.
  std::int64_t table_rows = 0;
  std::int64_t table_bytes = 0;
};

struct Compiled {
  Compiled() = default;
  Compiled(const Compiled&) = delete;
  Compiled& operator=(const Compiled&) = delete;
  virtual ~Compiled() = default;

  const Backend* owner = nullptr;
  Needs needs;
};

class Launcher {
 public:
  Launcher() = default;
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  virtual ~Launcher() = default;

  virtual void launch(const Compiled& kernel, std::int64_t count, std::span<const Word> words) = 0;
  virtual void wait() = 0;
  [[nodiscard]] virtual void* stream() const = 0;
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual int threads() const = 0;
  virtual void share(int workers, const std::function<void(int)>& work) = 0;

  // Zeroed, and aligned for any vector.
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* data) noexcept = 0;
  // Either side may be the host's or the device's.
  virtual void copy(void* into, const void* from, std::size_t bytes) = 0;

  [[nodiscard]] virtual std::unique_ptr<Compiled> compile(ir::Module module) = 0;
  [[nodiscard]] virtual std::unique_ptr<Launcher> launcher(Spread spread) = 0;
};

std::unique_ptr<Backend> open_cpu(int threads, const CpuTarget& target);
std::unique_ptr<Backend> open_cuda();

// The start of `memory`, which is replaced if it has fewer than `bytes`.
void* reserve(Memory& memory, Backend& backend, std::int64_t bytes);

}  // namespace mote::kernels
