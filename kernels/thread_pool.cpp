#include "kernels/thread_pool.hpp"

#include <fmt/format.h>
#include <llvm/Support/Threading.h>

#include <mote/error.hpp>
#include <system_error>
#include <utility>

namespace mote::kernels {

int available_threads() { return static_cast<int>(llvm::hardware_concurrency().compute_thread_count()); }

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(int workers, const std::function<void(int)>& work) {
  if (workers == 1) {
    work(0);
    return;
  }
  const std::lock_guard turn(turn_);
  try {
    while (std::ssize(threads_) < workers - 1) {
      threads_.emplace_back(&ThreadPool::serve, this, static_cast<int>(threads_.size()) + 1, job_);
    }
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot start {} threads: {}; ask for fewer", workers, error.what()));
  }
  std::unique_lock lock(mutex_);
  work_ = &work;
  workers_ = running_ = workers;
  ++job_;
  lock.unlock();
  posted_.notify_all();
  perform(0);
  lock.lock();
  finished_.wait(lock, [&] { return running_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(int worker, std::uint64_t seen) {
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      posted_.wait(lock, [&] { return closing_ || (job_ != seen && worker < workers_); });
      if (closing_) return;
      seen = job_;
    }
    perform(worker);
  }
}

void ThreadPool::perform(int worker) {
  std::exception_ptr failure;
  try {
    (*work_)(worker);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = failure;
  if (--running_ == 0) finished_.notify_one();
}

}  // namespace mote::kernels
