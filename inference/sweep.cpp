#include "inference/sweep.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <condition_variable>
#include <map>
#include <mutex>

namespace mote::inference {
namespace {

using kernels::Moments;
using kernels::Totals;

struct Budget {
  int lanes;
  // Strands for the whole run, if the draws want no more.
  std::int64_t strands;
  std::int64_t smallest_shard;
  std::int64_t largest_launch;
  // For one launch's values, and again for its groups' moments.
  std::int64_t bytes;
};

// A launch on a CPU stays in the first-level cache. One on a GPU fills the device many times over.
constexpr Budget cpu_budget{kernels::cpu_group_lanes, 0, 256, 2048, 4 << 20};
constexpr Budget gpu_budget{1, 1 << 18, std::int64_t{1} << 62, 1 << 23, 512 << 20};

constexpr std::int64_t strands_per_draw = 3;
// Finished shards that wait for an earlier one may take this much.
constexpr std::int64_t backlog_bytes = 64 << 20;
// Asking a GPU for faults stalls it, so after the first launch it is asked this seldom.
constexpr std::int64_t gpu_launches_per_check = 16;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

// Hands out shards in order, and adds up their totals in the same order.
class Ledger {
 public:
  Ledger(std::int64_t shards, std::int64_t backlog) : end_(shards), backlog_(backlog) {}

  std::optional<std::int64_t> take() {
    std::unique_lock lock(mutex_);
    progress_.wait(lock, [&] { return next_ >= end_ || next_ < merged_ + backlog_; });
    return next_ < end_ ? std::optional(next_++) : std::nullopt;
  }

  [[nodiscard]] bool wants(std::int64_t shard) const { return shard < end_; }

  // After a fault only earlier shards matter, for one of them may hold a lower one.
  void give(std::int64_t shard, Totals totals) {
    const std::lock_guard lock(mutex_);
    if (totals.tally.fault != kernels::no_particle) end_ = std::min(end_.load(), shard + 1);
    waiting_.emplace(shard, std::move(totals));
    for (; merged_ < end_ && waiting_.contains(merged_); ++merged_) totals_.add(waiting_.extract(merged_).mapped());
    progress_.notify_all();
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    end_ = 0;
    progress_.notify_all();
  }

  Totals close() { return std::move(totals_); }

 private:
  std::mutex mutex_;
  std::condition_variable progress_;
  std::atomic<std::int64_t> end_;
  std::int64_t backlog_;
  std::int64_t next_ = 0;
  std::int64_t merged_ = 0;
  std::map<std::int64_t, Totals> waiting_;
  Totals totals_;
};

void take_shards(const Source& source, kernels::Device& device, const Plan& plan, std::uint64_t seed, Ledger& ledger,
                 std::span<kernels::Strand> strands) {
  kernels::Queue queue(device);
  kernels::Population population(queue, plan.layout, source.columns);
  const std::int64_t capacity = plan.layout.capacity();
  const std::int64_t check_every = device.kind() == DeviceKind::cuda ? gpu_launches_per_check : 1;
  while (const auto shard = ledger.take()) {
    const std::int64_t begin = *shard * plan.shard_size;
    const std::int64_t end = std::min(plan.particles, begin + plan.shard_size);
    for (std::int64_t first = begin, launches = 0; first < end && ledger.wants(*shard); first += capacity, ++launches) {
      const kernels::Batch batch = population.batch(seed, first, std::min(capacity, end - first));
      source.launch(queue, batch);
      population.fold(batch);
      if (first + capacity < end && launches % check_every == 0 && population.has_fault()) break;
    }
    ledger.give(*shard, population.collect(strands.subspan(*shard * (std::ssize(strands) / plan.shards()))));
  }
}

}  // namespace

Plan plan_sweep(DeviceKind device, std::int64_t particles, std::int64_t columns, std::int64_t draws) {
  const Budget& budget = device == DeviceKind::cuda ? gpu_budget : cpu_budget;
  const std::int64_t wanted = strands_per_draw * draws;
  const std::int64_t depth = divide_up(particles, std::max(wanted, budget.strands));
  const std::int64_t room = budget.bytes / static_cast<std::int64_t>(sizeof(Moments) * (columns + 1));

  kernels::Layout layout{.lanes = budget.lanes};
  const std::int64_t groups = divide_up(std::min(particles, budget.smallest_shard), depth * layout.lanes);
  layout.groups = std::max<std::int64_t>(1, std::min({groups, room, budget.largest_launch / layout.lanes}));
  const std::int64_t strands = divide_up(particles, depth);
  layout.thinning =
      static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(1, strands / wanted)));
  layout.groups = divide_up(layout.groups, layout.thinning) * layout.thinning;
  const std::int64_t launch =
      std::min(budget.largest_launch, budget.bytes / static_cast<std::int64_t>(sizeof(double) * (columns + 1)));
  const std::int64_t most_rows = std::max<std::int64_t>(1, launch / layout.strands());
  layout.rows = divide_up(depth, divide_up(depth, most_rows));
  return {particles, layout.strands() * depth, layout};
}

Sweep sweep(const Source& source, kernels::Device& device, const Plan& plan, std::uint64_t seed) {
  const std::int64_t shard_bytes = static_cast<std::int64_t>(sizeof(Moments)) * (source.columns + 1);
  Ledger ledger(plan.shards(), device.threads() + backlog_bytes / shard_bytes);
  std::vector<kernels::Strand> strands(plan.shards() * (plan.layout.strands() / plan.layout.thinning));
  device.share(static_cast<int>(std::min<std::int64_t>(plan.shards(), device.threads())), [&](int /*worker*/) {
    try {
      take_shards(source, device, plan, seed, ledger, strands);
    } catch (...) {
      ledger.abandon();
      throw;
    }
  });
  return {ledger.close(), std::move(strands)};
}

}  // namespace mote::inference
