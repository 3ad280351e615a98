// One particle's stream of random numbers in generated code: a short generator that Philox seeds.
// It advances only in the lanes that are on, so results depend on neither threads nor vector width.
#pragma once

#include <memory>

#include "ir/builder.hpp"

namespace mote::ir {

class Random {
 public:
  // `seed` is the key. `particle` and `stream` (purpose, stage and step, packed by the caller) are the counter.
  Random(Int seed, Int particle, Int stream);
  Random(const Random&) = delete;
  Random& operator=(const Random&) = delete;
  ~Random();

  // Starts afresh in every lane, keeping nothing of the old stream.
  void restart(Int seed, Int particle, Int stream);

  Int bits();
  // Strictly between 0 and 1, in the working precision.
  Real uniform();
  Real normal();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mote::ir
