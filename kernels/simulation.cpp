#include "kernels/simulation.hpp"

#include <atomic>
#include <cmath>

#include "kernels/expand/forward.hpp"
#include "kernels/expand/replay.hpp"

namespace mote::kernels {
namespace {

using ir::Int;
using ir::Machine;

// A replay's own two words come first, and a hot kernel leaves them unread.
enum Argument : std::uint8_t {
  seed_word = 2,
  first_word,
  numbers_word,
  log_weights_word,
  values_word,
  stride_word,
  defers_word,
  weighs_word,
  word_count
};

Expansion expand(const Plan& plan, Build build) {
  Expansion expansion;
  Particle particle(plan, expansion, build, word_count);
  ir::Builder& builder = particle.builder;
  const auto integer = [&](Argument position) { return Int(argument(builder, position, Machine::i64)); };
  const auto pointer = [&](Argument position) { return argument(builder, position, Machine::pointer); };

  const Int place = ir::particle(builder);
  const ir::Var<Int> number(integer(first_word) + place);
  builder.branch(integer(numbers_word) != 0,
                 [&] { number.set(Int(load(pointer(numbers_word), Machine::i64, place))); });
  ir::Random random(integer(seed_word), *number, builder.integer(0));
  if (build == Build::hot) {
    particle.defers = integer(defers_word) != 0;
    particle.weighs = integer(weighs_word) != 0;
  }
  const Proposals proposals = run_guide(particle, random);
  Forward model(particle, random, proposals, {pointer(values_word), integer(stride_word), place});
  model.run();
  model.require_proposals_taken();
  store(pointer(log_weights_word), place, particle.log_weight());
  builder.finish();
  return expansion;
}

std::vector<Word> words_of(const Batch& batch, bool defers = false) {
  return {batch.seed,         word(batch.first),  word(batch.numbers), word(batch.log_weights),
          word(batch.values), word(batch.stride), word(defers),        word(batch.weighs)};
}

// Replays the particles of one seed.
class Replayer {
 public:
  Replayer(const Plan& plan, std::uint64_t seed)
      : replay(plan, expand(plan, Build::replay)),
        output_(replay.device(), std::ssize(plan.columns()) + 1),
        seed_(seed) {}

  Replayed run(std::int64_t particle, const std::function<void(const Happening&)>& weighed = {}) {
    return replay.run(words_of({.seed = seed_,
                                .first = particle,
                                .log_weights = output_.data(),
                                .values = output_.data() + 1,
                                .stride = 1}),
                      weighed);
  }
  WeightSurvey survey(std::int64_t count) {
    return {count, [&](std::int64_t particle, const auto& weighed) { run(particle, weighed); }};
  }

  Replay replay;

 private:
  Array<double> output_;
  std::uint64_t seed_;
};

}  // namespace

struct Simulation::State {
  State(std::shared_ptr<const ir::Program> program, Device& device) : plan(std::move(program)), device(device) {}

  Plan plan;
  Device& device;
  LoadedTables tables;
  Kernel kernel;
  // All lanes of a CPU wait while one is in a costly branch. So long as few particles take one, they are left out and
  // then run side by side, which changes no result.
  std::atomic<bool> defers = device.kind() == DeviceKind::cpu;

  void launch(Queue& queue, const Batch& batch, bool deferring) const {
    std::vector<Word> words = words_of(batch, deferring);
    words.insert(words.begin(), seed_word, 0);
    queue.launch(kernel, batch.count, tables.after(std::move(words)));
  }

  void finish_deferred(Queue& queue, const Batch& batch) {
    constexpr std::int64_t rare = 8;
    std::vector<std::int64_t> places;
    std::vector<std::int64_t> numbers;
    for (std::int64_t i = 0; i < batch.count; ++i) {
      if (!std::isnan(batch.log_weights[i])) continue;
      places.push_back(i);
      numbers.push_back(batch.numbers != nullptr ? batch.numbers[i] : batch.first + i);
    }
    const std::int64_t count = std::ssize(places);
    if (count == 0) return;
    if (count > batch.count / rare) defers = false;
    const std::int64_t stride = Device::padded(count);
    const std::int64_t columns = std::ssize(plan.columns());
    numbers.resize(stride, numbers.back());
    std::vector<double> results(stride * (columns + 1));
    launch(queue, {batch.seed, 0, numbers.data(), count, results.data(), results.data() + stride, stride, batch.weighs},
           false);
    for (std::int64_t column = 0; column <= columns; ++column) {
      double* into = column == 0 ? batch.log_weights : batch.values + (column - 1) * batch.stride;
      for (std::int64_t i = 0; i < count; ++i) into[places[i]] = results[column * stride + i];
    }
  }

  void compile() {
    Expansion expansion = expand(plan, Build::hot);
    defers = defers && expansion.defers;
    tables = LoadedTables(plan, expansion.tables, device);
    kernel = device.compile(std::move(expansion.module));
  }
};

Simulation::Simulation(std::shared_ptr<const ir::Program> program, Device& device)
    : state_(std::make_unique<State>(std::move(program), device)) {
  state_->compile();
}

Simulation::~Simulation() = default;

const std::vector<std::string>& Simulation::columns() const { return state_->plan.columns(); }

bool Simulation::is_random() const { return state_->plan.is_random(); }

void Simulation::launch(Queue& queue, const Batch& batch) const {
  const bool deferring = state_->defers;
  state_->launch(queue, batch, deferring);
  if (deferring) state_->finish_deferred(queue, batch);
}

void Simulation::resolve_fault(std::uint64_t seed, std::int64_t particle) {
  Replayer replayer(state_->plan, seed);
  replayer.replay.grow_or_throw(state_->plan, replayer.run(particle));
  state_->compile();
}

const Growths& Simulation::growths() const { return state_->plan.growths(); }

bool Simulation::regrow(const Growths& growths) {
  if (growths == this->growths()) return true;
  if (!state_->plan.regrow(growths)) return false;
  state_->compile();
  return true;
}

Error Simulation::extinction(std::uint64_t seed, std::int64_t count) const {
  Replayer replayer(state_->plan, seed);
  return replayer.replay.extinction(replayer.survey(count));
}

std::optional<Diagnostic> Simulation::worst_observation(std::uint64_t seed, std::int64_t count) const {
  Replayer replayer(state_->plan, seed);
  return replayer.replay.worst_observation(replayer.survey(count));
}

ir::Module simulation_kernel(std::shared_ptr<const ir::Program> program) {
  return expand(Plan(std::move(program)), Build::hot).module;
}

}  // namespace mote::kernels
