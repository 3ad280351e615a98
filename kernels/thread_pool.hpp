// Threads that start when first wanted and sleep between jobs, so that a machine with more threads than cores
// loses nothing to spinning.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace mote::kernels {

// The processors in this process's affinity mask.
int available_threads();

class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls work(0) here and work(1), ... on other threads, waits, and rethrows the first exception.
  // Jobs from several callers take turns, so `work` must not start one.
  void run(int workers, const std::function<void(int)>& work);

 private:
  void serve(int worker, std::uint64_t seen);
  void perform(int worker);

  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const std::function<void(int)>* work_ = nullptr;
  std::uint64_t job_ = 0;
  int workers_ = 0;
  int running_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

}  // namespace mote::kernels
