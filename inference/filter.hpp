// The particle filter: its state and its step, and a whole run over data that is all at hand.
#pragma once

#include <array>
#include <mote/options.hpp>
#include <mote/result.hpp>

#include "inference/census.hpp"
#include "inference/journal/journal.hpp"
#include "kernels/swarm.hpp"

namespace mote::inference {

// A run that is given no count takes more particles until its errors are small, or it reaches one of these.
inline constexpr std::int64_t default_filter_cap = 10'000'000;
inline constexpr std::int64_t default_filter_work = 1'000'000'000;

// A swarm with its latest two generations.
class Filtering {
 public:
  Filtering(kernels::Stepper& stepper, kernels::Swarm::Shape shape, std::uint64_t seed, double threshold);

  [[nodiscard]] kernels::Swarm& swarm() { return swarm_; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] bool halted() const { return halted_; }
  [[nodiscard]] const kernels::Generation& current() const { return generations_[steps_ % 2]; }
  [[nodiscard]] const kernels::Generation& previous() const { return generations_[(steps_ + 1) % 2]; }

  void restart();
  // Takes that many steps, or fewer if the swarm halts. A GPU is waited for only now and then.
  void advance(std::int64_t count, const RunOptions& options);
  // The latest generation that another can follow. After loading it, take a step before asking for `previous`.
  void transfer(Archive& archive);

 private:
  kernels::Swarm swarm_;
  std::array<kernels::Generation, 2> generations_;
  std::int64_t steps_ = 0;
  bool halted_ = false;
};

// Runs a few particles of a model that may loop for ever, to report that without waiting for a full launch.
void probe_for_endless_loops(kernels::Stepper& stepper, const RunOptions& options);

// The variance of the log evidence after the step from `previous` to `current`, for a single island.
double evidence_variance(kernels::Swarm& swarm, const kernels::Generation& previous,
                         const kernels::Generation& current);
// The values that the step reported, given the data so far. A value that no particle has is left out.
struct Labelled {
  kernels::Label label;
  Summary summary;
};
std::vector<Labelled> filtered(kernels::Swarm& swarm, const kernels::Generation& previous,
                               const kernels::Generation& current, std::span<const kernels::Reported> values);
// Whether so few particles of so many carry the weight that the filter has lost track.
bool has_collapsed(double ess, std::int64_t particles);
Diagnostic collapse_warning(double ess, std::int64_t particles);
// Whether, at this variance of the log evidence, too few of the draws from before the series are left.
bool has_forgotten(const kernels::Structure& structure, double variance);
Diagnostic forgetting_warning(const kernels::Structure& structure);

// `options.seed` is set, and a journal has the witness of the stepper. The result's counts of data and its `seconds`
// are left to the caller.
Result filter(kernels::Stepper& stepper, const RunOptions& options, const Census& census = {},
              const Journal& journal = {});

}  // namespace mote::inference
