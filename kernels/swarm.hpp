// The particles of one filter, or of many side by side, and the step that takes one generation to the next.
// A step leaves the generation that it starts from as it was, and decides on the device whether to resample.
#pragma once

#include <span>
#include <vector>

#include "kernels/capacity.hpp"
#include "kernels/crew.hpp"

namespace mote::kernels {

// Ancestors are 32-bit integers.
inline constexpr std::int64_t max_swarm = 2'000'000'000;

// The whole state of a filter after some steps.
struct Generation {
  Generation(Device& device, const Footprint& footprint, std::int64_t islands, std::int64_t size);
  static std::int64_t bytes(const Footprint& footprint, std::int64_t particles);

  std::int64_t steps = 0;
  std::int64_t ticket = 0;
  // Particle i of a column or a row r is at r * stride + i.
  std::int64_t stride = 0;
  Array<std::int64_t> shared;
  Memory columns;
  Array<double> log_weights;
  // Those of the next step's particles.
  Array<std::int32_t> ancestors;
  // What the last step recorded, NaN where a particle did not.
  Array<double> rows;
  Array<std::int64_t> marks;
  Array<Island> islands;
  Memory lineage;

  [[nodiscard]] Island island() const;
  [[nodiscard]] std::int64_t point() const;
  [[nodiscard]] Lineage ancestry() const;
  [[nodiscard]] const Lineage* lineage_data() const { return static_cast<const Lineage*>(lineage.data()); }
};

// Sets the words by which a kernel finds the two generations.
void describe(std::span<Word> words, const Generation& from, const Generation& into);

// A reported value and the row that holds it.
struct Reported {
  Label label;
  const double* values = nullptr;
  std::int64_t row = 0;
};

class Swarm {
 public:
  // Several islands each have a multiple of the device's padding, and with Variant::nested a power of two.
  struct Shape {
    std::int64_t islands = 1;
    std::int64_t size = 0;
    [[nodiscard]] std::int64_t particles() const { return islands * size; }
  };

  // Throws if `generations` of them would not fit in memory.
  Swarm(Stepper& stepper, Shape shape, std::uint64_t seed, double threshold, std::int64_t generations = 2);
  [[nodiscard]] static Demand demand(const Stepper& stepper, Shape shape, std::int64_t generations);

  [[nodiscard]] Stepper& stepper() const { return *stepper_; }
  [[nodiscard]] Crew& crew() { return crew_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t clans() const { return clans_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  // Variant::nested: a seed for each island, and the table of protocol.hpp, or none to draw it from the prior.
  void assign(std::span<const std::uint64_t> seeds, std::span<const double> parameters);
  [[nodiscard]] std::vector<double> parameters() const { return parameters_.read(); }
  [[nodiscard]] std::vector<Scale> scales() const;

  // One that has taken no step.
  [[nodiscard]] Generation generation();
  void reset(Generation& generation);
  // On a GPU it returns at once. It does nothing once the swarm has halted.
  void advance(const Generation& from, Generation& into);
  // The steps after which the swarm halted, or 0. It halts at the end of the model, when no particle lives, and
  // for a single island at a fault. Waits for the device.
  [[nodiscard]] std::int64_t halted() const;
  void resume();
  // Those of a single island's steps from `first` to `end`, which are among its latest `noted_steps`.
  [[nodiscard]] std::vector<StepNote> notes(std::int64_t first, std::int64_t end) const;

  // The words of the step between the two, for another kernel.
  void describe_step(std::span<Word> words, const Generation& from, const Generation& into) const;
  // These replay the step that led to `into`, as Stepper's do.
  void resolve_fault(const Generation& from, const Generation& into);
  [[nodiscard]] Error fault(const Generation& from, const Generation& into) const;
  [[nodiscard]] Error extinction(const Generation& from, const Generation& into) const;
  [[nodiscard]] std::optional<Diagnostic> worst_observation(const Generation& from, const Generation& into) const;

  // What the generation's step recorded, and the model's results once it has finished.
  [[nodiscard]] std::vector<Reported> records(const Generation& generation) const;
  [[nodiscard]] std::vector<Reported> results() const;
  // The weights of a single island, of which the largest is 1. They last until the next call.
  const Array<double>& weights(const Generation& generation);
  // The sums of each group. The pointers are to device memory; see Sum.
  std::vector<Moments> sum(Sum task);

 private:
  template <class Use>
  auto replayed(const Generation& from, const Generation& into, const Use& use) const;

  Stepper* stepper_;
  Shape shape_;
  std::uint64_t seed_;
  double threshold_;
  std::int64_t clans_;
  std::int64_t stride_;
  Crew crew_;
  WeightTree tree_;
  Array<WeightNode> nodes_;
  Array<std::int64_t> halted_;
  Array<StepNote> notes_;
  Array<std::uint64_t> seeds_;
  Array<double> parameters_;
  Array<std::int64_t> scales_;
  bool draws_parameters_ = false;
  Array<double> results_;
  Array<double> weights_;
  Array<Moments> sums_;
  std::vector<Word> words_;
  std::int64_t tickets_ = 0;
};

// The tree of a swarm of this shape, with its nodes in `nodes`.
WeightTree plant_tree(Device& device, const Swarm::Shape& shape, Array<WeightNode>& nodes);
// All of a step that follows the weighing of its runs.
void select(Crew& crew, const Selection& selection);

}  // namespace mote::kernels
