#include "kernels/mover.hpp"

#include <algorithm>

#include "analysis/smoothness.hpp"
#include "kernels/backend.hpp"
#include "kernels/expand/replay.hpp"
#include "kernels/gradient/reverse.hpp"
#include "kernels/moves/hamiltonian.hpp"
#include "kernels/moves/rows.hpp"
#include "kernels/moves/walk.hpp"

namespace mote::kernels {
namespace {

// With fewer, moving one at a time costs no more.
constexpr std::int64_t least_rowwise = 16;
constexpr std::int64_t tape_growth = 4;
// Only a wild trajectory needs more, and is rejected instead.
constexpr std::int64_t most_tape_room = std::int64_t{1} << 17;

// Replays the particles of one walk, each from a copy of its coordinates.
class Replayer {
 public:
  Replayer(const Plan& plan, const Latents& latents, Device& device, const Move& walk)
      : replay(plan, expand_walk(plan, latents, Build::replay)),
        device_(device),
        walk_(walk),
        size_(latents.size()),
        scales_(size_ + 1),
        output_(size_ + mark_count + plan.columns().size() + 1) {
    if (walk.end_moved > walk.first_moved) device.backend().copy(scales_.data(), walk.scales, size_ * sizeof(double));
  }

  Replayed run(std::int64_t place, const std::function<void(const Happening&)>& weighed = {}) {
    std::int64_t source = place;
    if (walk_.ancestors != nullptr) device_.backend().copy(&source, walk_.ancestors + place, sizeof(source));
    std::vector<double> coordinates(size_ + 1);
    for (std::int64_t i = 0; i < size_ && walk_.from != nullptr; ++i) {
      device_.backend().copy(&coordinates[i], walk_.from + i * walk_.stride + source, sizeof(double));
    }
    return replay.run(words_of({.seed = walk_.seed,
                                .stream = walk_.stream,
                                .shift = place,
                                .stride = 1,
                                .beta = walk_.beta,
                                .from = walk_.from != nullptr ? coordinates.data() : nullptr,
                                .to = output_.data(),
                                .marks = output_.data() + size_,
                                .scales = scales_.data(),
                                .first_moved = walk_.first_moved,
                                .end_moved = walk_.end_moved,
                                .carries = walk_.carries,
                                .values = output_.data() + size_ + mark_count,
                                .value_stride = std::min<std::int64_t>(walk_.value_stride, 1)}),
                      weighed);
  }
  WeightSurvey survey(std::int64_t count) {
    return {count, [&](std::int64_t place, const auto& weighed) { run(place, weighed); }};
  }

  Replay replay;

 private:
  Device& device_;
  Move walk_;
  std::int64_t size_;
  std::vector<double> scales_;
  std::vector<double> output_;
};

}  // namespace

struct Mover::State {
  struct Loaded {
    LoadedTables tables;
    Kernel kernel;
  };

  State(std::shared_ptr<const ir::Program> program, Device& device) : plan(std::move(program)), device(device) {}

  Plan plan;
  Device& device;
  Latents latents{plan};
  bool jumps = analysis::has_jumps(plan.intervals());
  std::int64_t tape_room = first_tape_room;
  // By kind.
  std::array<Loaded, 3> loaded;

  [[nodiscard]] bool moves_rows() const { return latents.rowwise >= least_rowwise && latents.optional == 0; }

  [[nodiscard]] Expansion expand(MoveKind kind) const {
    if (kind == MoveKind::rows) return expand_rows(plan, latents);
    return kind == MoveKind::walk ? expand_walk(plan, latents, Build::hot)
                                  : expand_hamiltonian(plan, latents, tape_room);
  }

  // Emitting reads the program's LLVM context, which is not for two threads. Each kernel then has its own.
  void compile(std::vector<MoveKind> kinds = {MoveKind::hamiltonian, MoveKind::walk, MoveKind::rows}) {
    if (!moves_rows()) std::erase(kinds, MoveKind::rows);
    if (latents.smooth == 0) std::erase(kinds, MoveKind::hamiltonian);
    std::vector<Expansion> expansions;
    expansions.reserve(kinds.size());
    for (const MoveKind kind : kinds) expansions.push_back(expand(kind));
    const int workers = std::min(static_cast<int>(kinds.size()), device.threads());
    device.share(workers, [&](int worker) {
      for (std::size_t i = worker; i < kinds.size(); i += workers) {
        loaded[static_cast<std::size_t>(kinds[i])] = {LoadedTables(plan, expansions[i].tables, device),
                                                      device.compile(std::move(expansions[i].module))};
      }
    });
  }

  void rebuild() {
    latents = Latents(plan);
    compile();
  }
};

Mover::Mover(std::shared_ptr<const ir::Program> program, Device& device)
    : state_(std::make_unique<State>(std::move(program), device)) {
  state_->compile();
}

Mover::~Mover() = default;

Geometry Mover::geometry() const {
  const ir::Program& program = state_->plan.program();
  Geometry geometry{.coordinates = state_->latents.size(),
                    .smooth = state_->latents.smooth,
                    .leaders = state_->latents.leaders,
                    .rowwise = state_->moves_rows() ? state_->latents.rowwise : 0,
                    .jumps = state_->jumps,
                    .has_evidence = program.has_evidence};
  for (const ir::Site& site : program.sites) {
    geometry.improper |= site.operation == ir::Operation::draw && !site.position.in_guide && site.law.family->improper;
  }
  for (const ir::Table& table : program.tables) geometry.data_values += static_cast<std::int64_t>(table.size());
  return geometry;
}

const std::vector<std::string>& Mover::columns() const { return state_->plan.columns(); }

void Mover::launch(Queue& queue, MoveKind kind, const Move& move, std::int64_t count) const {
  const State::Loaded& loaded = state_->loaded[static_cast<std::size_t>(kind)];
  std::vector<Word> words = words_of(move);
  words.insert(words.begin(), first_move_word, 0);
  queue.launch(loaded.kernel, count, loaded.tables.after(std::move(words)));
}

bool Mover::lengthen_tape() {
  if (state_->tape_room >= most_tape_room) return false;
  state_->tape_room *= tape_growth;
  state_->compile({MoveKind::hamiltonian});
  return true;
}

void Mover::resolve_fault(const Move& walk, std::int64_t place) {
  Replayer replayer(state_->plan, state_->latents, state_->device, walk);
  replayer.replay.grow_or_throw(state_->plan, replayer.run(place));
  state_->rebuild();
}

const Growths& Mover::growths() const { return state_->plan.growths(); }

bool Mover::regrow(const Growths& growths) {
  if (growths == this->growths()) return true;
  if (!state_->plan.regrow(growths)) return false;
  state_->rebuild();
  return true;
}

Error Mover::extinction(const Move& walk, std::int64_t count) const {
  Replayer replayer(state_->plan, state_->latents, state_->device, walk);
  return replayer.replay.extinction(replayer.survey(count));
}

std::optional<Diagnostic> Mover::worst_observation(const Move& walk, std::int64_t count) const {
  Replayer replayer(state_->plan, state_->latents, state_->device, walk);
  return replayer.replay.worst_observation(replayer.survey(count));
}

}  // namespace mote::kernels
