#include "inference/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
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
  // A cluster needs many shards, and each costs a wait for the device. So their number grows with the square root of
  // the particles over this scale, up to a limit.
  std::int64_t shard_scale;
  std::int64_t most_shards;
};

// A launch on a CPU stays in the first-level cache. One on a GPU fills the device many times over.
constexpr Budget cpu_budget{kernels::cpu_group_lanes, 0, 256, 2048, 4 << 20, 256, 1 << 16};
constexpr Budget gpu_budget{kernels::warp_size, 1 << 18, std::int64_t{1} << 62, 1 << 23, 512 << 20, 1 << 24, 1 << 12};

constexpr std::int64_t strands_per_draw = 3;
// Finished shards that wait for an earlier one may take this much.
constexpr std::int64_t backlog_bytes = 64 << 20;
// Asking a GPU for faults stalls it, so after the first launch it is asked this seldom.
constexpr std::int64_t gpu_launches_per_check = 16;
// Ranks meet after each round, so that none works on for long past another's fault.
constexpr std::int64_t first_round_per_thread = 4;
constexpr std::int64_t round_growth = 4;
// A journal is saved between rounds, so with one they grow only while they take less than this.
constexpr std::chrono::milliseconds brief_round{250};

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

// The sum of `count` shards from `first` on: a whole subtree of the binary tree over all the shards.
struct Subtree {
  std::int64_t first = 0;
  std::int64_t count = 1;
  Totals totals;

  void transfer(Archive& archive) { archive(first, count, totals); }
};

// What a run of shards leaves: the fewest subtrees that cover it, and its strands.
struct Stretch {
  std::vector<Subtree> sums;
  std::vector<kernels::Strand> strands;

  void add(Subtree tree) {
    while (!sums.empty() && sums.back().count == tree.count && (sums.back().first ^ tree.first) == tree.count) {
      Subtree left = std::move(sums.back());
      sums.pop_back();
      left.totals.add(tree.totals);
      left.count *= 2;
      tree = std::move(left);
    }
    sums.push_back(std::move(tree));
  }

  void append(Stretch later) {
    for (Subtree& tree : later.sums) add(std::move(tree));
    if (strands.empty()) std::swap(strands, later.strands);
    strands.insert(strands.end(), later.strands.begin(), later.strands.end());
  }

  [[nodiscard]] bool has_fault() const {
    return std::ranges::any_of(sums,
                               [](const Subtree& tree) { return tree.totals.tally.fault != kernels::no_particle; });
  }

  void transfer_strands(Archive& archive) {
    for (auto& [reference, weight, largest_log_weight, chosen] : strands)
      archive(reference, weight, largest_log_weight, chosen);
  }
  void transfer(Archive& archive) {
    archive(sums);
    strands.resize(archive.count(strands.size(), sizeof(kernels::Strand)));
    transfer_strands(archive);
  }
};

// Hands out the shards [first, end) in order, and adds up their totals in the same order.
class Ledger {
 public:
  Ledger(const Plan& plan, std::int64_t first, std::int64_t end, std::int64_t backlog)
      : first_(first),
        end_(end),
        backlog_(backlog),
        strands_per_shard_(plan.layout.strands() / plan.layout.thinning),
        next_(first),
        merged_(first) {
    stretch_.strands.resize((end - first) * strands_per_shard_);
  }

  [[nodiscard]] std::span<kernels::Strand> strands_of(std::int64_t shard) {
    return std::span(stretch_.strands).subspan((shard - first_) * strands_per_shard_, strands_per_shard_);
  }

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
    for (; merged_ < end_ && waiting_.contains(merged_); ++merged_)
      stretch_.add({merged_, 1, std::move(waiting_.extract(merged_).mapped())});
    progress_.notify_all();
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    end_ = 0;
    progress_.notify_all();
  }

  Stretch close() { return std::move(stretch_); }

 private:
  std::mutex mutex_;
  std::condition_variable progress_;
  std::int64_t first_;
  std::atomic<std::int64_t> end_;
  std::int64_t backlog_;
  std::int64_t strands_per_shard_;
  std::int64_t next_;
  std::int64_t merged_;
  std::map<std::int64_t, Totals> waiting_;
  Stretch stretch_;
};

void take_shards(const Source& source, kernels::Device& device, const Plan& plan, std::uint64_t seed, Ledger& ledger) {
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
    ledger.give(*shard, population.collect(ledger.strands_of(*shard)));
  }
}

Stretch sweep_shards(const Source& source, kernels::Device& device, const Plan& plan, std::uint64_t seed,
                     std::int64_t first, std::int64_t end) {
  const std::int64_t shard_bytes = static_cast<std::int64_t>(sizeof(Moments)) * (source.columns + 1);
  Ledger ledger(plan, first, end, device.threads() + backlog_bytes / shard_bytes);
  device.share(static_cast<int>(std::min<std::int64_t>(end - first, device.threads())), [&](int /*worker*/) {
    try {
      take_shards(source, device, plan, seed, ledger);
    } catch (...) {
      ledger.abandon();
      throw;
    }
  });
  return ledger.close();
}

// Where the round that starts at this shard ends.
std::int64_t round_end(const Plan& plan, std::int64_t first, const Ranks& ranks, int threads) {
  if (ranks.size() == 1) return plan.shards();
  const std::int64_t end = std::max(first * round_growth, first + first_round_per_thread * ranks.size() * threads);
  return 2 * end > plan.shards() ? plan.shards() : end;
}

