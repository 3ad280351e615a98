// Weighing and resampling. The tree splits the range of children among its nodes from the root down, so a run needs
// nothing from its neighbours, and what has no weight gets an empty range whatever the rounding.
#include "kernels/population/each.hpp"
#include "kernels/population/tasks.hpp"

namespace mote::kernels {
namespace {

// Clans are founded anew when the younger ones have gathered this variance, and so count as about 40.
constexpr double refounding_variance = 0.025;

// The most particles of a run that fall to one member of a team.
constexpr int longest_share = (team_size == 1 ? cpu_run_length : gpu_run_length) / team_size;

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

// One member's share of a run's log weights. A GPU loads them all at once into registers, and fills up with dead ones.
class Share {
 public:
  MOTE_EVERYWHERE Share(const double* log_weights, int length) : log_weights_(log_weights), length_(length) {
    for (int k = 0; k < static_cast<int>(held_.size()); ++k)
      held_[k] = place(k) < length ? log_weights[place(k)] : -unbounded;
  }

  [[nodiscard]] MOTE_EVERYWHERE int size() const { return team_size == 1 ? length_ : longest_share; }
  [[nodiscard]] MOTE_EVERYWHERE static int place(int k) { return k * team_size + member(); }
  MOTE_EVERYWHERE double operator[](int k) const { return team_size == 1 ? log_weights_[k] : held_[k]; }

