#include "inference/cluster/pool.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "inference/summaries.hpp"

namespace mote::inference {
namespace {

using kernels::Moments;
using kernels::unbounded;

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

// The sums from which `summarise` gives these figures.
Moments moments_of(double weight, double mean, double sd, double mcse) {
  // The range needs only the values' size, and whether they vary or are infinite.
  const double reach = std::min(std::max(sd, std::abs(mean)), std::numeric_limits<double>::max());
  Moments moments{.centre = mean, .low = mean, .high = mean, .w = weight, .ww = weight * weight};
  if (sd == 0) return moments;
  moments.low = mean > -unbounded ? -reach : -unbounded;
  moments.high = mean < unbounded ? reach : unbounded;
  const double unit = kernels::unit_of(moments.low, moments.high);
  moments.wdd = weight * std::pow(sd * unit, 2);
  moments.wwdd = std::pow(weight * mcse * unit, 2);
  return moments;
}

}  // namespace

Pooled pooled(const Summary& summary, double log_weight, std::int64_t draws) {
  return {.name = summary.name,
          .totals = {{.reference = log_weight, .weight = 1, .squared_weight = 1},
                     {moments_of(summary.present, summary.mean, summary.sd, 0),
                      moments_of(summary.present, 0, summary.mcse, summary.mcse)}},
          .runs = 1,
          .draws = {summary.draws.begin(), summary.draws.begin() + draws}};
}

Estimate estimate(const Pooled& pooled) {
  const Moments& posteriors = pooled.totals.columns[0];
  const Moments& errors = pooled.totals.columns[1];
  if (posteriors.w == 0) return {.summary = {.present = 0}};
  Estimate found{.summary = summarise(posteriors, pooled.totals.tally.weight),
                 .within = summarise(errors, pooled.totals.tally.weight).mcse,
                 .effective_runs = posteriors.ww > 0 ? posteriors.w * posteriors.w / posteriors.ww : 1};
  // The runs are measured from their own mean, which leaves nothing to measure if one has all the weight.
  constexpr double least_room = 1e-9;
  const double room = 1 - 1 / found.effective_runs;
  found.between = room > least_room ? found.summary.mcse / std::sqrt(room) : 0;
  found.summary.mcse = std::max(found.within, found.between);
  found.summary.name = pooled.name;
  return found;
}

void Pool::add(Pool other) {
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < values.size(); ++i) places.emplace(values[i].name, i);
  // A new value goes after the last common one that came before it.
  std::vector<std::vector<Pooled>> before(values.size() + 1);
  std::size_t next = 0;
  for (Pooled& value : other.values) {
    const auto place = places.find(value.name);
    if (place == places.end()) {
      value.draws.insert(value.draws.begin(), draws, absent);
      before[next].push_back(std::move(value));
      continue;
    }
    Pooled& kept = values[place->second];
    kept.totals.add(value.totals);
    kept.runs += value.runs;
    kept.draws.insert(kept.draws.end(), value.draws.begin(), value.draws.end());
    next = place->second + 1;
  }
  draws += other.draws;
  std::vector<Pooled> all;
  for (std::size_t i = 0; i < before.size(); ++i) {
    std::ranges::move(before[i], std::back_inserter(all));
    if (i < values.size()) all.emplace_back(std::move(values[i])).draws.resize(draws, absent);
  }
  values = std::move(all);
}

}  // namespace mote::inference
