// One particle's stream of random numbers in generated code: a short generator that Philox seeds.
// It advances only in the lanes that are on, so results depend on neither threads nor vector width.
#pragma once

#include <array>

#include "ir/builder.hpp"

namespace mote::ir {

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Each 64-bit word holds two of its words, the first one low.
std::array<Int, 2> philox(Int key, Int counter_low, Int counter_high);

class Random {
 public:
  // `seed` is the key. `particle` and `stream` (purpose, stage and step, packed by the caller) are the counter.
  Random(Int seed, Int particle, Int stream);
  // Continues from 128 random bits.
  explicit Random(const std::array<Int, 2>& state);
  Random(const Random&) = delete;
  Random& operator=(const Random&) = delete;
  ~Random() = default;

  // Each starts afresh in every lane, keeping nothing of the old stream.
  void restart(Int seed, Int particle, Int stream);
  void start(const std::array<Int, 2>& state);

  Int bits();
  // Strictly between 0 and 1, in the working precision unless a type is given.
  Real uniform(Machine type = Machine::none);
  // Strictly between -1 and 1, and never 0.
  Real symmetric();
  // Positive, with mean 1.
  Real exponential();
  // The cosine of a uniform angle.
  Real cosine();
  Real normal();

  [[nodiscard]] Builder& builder() const { return first_.builder(); }

 private:
  void update(const Cell& cell, Value value);

  // Xoroshiro128++ (Blackman and Vigna, 2021).
  Cell first_;
  Cell second_;
  // The unused half of the last pair of normals.
  Cell spare_;
  Cell has_spare_;
  std::size_t depth_;
};

}  // namespace mote::ir