 private:
  const double* log_weights_;
  int length_;
  std::array<double, team_size == 1 ? 0 : longest_share> held_;
};

// Rounds a weight so that sums up to `bound` are exact in any order. Then they never fall from one particle to the
// next, and stay level at a weight of zero.
MOTE_EVERYWHERE double coarse(double weight, double bound) { return (weight + bound) - bound; }

MOTE_EVERYWHERE double weight_in_run(double relative) { return coarse(weight_of(relative), longest_share * team_size); }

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

// Gives the children from `begin` on to the parents from `first` on, whose families stop at `ends`. The size of a
// family cannot be predicted, so each parent marks only its first child, unless a later one overwrites that.
MOTE_EVERYWHERE void fill_alone(std::int32_t* ancestors, std::int32_t begin, const std::int32_t* ends, int parents,
                                std::int32_t first) {
  const std::int32_t limit = ends[--parents];
  while (parents > 0 && ends[parents - 1] == limit) --parents;
  for (std::int32_t child = begin; child < limit; ++child) ancestors[child] = 0;
  ancestors[begin] = first;
  MOTE_PRAGMA(GCC unroll 4)
  for (int i = 0; i < parents; ++i) ancestors[ends[i]] = first + i + 1;
  std::int32_t parent = 0;
  MOTE_PRAGMA(omp simd reduction(inscan, max : parent))
  for (std::int32_t child = begin; child < limit; ++child) {
    parent = ancestors[child] > parent ? ancestors[child] : parent;
    MOTE_PRAGMA(omp scan inclusive(parent))
    ancestors[child] = parent;
  }
}

// The same for one parent in each member, and moves `begin` on. The whole team helps with a large family.
MOTE_EVERYWHERE void fill_together(std::int32_t* ancestors, std::int32_t& begin, std::int32_t end,
                                   std::int32_t parent) {
  constexpr int large = 16;
  const std::int32_t before = held_by(member() - 1, end);
  const std::int32_t own = member() == 0 ? begin : before;
  MOTE_ROLLED
  for (std::int32_t child = end - own < large ? own : end; child < end; ++child) ancestors[child] = parent;
  for (unsigned waiting = votes(end - own >= large); waiting != 0; waiting &= waiting - 1) {
    const int other = count_of(~waiting & (waiting - 1));
    const std::int32_t last = held_by(other, end);
    MOTE_ROLLED
    for (std::int32_t child = held_by(other, own) + member(); child < last; child += team_size)
      ancestors[child] = parent - member() + other;
  }
  begin = held_by(team_size - 1, end);
}

MOTE_EVERYWHERE void merge_node(const WeightTree& tree, int level, std::int64_t item) {
  const std::int64_t below = tree.width[level - 1];
  const std::int64_t first = item % tree.width[level] * tree_fan;
  WeightNode* children = tree.nodes[level - 1] + item / tree.width[level] * below + first;
  const std::int64_t count = lesser(tree_fan, below - first);
  WeightNode node;
  for (std::int64_t i = member(); i < count; i += team_size)
    node.reference = children[i].reference > node.reference ? children[i].reference : node.reference;
  node.reference = team_max(node.reference);

  std::array<double, tree_fan / team_size> weights{};
  double bound = 0;
  for (std::int64_t i = member(); i < count; i += team_size) {
    const bool negligible = children[i].reference < node.reference + negligible_log_weight;
    const double factor = negligible ? 0 : rescaling(children[i].reference, node.reference);
    bound += weights[i / team_size] = children[i].weight * factor;
    node.squared_weight += children[i].squared_weight * factor * factor;
  }
  node.squared_weight = team_sum(node.squared_weight);
  bound = 2 * team_sum(bound);
  for (std::int64_t i = 0; i < count; i += team_size) {
    const double cumulative = running_sum(coarse(weights[i / team_size], bound), node.weight);
    if (i + member() < count) children[i + member()].cumulative = cumulative;
  }
  if (member() == 0) tree.nodes[level][item] = node;
}

MOTE_EVERYWHERE void decide(const Selection& task, std::int64_t item) {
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

MOTE_EVERYWHERE void climb(const Selection& task, const Run& run) {
  const WeightTree& tree = task.tree;
  std::int64_t number = run.number;
  for (int level = 1; level < tree.levels; ++level) {
    number /= tree_fan;
    const std::int64_t node = run.island * tree.width[level] + number;
    if (!arrives_last(tree.nodes[level][node].arrivals, lesser(tree_fan, tree.width[level - 1] - number * tree_fan)))
      return;
    merge_node(tree, level, node);
  }
  if (member() == 0) decide(task, run.island);
}

MOTE_EVERYWHERE void pass_on(const Lineage& __restrict before, Lineage& __restrict after) {
  MOTE_UNROLLED
  for (int clan = member(); clan <= most_clans; clan += team_size) {
    after.older[clan] = before.older[clan];
    after.younger[clan] = before.younger[clan];
  }
  if (member() != 0) return;
  after.settled_variance = before.settled_variance;
  after.variance = before.variance;
}

// The variance of a sum of parts that are correlated only with their neighbours is the sum, over each part, of the
// variance of it with the next one, less that of the next one alone.
MOTE_EVERYWHERE void refound(const Selection& task) {
  Lineage& lineage = *task.lineage_after;
  const std::int64_t size = task.tree.size;
  const auto variance_of = [&](const Lineage::Clans& bounds) {
    return variance_since(task.clans, size, [&](std::int64_t clan) { return bounds[clan + 1] - bounds[clan]; });
  };
  const double settled = task.lineage_before->settled_variance;
  const double variance = settled + variance_of(lineage.older);
  const double recent = variance_of(lineage.younger);
  const bool founds = recent >= refounding_variance;
  if (member() == 0) {
    lineage.variance = variance;
    lineage.settled_variance = founds ? variance - recent : settled;
  }
  for (std::int64_t clan = member(); founds && clan <= task.clans; clan += team_size) {
    lineage.older[clan] = lineage.younger[clan];
    lineage.younger[clan] = founding_bound(clan, task.clans, size);
  }
}

MOTE_EVERYWHERE void complete_lineage(const Selection& task) {
  task.islands_after->resampled ? refound(task) : pass_on(*task.lineage_before, *task.lineage_after);
  if (member() == 0 && task.note != nullptr) *task.note = {task.islands_after->ess, task.lineage_after->variance};
}

// How many of some rising numbers lie below `bound`. Each member probes one point of what is left.
MOTE_EVERYWHERE std::int64_t count_below(const std::int32_t* numbers, std::int64_t size, std::int64_t bound) {
  std::int64_t below = 0;
  for (std::int64_t span = size; span > 0; span /= team_size + 1) {
    const std::int64_t part = span / (team_size + 1) + 1;
    const std::int64_t probe = below + (member() + 1) * part - 1;
    below += part * count_of(votes(probe < size && numbers[probe] < bound));
  }
  return below;
}

// Moves the bounds that lie in the run to its children, which stand from `begin` to `limit`.
MOTE_EVERYWHERE void inherit(const Selection& task, const Run& run, std::int32_t begin, std::int32_t limit,
                             const Lineage::Clans& before, Lineage::Clans& after) {
  const std::int64_t end = run.first + run.length + static_cast<int>(run.first + run.length == task.tree.size);
  for (std::int64_t clan = count_below(before.data(), task.clans + 1, run.first);
       clan <= task.clans && before[clan] < end; ++clan) {
    const std::int64_t child = begin + count_below(task.ancestors + begin, limit - begin, before[clan]);
    if (member() == 0) after[clan] = static_cast<std::int32_t>(child);
  }
}

// Clang 19 cannot compile a scan inside a template.
[[maybe_unused]] MOTE_EVERYWHERE double accumulate_in_place(double* values, int count) {
  double total = 0;
  MOTE_PRAGMA(omp simd reduction(inscan, + : total))
  for (int k = 0; k < count; ++k) {
    total += values[k];
    MOTE_PRAGMA(omp scan inclusive(total))
    values[k] = total;
  }
  return total;
}

// `child_at` gives the first child from a share of the run's weight on.
template <class ChildAt>
MOTE_EVERYWHERE void give_children(const Selection& task, const Run& run, double reference, std::int32_t begin,
                                   const ChildAt& child_at) {
  const auto first = static_cast<std::int32_t>(run.first);
  const Share log_weights(task.log_weights + run.first, run.length);
  alignas(64) std::array<double, longest_share> cumulative;
  MOTE_VECTOR_LOOP()
  for (int k = 0; k < log_weights.size(); ++k) cumulative[k] = weight_in_run(log_weights[k] - reference);
  double total = 0;
  if constexpr (team_size == 1) {
    total = accumulate_in_place(cumulative.data(), run.length);
  } else {
    MOTE_UNROLLED
    for (int k = 0; k < longest_share; ++k) cumulative[k] = running_sum(cumulative[k], total);
  }
  alignas(64) std::array<std::int32_t, longest_share> ends;
  MOTE_VECTOR_LOOP()
  for (int k = 0; k < log_weights.size(); ++k) ends[k] = child_at(cumulative[k], total);
  std::int32_t* ancestors = task.ancestors + run.island * task.tree.size;
  if constexpr (team_size == 1) {
    fill_alone(ancestors, begin, ends.data(), run.length, first);
  } else {
    MOTE_UNROLLED
    for (int k = 0; k < longest_share; ++k) fill_together(ancestors, begin, ends[k], first + Share::place(k));
  }
}

MOTE_EVERYWHERE void resample(const Selection& task, std::int64_t item) {
  const Run run = run_at(task, item);
  if (!task.islands_after[run.island].resampled) {
    for (int i = member(); i < run.length; i += team_size)
      task.ancestors[run.first + i] = ~static_cast<std::int32_t>(run.first + i);
    return;
  }
  // A coarse offset is subtracted from any place exactly.
  const double offset = (::floor(uniform(task.seeds[run.island], task.step) * 0x1p20) + 0.5) * 0x1p-20;
  const auto child_at = [offset](double point) { return static_cast<std::int32_t>(::ceil(point - offset)); };
  const Stretch stretch = stretch_of(task.tree, run);
  const std::int32_t begin = child_at(stretch.low);
  const std::int32_t limit = child_at(stretch.high);
  if (begin < limit) {
    give_children(task, run, task.tree.nodes[0][item].reference, begin,
                  [=](double part, double whole) { return child_at(stretch.at(part, whole)); });
  }
  if (task.islands > 1) return;
  wait_for_team();
  inherit(task, run, begin, limit, task.lineage_before->older, task.lineage_after->older);
  inherit(task, run, begin, limit, task.lineage_before->younger, task.lineage_after->younger);
}

}  // namespace

MOTE_EVERYWHERE void perform(const Weigh& task, std::int64_t item) {
  if (is_over(task)) return;
  const Run run = run_at(task, item);
  const Share log_weights(task.log_weights + run.first, run.length);
  double top = -unbounded;
  double faults = 0;
  MOTE_VECTOR_LOOP(reduction(max : top) reduction(+ : faults))
  for (int k = 0; k < log_weights.size(); ++k) {
    top = log_weights[k] > top ? log_weights[k] : top;
    faults += log_weights[k] < unbounded ? 0 : 1;
  }
  top = team_max(top);
  double sum = 0;
  double squares = 0;
  MOTE_VECTOR_LOOP(reduction(+ : sum, squares))
  for (int k = 0; k < log_weights.size(); ++k) {
    const double weight = weight_in_run(log_weights[k] - top);
    sum += weight;
    squares += weight * weight;
  }
  const WeightNode leaf{top, team_sum(faults > 0 ? NAN : sum), team_sum(squares)};
  if (member() == 0) task.tree.nodes[0][item] = leaf;
  if (team_size > 1) climb(task, run);
}

MOTE_EVERYWHERE void perform(const Merge& task, std::int64_t item) {
  if (!is_over(task)) merge_node(task.tree, task.level, item);
}

MOTE_EVERYWHERE void perform(const Decide& task, std::int64_t item) {
  if (!is_over(task) && member() == 0) decide(task, item);
}

MOTE_EVERYWHERE void perform(const Resample& task, std::int64_t item) {
  const bool gathers = task.shared[gathers_word] != 0;
  if (is_over(task)) return;
  if (gathers) resample(task, item);
  if (team_size == 1 || task.islands > 1) return;
  if (gathers ? arrives_last(task.tree.nodes[task.tree.levels - 1]->arrivals, task.tree.width[0]) : item == 0)
    complete_lineage(task);
}

MOTE_EVERYWHERE void perform(const Refound& task, std::int64_t /*item*/) {
  if (!is_over(task)) complete_lineage(task);
}

MOTE_EVERYWHERE void perform(const Exponentiate& task, std::int64_t item) {
  const std::int64_t first = item * task.run_length;
  const std::int64_t end = lesser(first + task.run_length, task.count);
  const double reference = task.island->largest_log_weight;
  const double* log_weights = task.log_weights;
  double* weights = task.weights;
  MOTE_PRAGMA(omp simd)
  for (std::int64_t i = first + member(); i < end; i += team_size) weights[i] = weight_of(log_weights[i] - reference);
}

MOTE_TASK(Weigh);
MOTE_TASK(Merge);
MOTE_TASK(Decide);
MOTE_TASK(Resample);
MOTE_TASK(Refound);
MOTE_TASK(Exponentiate);

}  // namespace mote::kernels
