#include "inference/cluster/islands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "inference/cluster/pool.hpp"
#include "inference/counts.hpp"
#include "inference/nested/pmmh.hpp"
#include "inference/summaries.hpp"

namespace mote::inference {
namespace {

// Among many islands, a few are doubted by chance.
constexpr double most_doubted_share = 0.1;
// Islands disagree if they scatter this many times as far as their own errors say, and far enough to matter:
// in posterior sds for a mean, and relative to itself for the evidence.
constexpr double most_excess = 5;
constexpr double notable_scatter = 0.1;

// What every rank learns of every island.
struct Island {
  double log_evidence = 0;
  double log_evidence_se = 0;
  double ess = 0;
  std::int64_t particles = 0;
  std::int64_t inner_particles = 0;
  std::int64_t draws = 0;
  bool reliable = true;
  bool warns = false;

  void transfer(Archive& archive) {
    archive(log_evidence, log_evidence_se, ess, particles, inner_particles, draws, reliable, warns);
  }
};

// What goes up the tree.
struct Harvest {
  Pool variables;
  Pool filtered;
  std::int64_t particles = 0;
  std::vector<Weighing> weighings;
  // Of one island only.
  std::vector<Diagnostic> warnings;

  // An island that took fewer stages counts in the later ones with all its particles.
  void add(Harvest other) {
    variables.add(std::move(other.variables));
    filtered.add(std::move(other.filtered));
    if (other.weighings.size() > weighings.size()) {
      std::swap(weighings, other.weighings);
      std::swap(particles, other.particles);
    }
    for (std::size_t i = 0; i < weighings.size(); ++i)
      weighings[i].ess += i < other.weighings.size() ? other.weighings[i].ess : static_cast<double>(other.particles);
    particles += other.particles;
    if (warnings.empty()) warnings = std::move(other.warnings);
  }

  void transfer(Archive& archive) { archive(variables, filtered, particles, weighings, warnings); }
};

RunOptions island_options(const Ranks& ranks, RunOptions options) {
  check_counts(options);
  if (options.particles > 0 && options.particles < ranks.size())
    throw Error(fmt::format("{} ranks cannot share {} particles", ranks.size(), options.particles));
  options.particles =
      ranks.share_start(options.particles, ranks.rank() + 1) - ranks.share_start(options.particles, ranks.rank());
  const std::uint64_t seed = options.seed.value_or(0);
  std::seed_seq sequence{seed, seed >> 32U, static_cast<std::uint64_t>(ranks.rank())};
  options.seed = std::mt19937_64(sequence)();
  options.draws = std::max(options.draws, quantile_draws);
  return options;
}

Result run_island(const Ranks& ranks, const RunOptions& own, const std::function<Result(const RunOptions&)>& method) {
  try {
    return method(own);
  } catch (const Error& error) {
    if (own.stop != nullptr && *own.stop) throw;
    Diagnostic failure = error.diagnostic();
    failure.notes.push_back(fmt::format(
        "this is known only of one rank's island, and any count is per rank; -n counts the particles of all {} ranks",
        ranks.size()));
    throw Error(std::move(failure));
  }
}

// The islands' shares of the sum of exp(log_weight), and the log of its mean.
struct Shares {
  std::vector<double> of;
  double log_mean = 0;
};

Shares shares_by(const std::vector<Island>& islands, bool evidence) {
  const double top = evidence ? std::ranges::max(islands, {}, &Island::log_evidence).log_evidence : 0;
  Shares shares;
  for (const Island& island : islands) shares.of.push_back(evidence ? std::exp(island.log_evidence - top) : 1);
  const double total = std::accumulate(shares.of.begin(), shares.of.end(), 0.0);
  for (double& share : shares.of) share /= total;
  shares.log_mean = top + std::log(total / static_cast<double>(islands.size()));
  return shares;
}

class Archipelago {
 public:
  Archipelago(const Ranks& ranks, const RunOptions& options, Result own)
      : ranks_(ranks),
        options_(options),
        result_(std::move(own)),
        islands_(ranks.exchange(Island{result_.log_evidence, result_.log_evidence_se, result_.ess, result_.particles,
                                       result_.inner_particles,
                                       result_.variables.empty() ? max_draws : std::ssize(result_.variables[0].draws),
                                       result_.reliable, !result_.warnings.empty()})),
        chains_(result_.method == Method::pmmh),
        weighed_(!chains_ && !std::isnan(result_.log_evidence)),
        shares_(shares_by(islands_, weighed_)),
        random_(options.seed.value_or(0)) {}

