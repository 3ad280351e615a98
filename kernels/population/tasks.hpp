// The work on a filter's population, as tasks of many independent items. selection.cpp and paths.cpp say what an item
// does, and are compiled once for the host and once for CUDA. No result depends on the order in which items run.
// An item is the work of one thread, or with `for_teams` of one team.
#pragma once

#include <array>

#include "kernels/population/team.hpp"
#include "kernels/steps/protocol.hpp"

namespace mote::kernels {

// The particles in a run, which is one team's work.
inline constexpr std::int64_t cpu_run_length = 1024;
inline constexpr std::int64_t gpu_run_length = 512;
inline constexpr std::int64_t tree_fan = 32;
inline constexpr int most_tree_levels = 8;

// The weight of a run of particles, or of some runs, relative to exp(reference). It is NaN if one has met a fault.
struct WeightNode {
  double reference = -unbounded;
  double weight = 0;
  double squared_weight = 0;
  // With that of the siblings before it, and relative to their parent's reference.
  double cumulative = 0;
  // On a GPU, how many of its children are complete.
  int arrivals = 0;
};

// For each island of `size` particles, a tree whose leaves are runs. The last level has one node for each island.
struct WeightTree {
  std::int64_t size = 0;
  std::int64_t run_length = 0;
  int levels = 0;
  std::array<std::int64_t, most_tree_levels> width{};
  std::array<WeightNode*, most_tree_levels> nodes{};
};

// A tree that has yet to be given its nodes.
inline WeightTree shape_tree(std::int64_t size, std::int64_t run_length) {
  WeightTree tree{.size = size, .run_length = run_length, .levels = 1, .width = {(size - 1) / run_length + 1}};
  for (; tree.width[tree.levels - 1] > 1; ++tree.levels)
    tree.width[tree.levels] = (tree.width[tree.levels - 1] - 1) / tree_fan + 1;
  return tree;
}

// One filter after a step. Log weights count from the last resampling, and `settled` is the log evidence up to it.
struct Island {
  double settled = 0;
  double log_evidence = 0;
  double largest_log_weight = 0;
  double ess = 0;
  double least_ess = unbounded;
  std::int64_t least_ess_step = 0;
  bool resampled = false;
  bool faulty = false;
};

inline constexpr int most_clans = 256;

// Children stand in the order of their parents, so the descendants of neighbours stay neighbours, and a clan is a
// range of places. Clans are founded equal; how unequal they grow measures the error that shared ancestry causes.
struct Lineage {
  using Clans = std::array<std::int32_t, most_clans + 1>;
  // The younger clans become the older ones, and new ones are founded, before either kind dwindles to a few.
  Clans older{};
  Clans younger{};
  // The variance of the log evidence that arose before the older clans were founded, and in all.
  double settled_variance = 0;
  double variance = 0;
};

MOTE_EVERYWHERE std::int32_t founding_bound(std::int64_t clan, std::int64_t clans, std::int64_t size) {
  return static_cast<std::int32_t>(
      ::rint(static_cast<double>(clan) * (static_cast<double>(size) / static_cast<double>(clans))));
}

// The variance of the log evidence since some clans were founded, from their weights, which sum to `size`: the
// estimator of Chan and Lai (2013) and Lee and Whiteley (2018), over clans so that the noise of systematic resampling
// cancels.
template <class Weight>
MOTE_EVERYWHERE double variance_since(std::int64_t clans, std::int64_t size, const Weight& weight_of) {
  constexpr double most_drift = 0.99;
  double drift = 0;
  double crowding = 0;
  for (std::int64_t clan = member(); clan < clans; clan += team_size) {
    const double founded = founding_bound(clan + 1, clans, size) - founding_bound(clan, clans, size);
    const double change = weight_of(clan) - founded;
    drift += change * change;
    crowding += founded * founded;
  }
  drift = team_sum(drift);
  const double room = static_cast<double>(size) * static_cast<double>(size) - team_sum(crowding);
  return -::log1p(drift < most_drift * room ? -drift / room : -most_drift);
}

// What each step of a single island leaves in a ring, so that the host may look only now and then.
struct StepNote {
  double ess = 0;
  double variance = 0;
};
inline constexpr std::int64_t noted_steps = 32;

// What every task of one step is told. Once a step has set `halted` to its number plus 1, later steps do nothing.
struct Selection {
  static constexpr bool for_teams = true;