// The shards before `end`, which have no fault.
void transfer_start(Archive& archive, Stretch& stretch, std::int64_t& end, const Plan& plan, std::int64_t columns) {
  archive(end, stretch.sums);
  archive.require(end >= 0 && end <= plan.shards() && !stretch.has_fault());
  std::int64_t covered = 0;
  for (const Subtree& tree : stretch.sums) {
    archive.require(tree.first == covered && tree.count > 0 && tree.count <= end &&
                    std::ssize(tree.totals.columns) == columns);
    for (const Moments& column : tree.totals.columns) archive.require(column.w == 0 || !(column.high < column.low));
    covered += tree.count;
  }
  archive.require(covered == end);
  stretch.strands.resize(end * (plan.layout.strands() / plan.layout.thinning));
  stretch.transfer_strands(archive);
  for (const kernels::Strand& strand : stretch.strands) archive.require(strand.largest_log_weight < kernels::unbounded);
}

}  // namespace

void transfer(Archive& archive, Totals& totals) {
  auto& [reference, weight, squared_weight, fault] = totals.tally;
  archive(reference, weight, squared_weight, fault);
  totals.columns.resize(archive.count(totals.columns.size(), sizeof(Moments)));
  for (auto& [centre, low, high, w, wd, wdd, ww, wwd, wwdd] : totals.columns)
    archive(centre, low, high, w, wd, wdd, ww, wwd, wwdd);
}

Plan plan_sweep(DeviceKind device, std::int64_t particles, std::int64_t columns, std::int64_t draws) {
  const Budget& budget = device == DeviceKind::cuda ? gpu_budget : cpu_budget;
  const std::int64_t wanted = strands_per_draw * draws;
  // For each column a group has its moments, and on a GPU enough rows of values to be worth summing across a warp.
  const std::int64_t group_bytes = device == DeviceKind::cuda ? sizeof(double) * 4 * budget.lanes : sizeof(Moments);
  const std::int64_t room = budget.bytes / (group_bytes * (columns + 1));
  const auto shards = std::clamp<std::int64_t>(std::llround(std::floor(std::sqrt(particles / budget.shard_scale))), 1,
                                               budget.most_shards);
  const std::int64_t width = std::max<std::int64_t>(budget.lanes, std::min(room * budget.lanes, budget.strands));
  const std::int64_t planned = std::max({wanted, budget.strands, shards * width});
  const std::int64_t depth = divide_up(particles, planned);

  kernels::Layout layout{.lanes = budget.lanes};
  const std::int64_t groups =
      divide_up(std::min(divide_up(particles, shards), budget.smallest_shard), depth * layout.lanes);
  layout.groups = std::max<std::int64_t>(1, std::min({groups, room, budget.largest_launch / layout.lanes}));
  const std::int64_t strands = divide_up(particles, depth);
  layout.thinning = static_cast<std::int64_t>(
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(strands / wanted, 1, layout.strands())));
  const std::int64_t multiple = divide_up(layout.thinning, layout.lanes);
  layout.groups = divide_up(layout.groups, multiple) * multiple;
  const std::int64_t launch =
      std::min(budget.largest_launch, budget.bytes / static_cast<std::int64_t>(sizeof(double) * (columns + 1)));
  const std::int64_t most_rows = std::max<std::int64_t>(1, launch / layout.strands());
  layout.rows = divide_up(depth, divide_up(depth, most_rows));
  return {particles, layout.strands() * depth, layout};
}

Sweep sweep(const Source& source, kernels::Device& device, const Plan& plan, std::uint64_t seed, const Ranks& ranks,
            const Journal& journal) {
  Stretch whole;
  std::int64_t first = 0;
  const State state = [&](Archive& archive) { transfer_start(archive, whole, first, plan, source.columns); };
  const std::string entry = fmt::format("{} {} in shards of {}", sweep_entries, plan.particles, plan.shard_size);
  std::ignore = journal.recall(entry, state);
  ranks.broadcast(first);
  for (std::int64_t brief = first_round_per_thread * ranks.size() * device.threads();;) {
    std::int64_t end =
        first == plan.shards() || whole.has_fault() ? first : round_end(plan, first, ranks, device.threads());
    if (journal.saves()) end = std::min(end, first + brief);
    ranks.broadcast(end);
    if (end == first) break;
    const auto began = std::chrono::steady_clock::now();
    Stretch round = sweep_shards(source, device, plan, seed, first + ranks.share_start(end - first, ranks.rank()),
                                 first + ranks.share_start(end - first, ranks.rank() + 1));
    ranks.gather(round, [](Stretch& earlier, Stretch later) { earlier.append(std::move(later)); });
    if (ranks.leads()) whole.append(std::move(round));
    first = end;
    if (!journal.due() && std::chrono::steady_clock::now() - began < brief_round)
      brief = std::min(2 * brief, plan.shards());
    if (!whole.has_fault()) journal.offer(entry, state);
  }
  if (!whole.has_fault()) journal.keep(entry, state);
  Subtree all;
  for (const Subtree& tree : whole.sums) all.totals.add(tree.totals);
  ranks.broadcast(all);
  return {std::move(all.totals), std::move(whole.strands)};
}

}  // namespace mote::inference
