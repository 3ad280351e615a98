// What a step kernel and the work on its population agree on. Both devices compile this.
#pragma once

#include <cstdint>

namespace mote::kernels {

// The 64-bit words that all particles of a generation share. The values that a cut keeps follow them.
// Any live particle writes them, since all agree, and a word that holds the launch's ticket says that one has.
enum SharedWord : std::uint8_t {
  // Where the next step resumes: 0 at the start, and `finished_point` at the end.
  point_word,
  written_word,
  // The ticket, if some particle has met an observation and a later draw could use a resampled population.
  observed_word,
  // Whether the next step reads through the ancestors. An ancestor ~i stands for particle i with its weight.
  gathers_word,
  shared_words
};
inline constexpr std::int64_t finished_point = -1;

// The most scalars that a step may draw and still be scored from another parent.
inline constexpr std::int64_t tape_length = 32;

// The rows of the table of parameters, which has a column for each island.
inline constexpr std::int64_t log_prior_row = 0;
inline constexpr std::int64_t first_parameter_row = 1;

// What values a parameter takes.
enum class Scale : std::uint8_t { unused, real, positive, integer };

// The words of a launch.
enum StepWord : std::uint8_t {
  // A replay's own two words come first.
  step_seed = 2,
  step_number,
  step_ticket,
  // The launch runs the particles first, first + 1, ..., of `count`. A replay adds `offset` to their numbers.
  step_first,
  step_count,
  step_offset,
  step_stride,
  // Points to a word that is not zero once the run has halted.
  step_halted,
  from_shared,
  from_columns,
  from_log_weights,
  from_ancestors,
  into_shared,
  into_columns,
  into_log_weights,
  into_rows,
  // For each row, the ticket if it was written, and the slot of its name.
  into_marks,
  into_results,

  // Variant::nested: each island of 2^shift particles has a seed and parameters of its own.
  island_shift,
  island_count,
  island_seeds,
  island_parameters,
  parameter_scales,
  // Whether the parameters are drawn from their prior instead of read.
  draws_parameters,

  // Variant::backward: particle i repeats the step of particle targets[i] as if that had been entries[i].
  backward_targets,
  backward_entries,
  backward_tape,
  backward_signatures,
  // Whether the draws are made and put on the tape before they are read from it.
  fills_tape,
  step_words
};

}  // namespace mote::kernels
