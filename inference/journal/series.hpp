// What the methods for a series need to keep a journal: their witness, the state of a filter, and the last point that
// does not depend on where the series ends.
#pragma once

#include "inference/journal/journal.hpp"
#include "kernels/swarm.hpp"

namespace mote::inference {

// A small filter of the same model.
Witness witness_of(kernels::Stepper& stepper, const RunOptions& options);

// All that the next step reads of a generation, which has not halted. What its own step recorded is left out.
void transfer(Archive& archive, const kernels::Swarm& swarm, kernels::Generation& generation);
void transfer(Archive& archive, Summary& summary);

// Labels go by their addresses, because slots move when a series grows.
template <class Value>
void transfer(Archive& archive, const kernels::Stepper& stepper, std::map<kernels::Label, Value>& values) {
  auto next = values.begin();
  for (std::size_t left = archive.count(values.size(), sizeof(double)); left > 0; --left) {
    kernels::Address address = archive.loads() ? kernels::Address() : stepper.address_of(next->first);
    bool recorded = !archive.loads() && next->first.recorded;
    archive(address, recorded);
    const std::optional<kernels::Label> label = archive.loads() ? stepper.label_at(address, recorded) : next++->first;
    if (!label) throw Malformed();
    archive(values[*label]);
  }
}

// Follows a run towards the start of the last row of data. Rows that are added change nothing up to there.
class Horizon {
 public:
  Horizon(const kernels::Stepper& stepper, const Journal& journal, const RunOptions& options);

  // After each step.
  void pass(const kernels::Generation& generation);
  // Whether the latest step has led exactly there.
  [[nodiscard]] bool reached() const { return begun_ == last_ && has_just_begun_; }
  // What the state after the latest of so many steps rests on, for the journal.
  [[nodiscard]] std::int64_t extent(std::int64_t steps) const {
    return begun_ < last_ || reached() ? steps : all_steps;
  }

  void transfer(Archive& archive) {
    archive(begun_, has_just_begun_);
    archive.require(begun_ >= 0 && begun_ < all_steps / 2);
  }

 private:
  bool follows_;
  std::int64_t point_ = 0;
  // Iterations of the series' loop.
  std::int64_t last_ = -1;
  std::int64_t begun_ = 0;
  bool has_just_begun_ = false;
};

}  // namespace mote::inference