  WeightTree tree;
  std::int64_t islands = 1;
  std::int64_t step = 0;
  std::int64_t ticket = 0;
  double threshold = 0;
  std::int64_t clans = 0;
  std::int64_t* halted = nullptr;
  const std::uint64_t* seeds = nullptr;
  const double* log_weights = nullptr;
  const Island* islands_before = nullptr;
  const Lineage* lineage_before = nullptr;
  std::int64_t* shared = nullptr;
  Island* islands_after = nullptr;
  Lineage* lineage_after = nullptr;
  std::int32_t* ancestors = nullptr;
  StepNote* note = nullptr;
};

// A launch costs a GPU more than the small tasks do. There the team that completes a node's last child goes on to
// Merge the node, and at the root to Decide; and the last team to Resample goes on to Refound.

// An item is a run, whose leaf it sums.
struct Weigh : Selection {};
// An item is a node of the level, which sums its children.
struct Merge : Selection {
  int level = 0;
};
// An item is an island, which updates its evidence and decides whether to resample. The last step always does.
struct Decide : Selection {};
// An item is a run, which writes the ancestors of its children under systematic resampling, and moves the bounds
// of clans in it to the children.
struct Resample : Selection {};
// The one item completes the lineage of a single island: its variance, and new clans when it is time.
struct Refound : Selection {};

// An item is a run of the tree's length, whose weights it finds relative to the largest.
struct Exponentiate {
  static constexpr bool for_teams = true;

  std::int64_t count = 0;
  std::int64_t run_length = 0;
  const Island* island = nullptr;
  const double* log_weights = nullptr;
  double* weights = nullptr;
};

// An item is one of `strands` that take a group's places in turn, and sums the values there, or those that `paths`
// lists there. Without weights, all are 1.
struct Sum {
  std::int64_t strands = 1;
  const std::int32_t* bounds = nullptr;
  const double* values = nullptr;
  const double* weights = nullptr;
  const std::int32_t* paths = nullptr;
  // The groups' sums come first, and then those of their strands.
  std::int64_t groups = 0;
  Moments* sums = nullptr;
};
// An item is a group, which merges its strands.
struct Join : Sum {
  static constexpr bool for_teams = true;
};

// Item i copies the value of path picks[i], or of path i without picks. Without paths, path i is at place i.
struct Pick {
  const double* values = nullptr;
  const std::int32_t* paths = nullptr;
  const std::int32_t* picks = nullptr;
  double* into = nullptr;
};

// An item is a path, which moves from its place to the parent of that place. Without places, path i is at place i.
// Without a generation's shared words, it stays where it is.
struct Ascend {
  const std::int64_t* shared = nullptr;
  const std::int32_t* ancestors = nullptr;
  const std::int32_t* places = nullptr;
  std::int32_t* parents = nullptr;
};

// A Metropolis move of each path to another place of its island, from which its step might have started
// (Bunch and Godsill, 2013; Dau and Chopin, 2023). An item is a path.
struct Rewiring {
  std::int64_t size = 0;
  std::int64_t stride = 0;
  std::int64_t rows = 0;
  std::uint64_t seed = 0;
  std::int32_t* places = nullptr;
  std::int32_t* candidates = nullptr;
  const double* log_densities = nullptr;
  const double* candidate_log_densities = nullptr;
  const std::int64_t* signatures = nullptr;
  const std::int64_t* candidate_signatures = nullptr;
  double* values = nullptr;
  const double* candidate_values = nullptr;
  // Counts for each path the moves that took it to another parent's child.
  double* moves = nullptr;
  const std::int32_t* ancestors = nullptr;
};
struct Propose : Rewiring {};
struct Accept : Rewiring {};

// clang-format off
#define MOTE_EACH_TASK(DO) \
  DO(Weigh) DO(Merge) DO(Decide) DO(Resample) DO(Refound) DO(Exponentiate) \
  DO(Sum) DO(Join) DO(Pick) DO(Ascend) DO(Propose) DO(Accept)
// clang-format on

}  // namespace mote::kernels