  Result combine() {
    Harvest harvest = own_harvest();
    ranks_.gather(harvest, [](Harvest& earlier, Harvest later) { earlier.add(std::move(later)); });
    if (ranks_.leads()) {
      describe_run(harvest);
      if (!std::isnan(result_.log_evidence)) describe_evidence();
      describe_variables(harvest.variables);
      describe_filtered(harvest.filtered);
    }
    ranks_.broadcast(result_);
    return std::move(result_);
  }

 private:
  // The island whose warnings are passed on.
  [[nodiscard]] int spokesman() const {
    const auto gravity = [](const Island& island) { return std::pair(!island.reliable, island.warns); };
    return static_cast<int>(std::ranges::max_element(islands_, {}, gravity) - islands_.begin());
  }

  // Systematic resampling of the islands, which every rank works out alike.
  std::int64_t own_draws() {
    const auto count = static_cast<double>(std::ranges::min(islands_, {}, &Island::draws).draws);
    const double offset = std::uniform_real_distribution(0.0, 1 - 1e-6)(random_);
    const auto start = [&](int rank) {
      const double before = rank == ranks_.size() ? 1 : std::accumulate(&shares_.of[0], &shares_.of[rank], 0.0);
      return std::llround(std::ceil(std::min(before, 1.0) * count - offset));
    };
    return start(ranks_.rank() + 1) - start(ranks_.rank());
  }

  Harvest own_harvest() {
    Harvest harvest{
        .variables = {.draws = own_draws()}, .particles = result_.particles, .weighings = result_.weighings};
    for (const Summary& summary : std::exchange(result_.variables, {}))
      harvest.variables.values.push_back(pooled(summary, weighed_ ? result_.log_evidence : 0, harvest.variables.draws));
    for (const Summary& summary : std::exchange(result_.filtered, {}))
      harvest.filtered.values.push_back(pooled(summary, summary.log_evidence, 0));
    if (ranks_.rank() == spokesman()) harvest.warnings = result_.warnings;
    return harvest;
  }

  void describe_run(Harvest& harvest) {
    const std::string sharing = chains_ ? fmt::format("{} chains on each of {} ranks", pmmh_chains, ranks_.size())
                                        : fmt::format("{} islands, {}", ranks_.size(),
                                                      weighed_ ? "weighed by their evidence" : "equally weighted");
    result_.reason += (result_.reason.empty() ? "" : "; ") + sharing;
    result_.seed = options_.seed.value_or(0);
    result_.particles = harvest.particles;
    result_.inner_particles = std::ranges::max(islands_, {}, &Island::inner_particles).inner_particles;
    result_.weighings = std::move(harvest.weighings);
    double inverse_ess = 0;
    double doubted_weight = 0;
    for (std::size_t i = 0; i < islands_.size(); ++i) {
      inverse_ess += shares_.of[i] * shares_.of[i] / islands_[i].ess;
      if (!islands_[i].reliable) doubted_weight += shares_.of[i];
    }
    result_.ess = 1 / inverse_ess;
    const auto doubted = std::ranges::count(islands_, false, &Island::reliable);
    result_.reliable = std::max(doubted_weight, static_cast<double>(doubted) / ranks_.size()) <= most_doubted_share;
    result_.warnings = std::move(harvest.warnings);
    if (result_.warnings.empty()) return;
    result_.warnings[0].notes.push_back(
        fmt::format("for the share of rank {}; {} of the {} ranks {}", spokesman(),
                    doubted > 0 ? doubted : std::ranges::count(islands_, true, &Island::warns), ranks_.size(),
                    doubted > 0 ? "cannot trust theirs" : "gave warnings"));
  }

