#include "kernels/steps/expansion.hpp"

#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <utility>

#include "kernels/expand/forward.hpp"
#include "kernels/steps/launch.hpp"

namespace mote::kernels {
namespace {

using analysis::none;
using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Operation;
using ir::Real;
using ir::Value;

// Each cut outside a loop adds code that saves and restores the state.
constexpr int most_straight_cuts = 100;

// What the expansion of the model works with.
struct Parts {
  Particle& particle;
  const Chain& chain;
  const Rows& rows;
  const Launch& launch;
  Coroutine& coroutine;
  ir::Random& random;
  const Proposals& proposals;
};

void clear_rows(ir::Builder& builder, const Launch& launch, StepWord array, std::int64_t count) {
  builder.for_elements(count, [&](Int row) {
    store(launch.pointer(array), launch.at(row), builder.real(ir::not_a_number, Machine::f64));
  });
}

class Steps : public Forward {
 public:
  explicit Steps(const Parts& parts)
      : Forward(parts.particle, parts.random, parts.proposals, {}),
        parts_(parts),
        launch_(parts.launch),
        observed_(builder, Machine::i1),
        taped_(builder, Machine::i64),
        signature_(builder, Machine::i64),
        parameters_(builder, Machine::i64),
        log_prior_(builder, Machine::f64) {
    if (launch_.variant == Variant::nested)
      prior_random_.emplace(launch_.seed, builder.integer(-1), builder.integer(0));
  }

  // Returns the loop of each cut.
  std::vector<int> emit() {
    clear_results();
    run();
    for (const auto& [family, slots] : parts_.proposals.families) parts_.coroutine.keep({slots.waiting.handle()});
    if (parts_.proposals.waiting) parts_.coroutine.keep({**parts_.proposals.waiting});
    require_proposals_taken();
    end_step(finished_point, false);
    return loops_cut_;
  }

 private:
  using Forward::rewrite;

  [[nodiscard]] bool backward() const { return launch_.variant == Variant::backward; }

  void store_if_live(StepWord array, Int index, Value value) {
    builder.masked(particle.live(), [&] { store(launch_.pointer(array), index, value); });
  }

  // Which step is the last is not known yet, so any that starts outside the series may be.
  void clear_results() {
    if (!backward()) clear_rows(builder, launch_, into_results, parts_.rows.count(true));
  }

  // Returns whether this launch has yet to write the shared words.
  Bool end_step(std::int64_t point, bool may_resample) {
    store(launch_.pointer(into_log_weights), launch_.place, particle.log_weight());
    if (backward()) store(launch_.pointer(backward_signatures), launch_.place, signature_.load());
    const auto write = [&](SharedWord word, Int value) {
      store(launch_.pointer(into_shared), int{word}, builder.integer(value));
    };
    if (may_resample) {
      builder.branch(launch_.is_first(particle.live() && Bool(observed_.load()), into_shared, int{observed_word}),
                     [&] { write(observed_word, launch_.integer(step_ticket)); });
    }
    const Bool first = launch_.is_first(particle.live(), into_shared, int{written_word});
    builder.branch(first, [&] {
      write(point_word, point);
      write(written_word, launch_.integer(step_ticket));
    });
    return first;
  }

  void cut(int node, int loop) {
    parts_.coroutine.cut(end_step(parts_.coroutine.next_point(), node <= parts_.chain.last_draw));
    loops_cut_.push_back(loop);
    particle.set_log_weight(launch_.log_weight);
    parts_.random.start(launch_.bits);
    observed_.store(builder.boolean(false));
    taped_.store(builder.integer(0));
    signature_.store(builder.integer(0));
    weighed_ = false;
    if (loop == none) clear_results();
  }

  // The loop's number in the flow if it is cut, and else none.
  [[nodiscard]] int series_of(const ir::Loop& loop) const {
    const auto counter = std::ranges::find_if(loop.carried, &ir::Loop::Carried::counter);
    const int number = counter == loop.carried.end() ? none : plan.flow()[plan.flow().find(counter->phi)].loop;
    return number != none && parts_.chain.cut[number] ? number : none;
  }

  void start_iteration(const ir::Loop& loop) override {
    const int number = series_of(loop);
    if (number == none) return;
    for (const Window& window : parts_.rows.windows()) {
      if (window.loop == number) slide(window, loop);
    }
    cut(plan.flow().loops[number].begin, number);
  }

  void rewrite(const ir::Loop& loop) override {
    Forward::rewrite(loop);
    const int number = series_of(loop);
    if (number == none || plan.flow().loops[number].parent != none) return;
    for (const auto& [phi, handle] : std::exchange(unslid_, {})) bind(phi, handle);
    cut(plan.flow().loops[number].end, none);
  }

  [[nodiscard]] const Window* window_of(const llvm::Value* handle) const {
    const int node = plan.flow().find(handle);
    const std::vector<Window>& windows = parts_.rows.windows();
    const auto found = std::ranges::find(windows, node == none ? none : plan.flow()[node].storage, &Window::storage);
    return found == windows.end() ? nullptr : &*found;
  }

