#include "kernels/stepper.hpp"

#include <algorithm>
#include <chrono>

#include "kernels/expand/replay.hpp"
#include "kernels/steps/expansion.hpp"
#include "kernels/swarm.hpp"

namespace mote::kernels {
namespace {

Structure structure_from(const Plan& plan, const Chain& chain) {
  const auto runs_away = [&](const analysis::Event& event) {
    return event.site->hazard == ir::Hazard::iteration_limit &&
           plan.program().constructs[event.site->position.construct].kind == ir::Construct::Kind::while_loop;
  };
  return {.latent = chain.latent,
          .carried = chain.carried,
          .driven = chain.driven,
          .parameters = chain.parameter_count,
          .remembers = chain.remembers,
          .may_run_away = std::ranges::any_of(plan.flow().events, runs_away),
          .guided = plan.program().guide != nullptr,
          .random = plan.is_random()};
}

Stepper::Keeps keeps_of(const std::vector<Kept>& kept, std::int64_t point) {
  if (point <= 0) return {};
  Stepper::Keeps keeps{.shared = kept[point - 1].places(true)};
  for (const Kept::Item& item : kept[point - 1].items) {
    const int wide = item.type == ir::Machine::i64 || item.type == ir::Machine::f64 ? 8 : 4;
    if (!item.shared)
      keeps.widths.insert(keeps.widths.end(), std::max<std::int64_t>(item.length, 1),
                          item.type == ir::Machine::i1 ? 1 : wide);
  }
  return keeps;
}

// Runs single particles of one step again. Each is copied to the first place of a generation of its own.
class Replayer {
 public:
  Replayer(const Plan& plan, Expansion expansion, const LoadedTables& tables, const Footprint& footprint,
           const std::vector<Kept>& kept, const Stepper::Step& step)
      : replay(plan, std::move(expansion)),
        step_(step),
        from_(replay.device(), footprint, 1, 1),
        into_(replay.device(), footprint, 1, 1),
        scratch_(replay.device(), Device::padding() * (footprint.results + 1)),
        shared_(step.from.shared.read()),
        widths_(keeps_of(kept, shared_[point_word]).widths) {
    replay.tables().copy_rings(tables);
    gathers_ = std::exchange(shared_[gathers_word], 0) != 0;
    from_.shared.write(shared_);
  }

  Replayed run(std::int64_t particle, const std::function<void(const Happening&)>& weighed = {}) {
    copy_parent(particle);
    std::vector<Word> words(step_.words.begin(), step_.words.begin() + step_words);
    const std::int64_t island = step_.parameters.empty() ? 0 : particle >> words[island_shift];
    std::vector<double> parameters;
    for (std::size_t i = island; i < step_.parameters.size(); i += step_.seeds.size())
      parameters.push_back(step_.parameters[i]);
    std::vector<Word> scales(parameters.size());
    const Word halted = 0;
    describe(words, from_, into_);
    words[step_first] = 0;
    words[step_count] = words[island_count] = 1;
    words[step_offset] = particle - (island << words[island_shift]);
    words[step_halted] = word(&halted);
    words[into_results] = word(scratch_.data());
    words[island_seeds] = word(&step_.seeds[island]);
    words[island_parameters] = word(parameters.data());
    words[parameter_scales] = word(scales.data());
    return replay.run({words.begin() + step_seed, words.end()}, weighed);
  }

  // Spreads over the whole population, since neighbours are often kin.
  WeightSurvey survey() {
    constexpr std::int64_t most_values = 20'000;
    const auto count = static_cast<std::int64_t>(step_.words[step_count]);
    const std::int64_t taken = std::min(count, std::max<std::int64_t>(most_values / (std::ssize(widths_) + 20), 16));
    return {taken, [&](std::int64_t i, const auto& weighed) { run(i * count / taken, weighed); }};
  }

  Replay replay;

