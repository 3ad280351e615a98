// The posterior of what a filter records, from paths that go back through its generations.
//
// The filter is run again from its seeds. Only every so many generations are kept, and those between are made
// a second time, so memory grows with the square root of the number of steps.
#pragma once

#include <map>
#include <mote/options.hpp>
#include <mote/result.hpp>
#include <optional>

#include "inference/journal/journal.hpp"
#include "kernels/swarm.hpp"

namespace mote::inference {

using Summaries = std::map<kernels::Label, Summary>;

// From the sums of groups that are nearly independent of each other, whose spread gives the error.
Summary summarise_groups(std::span<const kernels::Moments> groups, double total_weight);
// Adds a value. One that different particles report in different steps becomes a mixture.
void include(Summaries& summaries, const kernels::Label& label, Summary summary);

struct Smoothing {
  kernels::Swarm::Shape shape;
  std::uint64_t seed = 0;
  double threshold = 0;
  // Variant::nested, as Swarm::assign takes them.
  std::span<const std::uint64_t> seeds;
  std::span<const double> parameters;

  // The steps that the filter takes, and how many of them come before the first record.
  std::int64_t steps = 0;
  std::int64_t unrecorded = 0;
  // The bounds of independent groups of paths. Without them, the clans of the single island are used.
  std::vector<std::int32_t> groups;
  // The paths that give the draws, in order.
  std::vector<std::int32_t> picks;
  // Whether a path may move to another parent in each step, which keeps paths from merging.
  bool rewires = false;
};

// The memory that it takes, or that the filter before it did. A journal that saves keeps a generation more.
kernels::Demand demand_of(const kernels::Stepper& stepper, const Smoothing& smoothing, const Journal& journal);

// How the names of its entries in a journal start.
inline constexpr std::string_view smoothing_entries = "smoothing";

// The results and the records. Nothing if the paths were to be rewired, and the model or the islands do not allow it.
std::optional<Summaries> smooth(kernels::Stepper& stepper, const Smoothing& smoothing, const RunOptions& options,
                                const Journal& journal);

// `count` of so many equally weighted paths, evenly spread and in random order.
std::vector<std::int32_t> pick_paths(std::int64_t paths, std::int64_t count, std::uint64_t seed);
// The values of the picked paths. All three are in device memory.
std::vector<double> draws_of(kernels::Swarm& swarm, const double* values, const std::int32_t* paths,
                             const kernels::Array<std::int32_t>& picks, const kernels::Array<double>& scratch);

// Names the values, finds their quantiles and keeps as many draws as were asked for.
void report_values(const kernels::Stepper& stepper, Summaries summaries, const RunOptions& options, Result& result);

}  // namespace mote::inference
