// Weighing and resampling. The tree splits the range of children among its nodes from the root down, so a run needs
// nothing from its neighbours, and what has no weight gets an empty range whatever the rounding.
#include "kernels/population/each.hpp"

namespace mote::kernels {
namespace {

// Clans are founded anew when the younger ones have gathered this variance, and so count as about 40.
constexpr double refounding_variance = 0.025;

#ifdef __CUDACC__
constexpr std::int64_t longest_run = gpu_run_length;
#else
constexpr std::int64_t longest_run = cpu_run_length;
#endif

MOTE_EVERYWHERE bool is_over(const Selection& task) { return *task.halted != 0 && *task.halted <= task.step; }

MOTE_EVERYWHERE std::int64_t lesser(std::int64_t a, std::int64_t b) { return a < b ? a : b; }

struct Run {
  std::int64_t island;
  // Its number in the island, and its first particle in the population.
  std::int64_t number;
  std::int64_t first;
  int length;
};

MOTE_EVERYWHERE Run run_at(const Selection& task, std::int64_t item) {
  const WeightTree& tree = task.tree;
  const std::int64_t island = task.islands == 1 ? 0 : item / tree.width[0];
  const std::int64_t number = item - island * tree.width[0];
  const std::int64_t start = number * tree.run_length;
  return {island, number, island * tree.size + start, static_cast<int>(lesser(tree.run_length, tree.size - start))};
}

MOTE_EVERYWHERE void exponentiate(const double* log_weights, double reference, int length, double* weights) {
  MOTE_PRAGMA(omp simd)
  for (int i = 0; i < length; ++i) weights[i] = weight_of(log_weights[i] - reference);
}

// Part of the line on which child j stands at j + offset.
struct Stretch {
  double low;
  double high;