  // Records and clears what the last iteration was the last to reach. It comes before the cut, which then keeps
  // nothing that a later step does not need.
  void slide(const Window& window, const ir::Loop& loop) {
    const auto array = std::ranges::find_if(loop.carried, [&](const ir::Loop::Carried& carried) {
      return needed(carried.phi) && window_of(carried.phi) == &window;
    });
    if (array == loop.carried.end()) return;
    const Int counter(translate(std::ranges::find_if(loop.carried, &ir::Loop::Carried::counter)->phi));
    const ir::Cell handle(builder, Machine::pointer);
    handle.store(unslid_.emplace_back(array->phi, translate(array->phi)).second);
    builder.for_elements(window.slope, [&](Int k) {
      const Int element = (counter - 1) * window.slope + window.offset + k;
      const Int slot = element & (window.ring - 1);
      builder.masked(counter > window.first && element >= 0, [&] {
        if (window.site != none) {
          leaving_row_ = parts_.rows.leaving(window).first + k;
          Forward::record({.id = window.site,
                           .indices = plan.families()[window.family].box.indices_at(element),
                           .value = get(handle.load(), window.element, slot)});
          leaving_row_.reset();
        }
        handle.store(set(handle.load(), slot, builder.zero(window.element)));
      });
    });
    bind(array->phi, handle.load());
  }

  // Makes the ring of an array that has a window, or reaches into it.
  bool rewrite_in_ring(llvm::Instruction& instruction) {
    const Operation operation = ir::operation_of(&instruction);
    if (operation != Operation::array && operation != Operation::get && operation != Operation::set) return false;
    const Window* window = window_of(operation == Operation::array ? &instruction : instruction.getOperand(0));
    if (window == nullptr) return false;
    std::vector<Value> operands = translated_operands(instruction);
    operands[1] = operation == Operation::array ? builder.integer(window->ring) : Int(operands[1]) & (window->ring - 1);
    bind(&instruction, copy(instruction, operands));
    return true;
  }

  // A replay shows the details of a check, so every build keeps them.
  [[nodiscard]] Operands operands_used(const llvm::Instruction& instruction) const override {
    return is_site(ir::operation_of(&instruction)) ? Operands(instruction.op_begin(), instruction.op_end())
                                                   : Forward::operands_used(instruction);
  }

  void rewrite(llvm::Instruction& instruction) override {
    if (is_site(ir::operation_of(&instruction))) {
      const analysis::Event& event = *plan.event_of(ir::id_of(&instruction));
      const bool aligned = plan.flow()[event.node].loop == none && plan.provenance().shared(event.predicate);
      // A nested filter reads all its parameters in the first step, so that their prior is known from then on.
      const bool early = launch_.variant == Variant::nested && event.node <= parts_.chain.last_parameter;
      if (event.draws() && event.site->data < 0 && aligned && weighed_ && !early &&
          straight_cuts_++ < most_straight_cuts)
        cut(event.node, none);
      parts_.coroutine.keep(translated_operands(instruction));
    }
    if (!rewrite_in_ring(instruction)) Forward::rewrite(instruction);
  }

  void weigh(const ir::SiteCall& call, Real log_factor) override {
    observed_.store(Bool(observed_.load()) || builder.predicate());
    weighed_ = true;
    Forward::weigh(call, log_factor);
  }

  ir::Outcome draw(const ir::SiteCall& call) override {
    if (backward() && !is_deterministic(call.law)) return draw_from_tape(call);
    if (launch_.variant == Variant::nested && parts_.chain.parameters.contains(call.id)) return parameter(call);
    return Forward::draw(call);
  }

  // Reads an outcome from the rows that `next` counts. If `makes`, a new one is first written there.
  ir::Outcome through_memory(const ir::SiteCall& call, Bool makes, const std::function<ir::Outcome()>& make,
                             const ir::Cell& next, const std::function<Int(Int)>& index, StepWord array) {
    const Int first(next.load());
    builder.branch(makes, [&] {
      const ir::Outcome made = make();
      for_each_scalar(call, [&](const Place&, Int k) {
        store_if_live(array, index(first + k), builder.real(scalar_of(made, k), Machine::f64));
      });
    });
    return gather_outcome(call, [&](const Place&) {
      const Int row(next.load());
      next.store(row + to_int(builder.predicate()));
      return Real(load(launch_.pointer(array), Machine::f64, index(row)));
    });
  }

  ir::Outcome draw_from_tape(const ir::SiteCall& call) {
    ir::Outcome outcome = through_memory(
        call, launch_.integer(fills_tape) != 0,
        [&] { return ir::draw(call.proposal.value_or(call.law), parts_.random); }, taped_,
        [&](Int row) { return launch_.at(min(row, tape_length - 1)); }, backward_tape);
    // Two runs of a step have densities that compare only if they reach the same sites in the same order.
    constexpr std::int64_t multiplier = 0x2545f4914f6cdd1d;
    const Int before(signature_.load());
    signature_.store(select(builder.predicate(), before * multiplier + (call.id + 1), before));
    particle.weigh(select(Int(taped_.load()) > tape_length, Real(-ir::infinity), log_density(call.law, outcome)),
                   {call.id, call.indices});
    return outcome;
  }

