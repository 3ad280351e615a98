// Folds weighted particles into sums and a bounded sample, on the device that made them.
//
// The particles of a launch are dealt in turn to strands. A strand keeps its total weight, its largest weight and
// the number of one of its particles, chosen in proportion to weight. Strands side by side form a group, which is one
// item of work and keeps the sums. Every sum is taken in an order that the layout alone decides.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/device.hpp"
#include "kernels/population/steps.hpp"
#include "kernels/simulation.hpp"

namespace mote::kernels {

struct Layout {
  // The strands in a group: `cpu_group_lanes`, or on a GPU `warp_size`.
  int lanes = cpu_group_lanes;
  std::int64_t groups = 1;
  // The most particles that one launch gives to each strand.
  std::int64_t rows = 1;
  // This many strands, a divisor of their number, become one when they are collected.
  std::int64_t thinning = 1;

  [[nodiscard]] std::int64_t strands() const { return lanes * groups; }
  [[nodiscard]] std::int64_t capacity() const { return strands() * rows; }
};

// What some particles add up to.
struct Totals {
  Tally tally;
  // Their weights are relative to the tally's reference.
  std::vector<Moments> columns;

  void add(const Totals& other);
};

class Population {
 public:
  Population(Queue& queue, const Layout& layout, std::int64_t columns);

  // Where a launch leaves up to `capacity()` particles for `fold`.
  [[nodiscard]] Batch batch(std::uint64_t seed, std::int64_t first, std::int64_t count) const;
  // Overwrites the batch's log weights. On a GPU it returns at once.
  void fold(const Batch& batch);
  // Whether a log weight of NaN or +inf has been folded. The tally then holds the lowest such particle,
  // and nothing else is to be trusted. Waits for the device.
  [[nodiscard]] bool has_fault();
  // Hands over all that was folded, of which there is some, and starts afresh.
  Totals collect(std::span<Strand> strands);

 private:
  template <class Task>
  void run(std::int64_t items, const Batch& batch, std::int64_t span = 0);
  template <class Task>
  void gather();

  Queue* queue_;
  Layout layout_;
  std::int64_t columns_;
  std::int64_t stride_;
  std::optional<Batch> last_;
  Array<double> log_weights_;
  Array<double> values_;
  Memory tallies_;
  Memory moments_;
  Memory strands_;
};

}  // namespace mote::kernels
