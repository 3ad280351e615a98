// One particle as a kernel under construction sees it: its weight, its faults and the data that it reads.
//
// The log weight says everything: -inf is dead, NaN has met a fault, and anything else is live. A hot kernel
// keeps no more. A replay also tells the host what happens, by the number of a Note and some values.
#pragma once

#include "ir/memory.hpp"
#include "kernels/expand/log_products.hpp"
#include "kernels/expand/plan.hpp"

namespace mote::kernels {

struct Note {
  enum class Kind : std::uint8_t { fault, outgrown, draw, weight };
  Kind kind = Kind::fault;
  int site = -1;
  // The address that the first values are the indices of, if any.
  std::optional<ir::Address> address;
  // Of a fault, with a `{}` for each further value.
  std::string message;
  std::vector<ir::Machine> types;
};

// Where something happens: a site, and the indices of its address or of an element of its outcome.
struct Place {
  int site = -1;
  std::vector<ir::Int> indices;
};

enum class Build : std::uint8_t { hot, replay };

// What is left when a kernel has been emitted.
struct Expansion {
  ir::Module module{"kernel"};
  // The plan's tables whose addresses follow the kernel's own words.
  std::vector<int> tables;
  std::vector<Note> notes;
  // Whether some branch can defer particles.
  bool defers = false;
};

class Particle {
 public:
  // The kernel has `words` words of its own. Those of a replay start with the callback and its context.
  Particle(const Plan& plan, Expansion& expansion, Build build, int words);

  const Plan& plan;
  ir::Builder builder;
  // Where this holds, a particle that enters a branch with a loop stops as if at a fault, to be run again later.
  ir::Bool defers = false;
  // Where this does not hold, the particle is known to live and only its values are wanted.
  ir::Bool weighs = true;

  [[nodiscard]] bool replays() const { return build_ == Build::replay; }
  [[nodiscard]] ir::Bool live() const { return ir::Bool(live_.load()); }
  // Whether it has ever been stopped by an address outside its box.
  [[nodiscard]] ir::Bool outgrown() const { return ir::Bool(outgrown_.load()); }

  // Each of these acts only in the live lanes that are on. A particle reaches a factor at most `repeats` times.
  void weigh(ir::Real log_factor, const Place& place, double repeats = ir::infinity);
  void require(ir::Bool holds, const Place& place, std::string message, const std::vector<ir::Value>& details = {});
  void defer(ir::Bool enters_costly_branch);
  // The slot of an address in its family's box. One outside it is a fault, which makes the host grow the box.
  ir::Int slot_of(const Place& place);
  void note(Note::Kind kind, ir::Bool happens, const Place& place, std::string message,
            const std::vector<ir::Value>& details);

  // Emits a loop, in which one logarithm can serve many terms of the weight.
  void repeat(const ir::Builder::Body& loop);
  // Tells of a variable of such a loop that all particles share.
  void note_shared(ir::Value carried);

  // The log weight so far, as a double.
  ir::Real log_weight();
  void set_log_weight(ir::Real value);

  ir::Value table(int number);
  // The table that a handle views, or null.
  [[nodiscard]] const ir::Table* table_of(ir::Value handle) const;

 private:
  void stop(ir::Bool stops, Note::Kind kind, const Place& place, std::string message,
            const std::vector<ir::Value>& details);
  void add_to_log_weight(ir::Bool on, ir::Real term);

  Expansion& expansion_;
  Build build_;
  int words_;
  ir::Cell log_weight_;
  ir::Cell live_;
  ir::Cell outgrown_;
  // Of the outermost loop in which the log weight has not been read.
  std::shared_ptr<LogProducts> products_;
  std::map<const llvm::Value*, int> views_;
};

}  // namespace mote::kernels