  // The point that has `part` of `whole` before it. The ends are exact.
  [[nodiscard]] MOTE_EVERYWHERE double at(double part, double whole) const {
    const double point = low + part * ((high - low) / whole);
    return part < whole && point < high ? point : high;
  }
};

MOTE_EVERYWHERE Stretch stretch_of(const WeightTree& tree, const Run& run) {
  Stretch stretch{0, static_cast<double>(tree.size)};
  std::int64_t span = 1;
  for (int level = 2; level < tree.levels; ++level) span *= tree_fan;
  for (int level = tree.levels - 2; level >= 0; --level, span /= tree_fan) {
    const std::int64_t number = run.number / span;
    const WeightNode* node = tree.nodes[level] + run.island * tree.width[level] + number;
    const double whole = tree.nodes[level + 1][run.island * tree.width[level + 1] + number / tree_fan].weight;
    stretch = {stretch.at(number % tree_fan == 0 ? 0 : node[-1].cumulative, whole),
               stretch.at(node->cumulative, whole)};
  }
  return stretch;
}

// Most parents have few children, so a CPU writes a fixed number, which the next parent overwrites.
MOTE_EVERYWHERE void fill(std::int32_t* ancestors, std::int32_t begin, std::int32_t end, std::int32_t limit,
                          std::int32_t parent) {
#ifndef __CUDACC__
  constexpr int batch = 8;
  if (limit - begin >= batch) {
    MOTE_PRAGMA(omp simd)
    for (int i = 0; i < batch; ++i) ancestors[std::int64_t{begin} + i] = parent;
    begin += batch;
  }
#endif
  for (; begin < end && begin < limit; ++begin) ancestors[begin] = parent;
}

}  // namespace

MOTE_EVERYWHERE void perform(const Weigh& task, std::int64_t item) {
  if (is_over(task)) return;
  const Run run = run_at(task, item);
  const double* log_weights = task.log_weights + run.first;
  double top = -unbounded;
  double faults = 0;
  MOTE_PRAGMA(omp simd reduction(max : top) reduction(+ : faults))
  for (int i = 0; i < run.length; ++i) {
    top = log_weights[i] > top ? log_weights[i] : top;
    faults += log_weights[i] < unbounded ? 0 : 1;
  }
  double sum = 0;
  double squares = 0;
  MOTE_PRAGMA(omp simd reduction(+ : sum, squares))
  for (int i = 0; i < run.length; ++i) {
    const double weight = weight_of(log_weights[i] - top);
    sum += weight;
    squares += weight * weight;
  }
  task.tree.nodes[0][item] = {top, faults > 0 ? NAN : sum, squares, 0};
}

MOTE_EVERYWHERE void perform(const Merge& task, std::int64_t item) {
  if (is_over(task)) return;
  const WeightTree& tree = task.tree;
  const std::int64_t below = tree.width[task.level - 1];
  const std::int64_t first = item % tree.width[task.level] * tree_fan;
  WeightNode* children = tree.nodes[task.level - 1] + item / tree.width[task.level] * below + first;
  const std::int64_t count = lesser(tree_fan, below - first);
  WeightNode node;
  for (std::int64_t i = 0; i < count; ++i)
    node.reference = children[i].reference > node.reference ? children[i].reference : node.reference;
  for (std::int64_t i = 0; i < count; ++i) {
    const bool negligible = children[i].reference < node.reference + negligible_log_weight;
    const double factor = negligible ? 0 : rescaling(children[i].reference, node.reference);
    node.weight += children[i].weight * factor;
    node.squared_weight += children[i].squared_weight * factor * factor;
    children[i].cumulative = node.weight;
  }
  tree.nodes[task.level][item] = node;
}

MOTE_EVERYWHERE void perform(const Decide& task, std::int64_t item) {
  if (is_over(task)) return;
  const WeightNode root = task.tree.nodes[task.tree.levels - 1][item];
  const auto size = static_cast<double>(task.tree.size);
  const bool alive = root.weight > 0;
  const bool finished = task.shared[written_word] != task.ticket || task.shared[point_word] == finished_point;

  Island island = task.islands_before[item];
  if (island.resampled) island.settled = island.log_evidence;
  island.faulty = std::isnan(root.weight);
  island.largest_log_weight = root.reference;
  island.log_evidence = alive ? island.settled + root.reference + ::log(root.weight / size) : -unbounded;
  island.ess = alive ? ::fmin(root.weight * root.weight / root.squared_weight, size) : 0;
  if (island.ess < island.least_ess) {
    island.least_ess = island.ess;
    island.least_ess_step = task.step;
  }
  const bool uneven = task.shared[observed_word] == task.ticket && island.ess < task.threshold * size;
  island.resampled = alive && (finished || uneven);
  task.islands_after[item] = island;
  if (item > 0) return;
  task.shared[gathers_word] = static_cast<std::int64_t>(task.islands > 1 || island.resampled);
  if (finished || (task.islands == 1 && !alive)) *task.halted = task.step + 1;
}

MOTE_EVERYWHERE void perform(const Resample& task, std::int64_t item) {
  if (is_over(task) || task.shared[gathers_word] == 0) return;
  const Run run = run_at(task, item);
  const auto first = static_cast<std::int32_t>(run.first);
  if (!task.islands_after[run.island].resampled) {
    for (int i = 0; i < run.length; ++i) task.ancestors[run.first + i] = ~(first + i);
    return;
  }
  // A coarse offset is subtracted from any place exactly.
  const double offset = (::floor(uniform(task.seeds[run.island], task.step) * 0x1p20) + 0.5) * 0x1p-20;
  const auto child_at = [offset](double point) { return static_cast<std::int32_t>(::ceil(point - offset)); };
  const Stretch stretch = stretch_of(task.tree, run);
  std::int32_t begin = child_at(stretch.low);
  const std::int32_t limit = child_at(stretch.high);
  if (begin == limit) return;

  alignas(64) std::array<double, longest_run> cumulative;
  exponentiate(task.log_weights + run.first, task.tree.nodes[0][item].reference, run.length, cumulative.data());
  double total = 0;
  for (int i = 0; i < run.length; ++i) cumulative[i] = total += cumulative[i];
  alignas(64) std::array<std::int32_t, longest_run> ends;
  MOTE_PRAGMA(omp simd)
  for (int i = 0; i < run.length; ++i) ends[i] = child_at(stretch.at(cumulative[i], total));
  std::int32_t* ancestors = task.ancestors + run.island * task.tree.size;
  for (int i = 0; i < run.length; begin = ends[i++]) fill(ancestors, begin, ends[i], limit, first + i);
}

MOTE_EVERYWHERE void perform(const Inherit& task, std::int64_t item) {
  if (is_over(task)) return;
  const bool older = item % 2 == 0;
  std::int64_t bound = (older ? task.lineage_before->older : task.lineage_before->younger)[item / 2];
  if (task.islands_after->resampled) {
    std::int64_t children = 0;
    for (std::int64_t span = task.tree.size; span > 0; span /= 2) {
      const std::int64_t half = (span + 1) / 2;
      children += task.ancestors[children + half - 1] < bound ? half : 0;
    }
    bound = children;
  }
  (older ? task.lineage_after->older : task.lineage_after->younger)[item / 2] = static_cast<std::int32_t>(bound);
}

// The variance of a sum of parts that are correlated only with their neighbours is the sum, over each part, of the
// variance of it with the next one, less that of the next one alone.
MOTE_EVERYWHERE void perform(const Refound& task, std::int64_t /*item*/) {
  if (is_over(task)) return;
  Lineage& lineage = *task.lineage_after;
  lineage.settled_variance = task.lineage_before->settled_variance;
  lineage.variance = task.lineage_before->variance;
  if (!task.islands_after->resampled) return;
  const std::int64_t size = task.tree.size;
  const auto variance_of = [&](const Lineage::Clans& bounds) {
    return variance_since(task.clans, size, [&](std::int64_t clan) { return bounds[clan + 1] - bounds[clan]; });
  };
  lineage.variance = lineage.settled_variance + variance_of(lineage.older);
  const double recent = variance_of(lineage.younger);
  if (recent < refounding_variance) return;
  lineage.settled_variance = lineage.variance - recent;
  for (std::int64_t clan = 0; clan <= task.clans; ++clan) {
    lineage.older[clan] = lineage.younger[clan];
    lineage.younger[clan] = founding_bound(clan, task.clans, size);
  }
}

MOTE_EVERYWHERE void perform(const Exponentiate& task, std::int64_t item) {
  const std::int64_t first = item * task.run_length;
  exponentiate(task.log_weights + first, task.island->largest_log_weight,
               static_cast<int>(lesser(task.run_length, task.count - first)), task.weights + first);
}

MOTE_TASK(Weigh);
MOTE_TASK(Merge);
MOTE_TASK(Decide);
MOTE_TASK(Resample);
MOTE_TASK(Inherit);
MOTE_TASK(Refound);
MOTE_TASK(Exponentiate);

}  // namespace mote::kernels
