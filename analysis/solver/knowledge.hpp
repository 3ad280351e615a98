// What is worked out once about a program, and shared by all the questions put to the solver.
#pragma once

#include <map>
#include <set>

#include "analysis/congruence.hpp"
#include "analysis/intervals.hpp"
#include "analysis/provenance.hpp"

namespace mote::analysis {

// A relation between a sum of values and a constant that holds in every iteration of a loop.
struct Invariant {
  enum class Relation : std::uint8_t { at_least, greater, unequal };
  enum class Moment : std::uint8_t {
    // Whenever the loop's test starts; or every time but the first.
    test,
    later_tests,
    // Whenever the `subject` writes an element.
    write,
    // From each test to the next: the subject's change times its coefficient is not negative.
    step,
  };
  Moment moment = Moment::test;
  Relation relation = Relation::at_least;
  // The sum of each coefficient times its node, which is finite, stands in the relation to `bound`.
  std::vector<std::pair<int, int>> terms;
  double bound = 0;
  // A phi, or a `set`. For the phi of an array, the relation holds of every element.
  int subject = none;

  auto operator<=>(const Invariant&) const = default;
};

// An event whose guarantee says something about a value; through `read`, if that value is an array.
struct Mention {
  int event = none;
  int read = none;
};

class Knowledge {
 public:
  Knowledge(const Intervals& intervals, const Provenance& provenance);

  const Flow& flow;
  const Intervals& intervals;
  const Provenance& provenance;
  Congruence congruence;
  // By subject.
  std::map<int, std::vector<Invariant>> invariants;
  // All that have been tried, at each level of effort.
  std::array<std::set<Invariant>, 3> guessed;

  // Whether a variable holds this node's value, which makes it a place to stop following definitions.
  [[nodiscard]] bool is_named(int node) const { return named_[node]; }
  // By node or by storage, in program order.
  [[nodiscard]] const std::vector<Mention>& mentions(int node) const { return mentions_[node]; }
  // The writes to an array inside a loop.
  [[nodiscard]] std::vector<int> writes(int storage, const Cycle& loop) const;
  // The draws in the other of model and guide that may have this one's address.
  [[nodiscard]] std::vector<const Event*> counterparts(const Event& draw) const;
  // The node of a size, or the table of scalar data, in the same function as `place`; or none.
  [[nodiscard]] int named_node(const std::string& name, int place) const;
  // The same data's table in the other of model and guide; or none.
  [[nodiscard]] int twin_table(int storage) const;
  // The tables whose size the declarations alone keep from being negative.
  [[nodiscard]] const std::vector<int>& doubtful_tables() const { return doubtful_tables_; }

 private:
  void index_mentions(const Event& event);
  // The family, the function, and the indices if they are all constants.
  using Slot = std::tuple<int, bool, std::optional<std::vector<double>>>;
  [[nodiscard]] Slot slot_of(const Event& draw) const;

  std::vector<bool> named_;
  std::vector<std::vector<Mention>> mentions_;
  std::map<int, std::vector<int>> writes_;
  std::map<Slot, std::vector<const Event*>> draws_;
  std::map<std::pair<std::string, bool>, int> names_;
  std::vector<int> doubtful_tables_;
};

}  // namespace mote::analysis
