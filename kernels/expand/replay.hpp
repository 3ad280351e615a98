// Runs single particles of a replay kernel on the CPU, and turns what they tell into messages.
#pragma once

#include "kernels/expand/particle.hpp"

namespace mote::kernels {

// One thing that a particle told.
struct Happening {
  const Note* note = nullptr;
  std::vector<std::int64_t> indices;
  std::vector<double> values;
};

struct Replayed {
  // The fault, or the address that outgrew its box, that stopped the particle.
  std::optional<Happening> stop;
  // The latest draw of each site.
  std::map<int, Happening> draws;
};

class WeightSurvey;

class Replay {
 public:
  Replay(const Plan& plan, Expansion expansion);

  [[nodiscard]] Device& device() { return device_; }
  [[nodiscard]] LoadedTables& tables() { return tables_; }
  // `words` are the kernel's own, less the first two. `weighed` hears of each change to the weight.
  Replayed run(const std::vector<Word>& words, const std::function<void(const Happening&)>& weighed = {});

  [[nodiscard]] Error error(const Replayed& replayed) const;
  // Makes more room in the plan if the particle only outgrew a box, and else throws its error.
  void grow_or_throw(Plan& plan, const Replayed& replayed) const;
  // Each names and points at the observation that the survey singles out.
  [[nodiscard]] Error extinction(const WeightSurvey& survey) const;
  [[nodiscard]] std::optional<Diagnostic> worst_observation(const WeightSurvey& survey) const;
  // Its address, or for a site that has none its text.
  [[nodiscard]] std::string name_of(const Happening& happening) const;

 private:
  [[nodiscard]] Diagnostic describe(const Happening& fault) const;

  const Plan& plan_;
  Device device_{DeviceKind::cpu, 1};
  std::vector<Note> notes_;
  LoadedTables tables_;
  Kernel kernel_;
  Queue queue_{device_};
};

// Which observations matter, judged from the weights that some particles are given.
class WeightSurvey {
 public:
  // Replays particles 0, 1, ... through `run`, up to `count` of them and within a bounded effort.
  WeightSurvey(std::int64_t count,
               const std::function<void(std::int64_t, const std::function<void(const Happening&)>&)>& run);

  // What killed the particle that lived longest.
  [[nodiscard]] const std::optional<Happening>& last_killer() const { return last_killer_; }
  // What weighs particles most unevenly.
  [[nodiscard]] std::optional<Happening> most_uneven() const;

 private:
  struct Tally {
    Happening where;
    double count = 0;
    double killed = 0;
    double mean = 0;
    double squares = 0;
  };
  std::map<std::pair<int, std::vector<std::int64_t>>, Tally> tallies_;
  std::optional<Happening> last_killer_;
};

}  // namespace mote::kernels