 private:
  void copy_parent(std::int64_t particle) {
    const std::int32_t code =
        gathers_ ? step_.from.ancestors.read(particle, 1)[0] : ~static_cast<std::int32_t>(particle);
    const std::int64_t parent = code < 0 ? ~code : code;
    from_.log_weights.write(std::vector{0.0});
    for (std::size_t column = 0; column < widths_.size(); ++column) {
      std::vector<std::byte> bytes(widths_[column]);
      step_.from.columns.read(bytes, column * step_.from.stride * sizeof(Word) + parent * bytes.size());
      from_.columns.write(bytes, column * from_.stride * sizeof(Word));
    }
    if (code < 0 && shared_[point_word] > 0) from_.log_weights.write(step_.from.log_weights.read(parent, 1));
  }

  Stepper::Step step_;
  Generation from_;
  Generation into_;
  Array<double> scratch_;
  std::vector<std::int64_t> shared_;
  std::vector<int> widths_;
  bool gathers_ = false;
};

}  // namespace

Structure structure_of(std::shared_ptr<const ir::Program> program) {
  const Plan plan(std::move(program), Plan::Names::deferred);
  return structure_from(plan, Chain(plan));
}

struct Stepper::State {
  State(std::shared_ptr<const ir::Program> program, Device& device, Variant variant)
      : plan(std::move(program), Plan::Names::deferred),
        chain(plan),
        structure(structure_from(plan, chain)),
        device(device),
        variant(variant) {}

  Loaded load(Expansion expansion, LoadedTables& loaded) {
    const auto start = std::chrono::steady_clock::now();
    loaded = LoadedTables(plan, expansion.tables, device);
    Loaded made{device.compile(std::move(expansion.module)), loaded.after(std::vector<Word>(step_words))};
    seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return made;
  }

  void compile() {
    rows.emplace(plan, chain);
    StepExpansion steps = expand_steps(plan, chain, *rows, variant, Build::hot);
    kept = std::move(steps.kept);
    loops = std::move(steps.loops);
    footprint = {.records = rows->count(false), .results = rows->count(true)};
    for (const Kept& cut : kept) {
      footprint.shared = std::max(footprint.shared, cut.places(true));
      footprint.columns = std::max(footprint.columns, cut.places(false));
    }
    forward = load(std::move(steps.expansion), tables);
    backward.reset();
  }

  [[nodiscard]] Replayer replayer(const Step& step) const {
    StepExpansion steps = expand_steps(plan, chain, *rows, variant, Build::replay);
    if (steps.kept != kept) throw std::logic_error("a replay keeps other values than the kernel that it repeats");
    return {plan, std::move(steps.expansion), tables, footprint, kept, step};
  }

  [[nodiscard]] const Rows::Block& block_at(bool result, std::int64_t row) const {
    return *std::ranges::find_if(rows->blocks(), [&](const Rows::Block& block) {
      return block.result == result && row < block.first + block.count;
    });
  }