  [[nodiscard]] static Scale scale_of(const ir::SiteCall& call) {
    const ir::Domain domain = domain_of(call.law);
    if (domain == ir::Domain::integer || domain == ir::Domain::integer_vector) return Scale::integer;
    const bool positive = call.bounds.low.constant() >= 0 && call.bounds.high.constant() == ir::infinity;
    return positive ? Scale::positive : Scale::real;
  }

  // All the particles of an island write the same values. The prior's density is kept apart from the weight.
  ir::Outcome parameter(const ir::SiteCall& call) {
    const auto index = [&](Int row) { return row * launch_.integer(island_count) + launch_.island; };
    const auto make = [&] {
      for_each_scalar(call, [&](const Place&, Int k) {
        store_if_live(parameter_scales, min(Int(parameters_.load()) + k, parts_.chain.parameter_count - 1),
                      builder.integer(static_cast<int>(scale_of(call))));
      });
      return ir::draw(call.law, *prior_random_);
    };
    ir::Outcome outcome = through_memory(
        call, launch_.integer(draws_parameters) != 0, make, parameters_,
        [&](Int row) { return index(min(row, parts_.chain.parameter_count - 1) + first_parameter_row); },
        island_parameters);
    const Real density = builder.real(log_density(call.law, outcome), Machine::f64);
    const Real before(log_prior_.load());
    log_prior_.store(select(builder.predicate(), before + density, before));
    store_if_live(island_parameters, index(builder.integer(log_prior_row)), log_prior_.load());
    particle.weigh(select(density > -ir::infinity, Real(0), Real(-ir::infinity)), {call.id, call.indices});
    return outcome;
  }

  Int row_of(const Place& place, Int slot) {
    const Rows::Block& block = parts_.rows.block_of(place.site);
    if (block.listed) return column_of(plan.families()[block.family], slot) + block.first;
    std::vector<Int> changing;
    for (std::size_t d = 0; d < place.indices.size(); ++d) {
      if (block.changes[d]) changing.push_back(place.indices[d]);
    }
    const Int within = select(builder.boolean(block.box.contains(changing)), block.box.slot(changing), Int(0));
    return builder.integer(within) + (block.first - block.skipped);
  }

  Destination destination(const Place& place, Int slot) override {
    const Int row = leaving_row_ ? *leaving_row_ : row_of(place, slot);
    if (!leaving_row_ && plan.program().sites[place.site].result)
      return {launch_.pointer(into_results), launch_.at(row)};
    builder.branch(launch_.is_first(builder.predicate() && particle.live(), into_marks, 2 * row), [&] {
      store_if_live(into_marks, 2 * row + 1, slot);
      store_if_live(into_marks, 2 * row, launch_.integer(step_ticket));
    });
    return {launch_.pointer(into_rows), launch_.at(row)};
  }

  void record(const ir::SiteCall& call) override {
    if (backward() && site_of(call).result) return;
    const Rows::Block& block = parts_.rows.block_of(call.id);
    const Bool kept = block.skipped == 0 ? true : builder.integer(block.box.slot(call.indices)) >= block.skipped;
    builder.branch(kept, [&] { Forward::record(call); });
  }

  Parts parts_;
  const Launch& launch_;
  // These three start afresh in each step.
  ir::Cell observed_;
  ir::Cell taped_;
  ir::Cell signature_;
  ir::Cell parameters_;
  ir::Cell log_prior_;
  std::optional<ir::Random> prior_random_;
  // Whether the code emitted since the last cut can change the weight.
  bool weighed_ = false;
  int straight_cuts_ = 0;
  std::vector<int> loops_cut_;
  // The handles of the arrays that slide, as they are where their loop ends.
  std::vector<std::pair<llvm::PHINode*, Value>> unslid_;
  std::optional<Int> leaving_row_;
};

}  // namespace

StepExpansion expand_steps(const Plan& plan, const Chain& chain, const Rows& rows, Variant variant, Build build) {
  StepExpansion result;
  Particle particle(plan, result.expansion, build, step_words);
  ir::Builder& builder = particle.builder;
  const Launch launch(builder, variant);
  builder.branch(launch.point != finished_point, [&] { clear_rows(builder, launch, into_rows, rows.count(false)); });
  Coroutine coroutine(builder, launch.point);

  particle.set_log_weight(select(launch.place < launch.integer(step_count), Real(0), Real(-ir::infinity)));
  ir::Random random(launch.bits);
  // A guide would propose the parameters too, which a nested filter is given.
  const Proposals proposals = variant == Variant::nested ? Proposals() : run_guide(particle, random);
  result.loops = Steps({particle, chain, rows, launch, coroutine, random, proposals}).emit();
  result.kept = coroutine.finish(launch.carrier());
  return result;
}

}  // namespace mote::kernels