  void describe_evidence() {
    const Shares shares = shares_by(islands_, true);
    const double count = ranks_.size();
    double within = 0;
    double between = 0;
    for (std::size_t i = 0; i < islands_.size(); ++i) {
      if (shares.of[i] > 0) within = std::hypot(within, shares.of[i] * islands_[i].log_evidence_se);
      between = std::hypot(between, (shares.of[i] - 1 / count) * std::sqrt(count / (count - 1)));
    }
    result_.log_evidence = shares.log_mean;
    result_.log_evidence_se = std::max(within, between);
    judge("the evidence", within, between, notable_scatter / std::sqrt(count));
  }

  void describe_variables(Pool& pool) {
    if (pool.values.empty()) return;
    std::vector<std::int64_t> order(pool.draws);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    for (Pooled& value : pool.values) {
      Estimate found = estimate(value);
      Summary& summary = found.summary;
      if (value.runs < ranks_.size())
        summary.present *=
            value.totals.tally.weight * std::exp(value.totals.tally.reference - shares_.log_mean) / ranks_.size();
      if (summary.present == 0) continue;
      for (const std::int64_t draw : order) summary.draws.push_back(value.draws[draw]);
      value.draws = std::vector<double>();
      set_quantiles(summary);
      summary.draws.resize(std::min(pool.draws, options_.draws));
      if (chains_) summary.rhat = 1;
      if (summary.sd > 0 && std::isfinite(summary.sd)) judge_value(found);
      result_.variables.push_back(std::move(summary));
    }
  }

  void judge_value(Estimate& found) {
    Summary& summary = found.summary;
    if (chains_) {
      // The variance between all the halves of chains: that within a rank, and that between the ranks.
      const double runs = found.effective_runs;
      const double apart = (2 * pmmh_chains - 1) * runs * std::pow(found.within / summary.sd, 2) +
                           (runs - 1) * std::pow(found.between / summary.sd, 2);
      summary.rhat = 1 / std::sqrt(std::max(1 - apart, 0.0));
    }
    if (summary.present < deciding_presence) return;
    if (chains_ || result_.method == Method::temper)
      result_.ess = std::min(result_.ess, std::pow(summary.sd / summary.mcse, 2) / summary.present);
    judge(fmt::format("`{}`", summary.name), found.within, found.between,
          notable_scatter * summary.sd / std::sqrt(found.effective_runs));
  }

  void describe_filtered(const Pool& pool) {
    for (const Pooled& value : pool.values) {
      Summary summary = estimate(value).summary;
      summary.present *= static_cast<double>(value.runs) / ranks_.size();
      summary.q05 = summary.q50 = summary.q95 = std::numeric_limits<double>::quiet_NaN();
      summary.log_evidence =
          value.totals.tally.reference + std::log(value.totals.tally.weight / static_cast<double>(value.runs));
      if (summary.present > 0) result_.filtered.push_back(std::move(summary));
    }
  }

  void judge(const std::string& subject, double within, double between, double notable) {
    if (!result_.reliable || !(between > std::max(most_excess * within, notable))) return;
    result_.reliable = false;
    warn(result_, fmt::format("the ranks disagree about {}: their spread gives an error of {:.2g}, but their own "
                              "errors only {:.2g}",
                              subject, between, within));
    result_.warnings.back().notes.emplace_back("some of them may have missed a mode; take more particles");
  }

  const Ranks& ranks_;
  const RunOptions& options_;
  Result result_;
  std::vector<Island> islands_;
  bool chains_;
  bool weighed_;
  Shares shares_;
  std::mt19937_64 random_;
};

}  // namespace

Result run_islands(const Ranks& ranks, const RunOptions& options, const Census& census,
                   const std::function<Result(const RunOptions&)>& method) {
  if (ranks.size() == 1) return method(options);
  if (census) {
    throw Error(
        "with --mpi, only importance sampling can write --weighted, since the particles of other methods stay on "
        "their ranks; --output writes equally weighted draws");
  }
  Result own = run_island(ranks, island_options(ranks, options), method);
  const auto began = std::chrono::steady_clock::now();
  Result result = Archipelago(ranks, options, std::move(own)).combine();
  result.seconds.sample += std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return result;
}

}  // namespace mote::inference