  Plan plan;
  Chain chain;
  Structure structure;
  Device& device;
  Variant variant;
  std::optional<Rows> rows;
  std::vector<Kept> kept;
  std::vector<int> loops;
  Footprint footprint;
  LoadedTables tables;
  LoadedTables backward_tables;
  Loaded forward;
  std::optional<Loaded> backward;
  double seconds = 0;
};

Stepper::Stepper(std::shared_ptr<const ir::Program> program, Device& device, Variant variant)
    : state_(std::make_unique<State>(std::move(program), device, variant)) {
  state_->compile();
}

Stepper::~Stepper() = default;

Device& Stepper::device() const { return state_->device; }
Variant Stepper::variant() const { return state_->variant; }
const Plan& Stepper::plan() const { return state_->plan; }
const Structure& Stepper::structure() const { return state_->structure; }
const Footprint& Stepper::footprint() const { return state_->footprint; }
double Stepper::seconds() const { return state_->seconds; }
const Stepper::Loaded& Stepper::forward() const { return state_->forward; }
LoadedTables& Stepper::tables() { return state_->tables; }

bool Stepper::starts_iteration(std::int64_t point) const {
  const int loop = point > 0 ? state_->loops[point - 1] : analysis::none;
  return loop != analysis::none && plan().flow().loops[loop].parent == analysis::none;
}

Stepper::Series Stepper::series_up_to(std::int64_t limit) const {
  const analysis::Flow& flow = plan().flow();
  for (std::int64_t point = 1; point <= std::ssize(state_->loops); ++point) {
    if (!starts_iteration(point)) continue;
    const analysis::Cycle& loop = flow.loops[state_->loops[point - 1]];
    if (loop.limit == analysis::none || flow.constant(loop.limit) != static_cast<double>(limit)) continue;
    if (const std::optional<double> first = flow.constant(flow[loop.counter][0]))
      return {point, limit - static_cast<std::int64_t>(*first)};
  }
  return {};
}

std::optional<Stepper::Keeps> Stepper::keeps_at(std::int64_t point) const {
  if (point < 0 || point > std::ssize(state_->kept)) return std::nullopt;
  return keeps_of(state_->kept, point);
}

Label Stepper::label_of_result(std::int64_t row) const {
  const Rows::Block& block = state_->block_at(true, row);
  return {false, block.family, row - block.first + block.skipped};
}

Label Stepper::label_of_record(std::int64_t row, std::int64_t slot) const {
  const Rows::Block& block = state_->block_at(false, row);
  return {!block.leaves, block.family, slot};
}

std::string Stepper::name_of(const Label& label) const {
  const Family& family = plan().families()[label.family];
  return family.address.text(family.box.indices_at(label.slot), plan().program().dataset.get());
}

Address Stepper::address_of(const Label& label) const {
  return plan().address_in(label.family, plan().families()[label.family].box.indices_at(label.slot));
}

std::optional<Label> Stepper::label_at(const Address& address, bool recorded) const {
  const int family = plan().family_of(address);
  if (family < 0 || !plan().families()[family].box.contains(address.indices)) return std::nullopt;
  return Label{recorded, family, plan().families()[family].box.slot(address.indices)};
}

const Stepper::Loaded* Stepper::backward() {
  State& state = *state_;
  if (state.variant != Variant::plain || state.structure.guided) return nullptr;
  if (!state.backward) {
    StepExpansion steps = expand_steps(state.plan, state.chain, *state.rows, Variant::backward, Build::hot);
    if (steps.kept != state.kept) return nullptr;
    state.backward = state.load(std::move(steps.expansion), state.backward_tables);
  }
  return &*state.backward;
}

void Stepper::resolve_fault(const Step& step, std::int64_t particle) {
  Replayer replayer = state_->replayer(step);
  replayer.replay.grow_or_throw(state_->plan, replayer.run(particle));
  state_->compile();
}

const Growths& Stepper::growths() const { return state_->plan.growths(); }

bool Stepper::regrow(const Growths& growths) {
  if (growths == this->growths()) return true;
  if (!state_->plan.regrow(growths)) return false;
  state_->compile();
  return true;
}

Error Stepper::fault(const Step& step, std::int64_t particle) const {
  Replayer replayer = state_->replayer(step);
  const Replayed replayed = replayer.run(particle);
  if (!replayed.stop || replayed.stop->note->kind != Note::Kind::outgrown) return replayer.replay.error(replayed);
  return {plan().program().sites[replayed.stop->note->site].position.span,
          "an online filter has no room for `" + replayer.replay.name_of(*replayed.stop) +
              "`, because it cannot bound that index in advance"};
}

Error Stepper::extinction(const Step& step) const {
  Replayer replayer = state_->replayer(step);
  return replayer.replay.extinction(replayer.survey());
}

std::optional<Diagnostic> Stepper::worst_observation(const Step& step) const {
  Replayer replayer = state_->replayer(step);
  return replayer.replay.worst_observation(replayer.survey());
}

ir::Module step_kernel(std::shared_ptr<const ir::Program> program, Variant variant) {
  const Plan plan(std::move(program), Plan::Names::deferred);
  const Chain chain(plan);
  return std::move(expand_steps(plan, chain, Rows(plan, chain), variant, Build::hot).expansion.module);
}

}  // namespace mote::kernels
