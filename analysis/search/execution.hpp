// Runs a program's IR on concrete values, in double precision, and reports the obligations that it sees broken.
//
// A run that dies or meets a fault may go back to an input that caused it and choose again, so that one run
// gets past many conditions and shows many faults.
#pragma once

#include <functional>

#include "analysis/assignment.hpp"
#include "analysis/obligation.hpp"
#include "analysis/provenance.hpp"
#include "analysis/search/chooser.hpp"

namespace mote::analysis {

// An obligation broken, or for Claim::possible one execution of an observation.
struct Sighting {
  Obligation obligation;
  // The earlier use of the address, or the other program's draw at it.
  const Event* other = nullptr;
  std::vector<std::int64_t> indices;
  std::vector<std::int64_t> counters;
  // A check's details, or else the value at fault.
  std::vector<double> details;
  // Of an observation: the outcome was in the support.
  bool passed = false;
};

// Which programs run. The second follows the first one's trace, once that has ended with a positive weight.
enum class Cast : std::uint8_t { model, guide, model_then_guide, guide_then_model };

struct Trial {
  Cast cast = Cast::model;
  // Lets `via` draws come from the proposal's support instead of the law's.
  bool reverse = false;
  Assignment pinned;
  bool retry = true;
  bool empty_arrays = false;
  // Each site keeps to one end of its range for the whole run, as it must to carry a sum far.
  bool leaning = false;
  // Relative noise in continuous draws, and in the results of operations that round.
  double draw_noise = 0;
  double rounding_noise = 0;
  std::int64_t most_steps = 0;
};

// Is given the inputs so far. Returns whether the run should go on.
using Observer = std::function<bool(const Sighting&, const Assignment&)>;

// Returns the number of instructions that it ran.
std::int64_t execute(const Flow& flow, const Provenance& provenance, Chooser& chooser, const Trial& trial,
                     const Observer& observer);

}  // namespace mote::analysis
