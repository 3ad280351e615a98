// The expansion that runs a program forwards: a draw samples, or takes what the guide drew at its address.
#pragma once

#include "ir/random.hpp"
#include "kernels/expand/expander.hpp"

namespace mote::kernels {

// What the guide drew, by family, for the model to take.
struct Proposals {
  struct Slots {
    ir::Buffer values;
    // A vector's is with its first element.
    ir::Buffer log_densities;
    // Drawn, and not yet taken.
    ir::Buffer waiting;
  };
  std::map<int, Slots> families;
  std::optional<ir::Var<ir::Int>> waiting;
};

// Where records go: values[column * stride + place], as doubles.
struct Columns {
  ir::Value values;
  ir::Int stride;
  ir::Int place;
};

// Draws from `law` at the site. Arguments past the limits of its sampler are a fault.
ir::Outcome sample(Particle& particle, const ir::SiteCall& call, const ir::Law& law, ir::Random& random);

// Emits the guide, if there is one, and returns what it drew.
Proposals run_guide(Particle& particle, ir::Random& random);

class Forward : public Expander {
 public:
  // Marks every column absent that the particle may not fill. Without columns, a subclass says where records go.
  Forward(Particle& particle, ir::Random& random, const Proposals& proposals, const Columns& columns);

  // After `run`: an address that only the guide drew is a fault.
  void require_proposals_taken();

 protected:
  ir::Outcome draw(const ir::SiteCall& call) override;
  void record(const ir::SiteCall& call) override;
  [[nodiscard]] bool keeps_records() const override { return true; }

  // The double that holds the record in that slot of its family.
  struct Destination {
    ir::Value values;
    ir::Int index;
  };
  virtual Destination destination(const Place& place, ir::Int slot);
  // Which of the family's own columns a slot has.
  ir::Int column_of(const Family& family, ir::Int slot);

 private:
  ir::Outcome draw_unguided(const ir::SiteCall& call);
  // Fills all the records that ir/predictions.hpp puts after an observation, from the first of them.
  void predict(const ir::SiteCall& call);
  void keep(const Place& place, ir::Real value);

  ir::Random& random_;
  const Proposals& proposals_;
  Columns columns_;
};

}  // namespace mote::kernels
