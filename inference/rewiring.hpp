// Backward sampling within independent islands: what moves paths to other parents, and what weighs the islands.
#pragma once

#include <array>

#include "inference/journal/archive.hpp"
#include "kernels/swarm.hpp"

namespace mote::inference {

// Moves paths by a kernel that gives the density of a step from any parent.
class Rewirer {
 public:
  Rewirer(kernels::Swarm& swarm, const kernels::Stepper::Loaded& kernel, std::int64_t stride);

  // Returns the places that the paths' steps now start from. `values` then has what they record.
  const std::int32_t* move(const kernels::Generation& from, const kernels::Generation& into, const std::int32_t* paths,
                           std::span<const kernels::Reported> records);
  [[nodiscard]] double* values(std::int64_t row) const { return values_[0].data() + row * stride_; }

  // Whether paths have changed parents often enough to be kept apart.
  [[nodiscard]] bool has_moved() const;
  // Whether a trial of the first few steps has just shown that they do not.
  [[nodiscard]] bool is_stuck() const;

  void transfer(Archive& archive);

 private:
  [[nodiscard]] kernels::Device& device() const { return swarm_->crew().device(); }
  void score(const kernels::Array<std::int32_t>& entries, int side);

  kernels::Swarm* swarm_;
  kernels::Kernel kernel_;
  std::vector<kernels::Word> words_;
  std::int64_t count_;
  std::int64_t stride_;
  std::int64_t rows_;
  kernels::Array<std::int32_t> entries_;
  kernels::Array<std::int32_t> candidates_;
  // Of the paths, and of their candidates.
  std::array<kernels::Array<double>, 2> log_densities_;
  std::array<kernels::Array<std::int64_t>, 2> signatures_;
  std::array<kernels::Array<double>, 2> values_;
  kernels::Array<double> tape_;
  kernels::Array<double> moves_;
  std::int64_t steps_ = 0;
};

// The plain mean of small islands is biased wherever the data surprise them. Weighing each by its evidence would
// mend that, but on a long series leaves one island all the weight. The evidence near a step does the first alone.
class LocalEvidence {
 public:
  // Takes the islands after 0, 1, 2, ... steps.
  void add(const std::vector<kernels::Island>& islands);
  // The weights have a mean of 1.
  [[nodiscard]] std::vector<double> weights_at(std::int64_t step) const;

  // It has taken so many islands so many times.
  void transfer(Archive& archive, std::int64_t islands, std::int64_t times);

 private:
  [[nodiscard]] std::vector<double> gains_between(std::int64_t first, std::int64_t last) const;

  std::vector<std::vector<double>> log_evidence_;
  // Between islands, summed over the steps.
  double variance_ = 0;
};

}  // namespace mote::inference
