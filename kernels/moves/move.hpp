// One launch of a kernel that moves particles: what the host gives it, and how the generated code reads that.
//
// The target is base * ratio^beta. The base is the prior and the ratio the likelihood, or else the base is a
// Student t fitted to the coordinates, and the ratio is that of the model's whole density to it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/device.hpp"

namespace mote::kernels {

// What a launch notes about each particle, in marks[mark * stride + place].
enum Mark : std::uint8_t {
  // Where the particle now is: -inf if it is dead, and NaN if it has met a fault.
  log_ratio_mark,
  // The chance that its proposals had, on average. NaN if they say nothing about the step size.
  acceptance_mark,
  // The share of its proposals that met a fault.
  fault_mark,
  // Whether its trajectory gained far more energy than it started with, as in the neck of a funnel.
  divergence_mark,
  // Whether it needed more tape, or more room for addresses.
  cramped_mark,
  // Of a trajectory, and weighted by its chance: the squared distance, and half its derivative in the log of time.
  travel_mark,
  outward_mark,
  // After a walk: the least width of a carried draw's frame, relative to the scale of its coordinate.
  narrowness_mark,
  // After a walk: how many iterations of loops its last run of the model took.
  iterations_mark,
  // After a move of the rows: whether they proved to be separate, with few latents each.
  separate_mark,
  mark_count
};

// A move of the rows runs the model this many times.
inline constexpr std::int64_t row_runs = 4;

// Dense matrices are padded with zeros to a multiple of this.
inline constexpr std::int64_t metric_block = 4;
inline constexpr std::int64_t max_dense_dimension = 512;

constexpr std::int64_t padded_dimension(std::int64_t dimension) {
  return (dimension + metric_block - 1) / metric_block * metric_block;
}

// Pointers are to device memory. Coordinates are laid out as [coordinate * stride + place].
struct Move {
  std::uint64_t seed = 0;
  // No two launches on a particle share one.
  std::int64_t stream = 0;
  // The places are first, first + 1, ..., and a particle's number for its random stream is `shift` more.
  std::int64_t first = 0;
  std::int64_t shift = 0;
  std::int64_t stride = 0;
  double beta = 0;
  // If null, particles are drawn from the base.
  const double* from = nullptr;
  // The place in `from` of each particle, if it is not its own.
  const std::int64_t* ancestors = nullptr;
  double* to = nullptr;
  double* marks = nullptr;

  // Hamiltonian moves. The metric is a centre and then the diagonal of a factor; or up to `max_dense_dimension`,
  // a lower triangular factor, its transpose and its inverse, each row by row.
  const double* metric = nullptr;
  // The degrees of freedom of a fitted base, which has the metric's centre and factor: even, or 0 for the prior.
  std::int64_t freedom = 0;
  double step_size = 0;
  std::int64_t steps = 0;
  // With no steps: of the model's part of the log target, in each smooth coordinate.
  double* gradients = nullptr;

  // Gradient-free moves, one for each of the coordinates from `first_moved` up to `end_moved`.
  const double* scales = nullptr;
  std::int64_t first_moved = 0;
  std::int64_t end_moved = 0;
  // Unless 0, those count the leaders instead, round and round, and each move carries the draws below along.
  std::int64_t carries = 0;
  // Reported values, as in a Batch. With a stride of 0 there are none, and this is scratch of one row.
  double* values = nullptr;
  std::int64_t value_stride = 0;
};

// A Move is its own list of words, after the two that a replay starts with.
using MoveWords = std::array<Word, sizeof(Move) / sizeof(Word)>;
inline constexpr int first_move_word = 2;
inline constexpr int move_word_count = first_move_word + std::tuple_size_v<MoveWords>;

inline std::vector<Word> words_of(const Move& move) {
  const auto words = std::bit_cast<MoveWords>(move);
  return {words.begin(), words.end()};
}

}  // namespace mote::kernels
