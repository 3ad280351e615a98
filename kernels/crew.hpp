// The threads or the stream that work on one population. On a GPU nothing here waits.
#pragma once

#include <functional>
#include <vector>

#include "kernels/device.hpp"
#include "kernels/population/tasks.hpp"
#include "kernels/stepper.hpp"

namespace mote::kernels {

class Crew {
 public:
  explicit Crew(Device& device);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] bool on_gpu() const { return device_->kind() == DeviceKind::cuda; }

  // `cost` is roughly the number of particles that the items touch in all.
  template <class Task>
  void run(const Task& task, std::int64_t items, std::int64_t cost = 0);

  // Runs the kernel on `count` particles, and then `weigh`, if given, on their runs. A CPU does both piece by piece,
  // while the weights are in its cache.
  void launch(const Kernel& kernel, std::span<const Word> words, std::int64_t count, const Weigh* weigh = nullptr);

 private:
  // Calls work(worker, first, end) on pieces of [0, items).
  template <class Work>
  void deal(int workers, std::int64_t items, std::int64_t piece, const Work& work);

  Device* device_;
  std::vector<Queue> queues_;
  std::vector<std::vector<Word>> words_;
  // Whether the last launch was long enough to be worth waking threads.
  bool spreads_ = true;
};

}  // namespace mote::kernels
