#include "kernels/crew.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>

namespace mote::kernels {
namespace {

// Waking a thread takes about as long as this much work.
constexpr std::int64_t cost_per_thread = 30'000;
constexpr std::chrono::microseconds time_per_thread{40};
constexpr std::int64_t largest_piece = 8192;
constexpr std::int64_t pieces_per_thread = 8;

}  // namespace

Crew::Crew(Device& device) : device_(&device), words_(device.threads()) {
  for (int i = 0; i < device.threads(); ++i) queues_.emplace_back(device);
}

template <class Work>
void Crew::deal(int workers, std::int64_t items, std::int64_t piece, const Work& work) {
  std::atomic<std::int64_t> next = 0;
  const auto serve = [&](int worker) {
    for (auto first = next.fetch_add(piece); first < items; first = next.fetch_add(piece))
      work(worker, first, std::min(items, first + piece));
  };
  device_->share(static_cast<int>(std::min<std::int64_t>(workers, (items + piece - 1) / piece)), std::cref(serve));
}

template <class Task>
void Crew::run(const Task& task, std::int64_t items, std::int64_t cost) {
#ifdef MOTE_CUDA
  if (on_gpu()) return run_on_gpu(task, items, queues_[0].stream());
#endif
  const auto workers = static_cast<int>(std::min<std::int64_t>(cost / cost_per_thread, device_->threads()));
  if (workers <= 1) return run_on_cpu(task, 0, items);
  deal(workers, items, items / (workers * pieces_per_thread) + 1,
       [&](int, std::int64_t first, std::int64_t end) { run_on_cpu(task, first, end); });
}

void Crew::launch(const Kernel& kernel, std::span<const Word> words, std::int64_t count, const Weigh* weigh) {
  const WeightTree whole = shape_tree(count, cpu_run_length);
  const WeightTree& tree = weigh != nullptr ? weigh->tree : whole;
  const std::int64_t runs = count / tree.size * tree.width[0];
  if (on_gpu()) {
    queues_[0].launch(kernel, count, words);
    if (weigh != nullptr) run(*weigh, runs);
    return;
  }
  const auto start_of = [&](std::int64_t run) {
    return run / tree.width[0] * tree.size + run % tree.width[0] * tree.run_length;
  };
  const int workers = spreads_ ? device_->threads() : 1;
  const std::int64_t particles = std::min(largest_piece, workers == 1 ? count : count / (workers * pieces_per_thread));
  for (std::vector<Word>& own : words_) own.assign(words.begin(), words.end());
  const auto began = std::chrono::steady_clock::now();
  deal(workers, runs, particles * runs / count + 1, [&](int worker, std::int64_t first, std::int64_t end) {
    words_[worker][step_first] = start_of(first);
    queues_[worker].launch(kernel, start_of(end) - start_of(first), words_[worker]);
    if (weigh != nullptr) run_on_cpu(*weigh, first, end);
  });
  spreads_ = std::chrono::steady_clock::now() - began > (spreads_ ? 1 : 2) * time_per_thread;
}

#define MOTE_RUN(Task) template void Crew::run(const Task&, std::int64_t, std::int64_t);
MOTE_EACH_TASK(MOTE_RUN)

}  // namespace mote::kernels
