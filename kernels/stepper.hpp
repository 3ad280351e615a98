// A model compiled to run in steps, as a particle filter needs it. Swarm runs it.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <mote/error.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/address.hpp"
#include "kernels/device.hpp"

namespace mote::ir {
struct Program;
}

namespace mote::kernels {

struct Generation;
class Plan;
class LoadedTables;

enum class Variant : std::uint8_t {
  plain,
  // Many filters side by side, each with its own values for the static parameters.
  nested,
  // Gives the density of a step that has been taken, as if it had started from another parent.
  backward,
};

// What decides which method suits a model.
struct Structure {
  // Some loop whose iterations all particles share both draws and observes.
  bool latent = false;
  // What it draws matters to later iterations.
  bool carried = false;
  // It depends on draws that it never renews. At most so many scalars of those can be moved from outside.
  bool driven = false;
  std::int64_t parameters = 0;
  // A result depends on such a draw.
  bool remembers = false;
  // It has a `while` loop, which may never end.
  bool may_run_away = false;
  bool guided = false;
  bool random = false;
};

Structure structure_of(std::shared_ptr<const ir::Program> program);

// A reported value. Their order is that of a result.
struct Label {
  // Else it is a result, although a step may record it on the way.
  bool recorded = false;
  int family = 0;
  std::int64_t slot = 0;

  auto operator<=>(const Label&) const = default;
};

// What one generation takes: words that its particles share, and for each particle columns of state and rows of
// records.
struct Footprint {
  std::int64_t shared = 0;
  std::int64_t columns = 0;
  std::int64_t records = 0;
  std::int64_t results = 0;
};

class Stepper {
 public:
  Stepper(std::shared_ptr<const ir::Program> program, Device& device, Variant variant = Variant::plain);
  ~Stepper();

  [[nodiscard]] Device& device() const;
  [[nodiscard]] Variant variant() const;
  [[nodiscard]] const Plan& plan() const;
  [[nodiscard]] const Structure& structure() const;
  [[nodiscard]] const Footprint& footprint() const;
  // The seconds that compiling has taken so far.
  [[nodiscard]] double seconds() const;
  // Whether resuming there starts an iteration of an outermost loop.
  [[nodiscard]] bool starts_iteration(std::int64_t point) const;
  // The first outermost loop that counts from a constant up to `limit`, and the point that starts its iterations.
  struct Series {
    std::int64_t point = 0;
    std::int64_t iterations = 0;
  };
  [[nodiscard]] Series series_up_to(std::int64_t limit) const;
  // What a generation keeps there: how many shared slots, and the bytes of an element of each column.
  struct Keeps {
    std::int64_t shared = 0;
    std::vector<int> widths;
  };
  [[nodiscard]] std::optional<Keeps> keeps_at(std::int64_t point) const;

  [[nodiscard]] Label label_of_result(std::int64_t row) const;
  [[nodiscard]] Label label_of_record(std::int64_t row, std::int64_t slot) const;
  [[nodiscard]] std::string name_of(const Label& label) const;
  [[nodiscard]] Address address_of(const Label& label) const;
  [[nodiscard]] std::optional<Label> label_at(const Address& address, bool recorded) const;

  // The kernel's words are those of StepWord, and then the addresses of its tables.
  struct Loaded {
    Kernel kernel;
    std::vector<Word> words;
  };
  [[nodiscard]] const Loaded& forward() const;
  // Compiles it when first asked. Null if the model's steps cannot be scored.
  const Loaded* backward();
  [[nodiscard]] LoadedTables& tables();

  // The step from `from`, as the words of its launch describe it, for replays on the CPU.
  struct Step {
    const Generation& from;
    std::span<const Word> words;
    std::span<const std::uint64_t> seeds;
    std::span<const double> parameters;
  };
  // Throws the Error that describes the particle's fault. If it only outgrew a table, the kernel is built again
  // with more room, and the run must start over with a new Swarm.
  void resolve_fault(const Step& step, std::int64_t particle);
  [[nodiscard]] const Growths& growths() const;
  // Builds the kernel again with the room that an earlier run came to, if that run began as this one has.
  bool regrow(const Growths& growths);
  // The same Error, for a run that cannot start over.
  [[nodiscard]] Error fault(const Step& step, std::int64_t particle) const;
  // For a step in which every particle died: names the observation that killed the last ones.
  [[nodiscard]] Error extinction(const Step& step) const;
  // The observation of the step whose weights differ most between particles.
  [[nodiscard]] std::optional<Diagnostic> worst_observation(const Step& step) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The kernel that a Stepper would compile.
ir::Module step_kernel(std::shared_ptr<const ir::Program> program, Variant variant = Variant::plain);

}  // namespace mote::kernels
