#include "kernels/scoring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/expand/expander.hpp"
#include "kernels/expand/replay.hpp"
#include "kernels/gradient/reverse.hpp"

namespace mote::kernels {
namespace {

using ir::Int;
using ir::Machine;
using ir::Real;

enum Argument : std::uint8_t { trace_word = 2, output_word, word_count };

// The values of each family's slots one after another, with NaN where the trace has none.
struct LaidOutTrace {
  std::vector<std::int64_t> first_slots;
  std::vector<double> values;
  // The families that the trace has nothing of, which get one slot.
  std::vector<bool> empty;
  // Where the values of continuous draws are.
  std::map<std::string, std::int64_t> continuous;
};

LaidOutTrace lay_out(Plan& plan, const Trace& trace) {
  const ir::Program& program = plan.program();
  LaidOutTrace laid;
  std::set<std::string_view> used;
  for (int number = 0; number < std::ssize(plan.families()); ++number) {
    const Family& family = plan.families()[number];
    const std::string stem = family.address.pieces[0];
    std::vector<std::pair<std::vector<std::int64_t>, Trace::const_iterator>> found;
    for (auto entry = trace.lower_bound(stem);
         !family.records && entry != trace.end() && entry->first.starts_with(stem); ++entry) {
      const auto indices = family.address.match(entry->first, program.dataset.get());
      if (!indices || (family.complete && !family.box.contains(*indices))) continue;
      if (std::isnan(entry->second)) throw Error(fmt::format("`{}` is nan in the trace", entry->first));
      const auto supplied = [&](int site) {
        return program.sites[site].operation == ir::Operation::draw || program.sites[site].given;
      };
      if (std::ranges::none_of(family.sites, supplied)) {
        throw Error(program.sites[family.sites[0]].position.span,
                    fmt::format("`{}` is in the trace, but is observed here with a value of its own", entry->first));
      }
      if (!family.box.contains(*indices)) plan.grow(number, *indices);
      used.insert(entry->first);
      found.emplace_back(*indices, entry);
    }
    laid.first_slots.push_back(std::ssize(laid.values));
    laid.values.resize(laid.values.size() + (found.empty() ? 1 : family.box.size()), ir::not_a_number);
    laid.empty.push_back(found.empty());
    const bool continuous = std::ranges::any_of(
        family.sites, [&](int site) { return plan.event_of(site)->draws() && plan.event_of(site)->density; });
    for (const auto& [indices, entry] : found) {
      const std::int64_t slot = laid.first_slots.back() + family.box.slot(indices);
      laid.values[slot] = entry->second;
      if (continuous) laid.continuous[entry->first] = slot;
    }
  }
  for (const auto& [address, value] : trace) {
    if (!used.contains(address)) throw unknown_address(program, address);
  }
  return laid;
}

class Scorer : public Expander {
 public:
  Scorer(Particle& particle, llvm::Function& source, const LaidOutTrace& trace, ir::Value values)
      : Expander(particle, source), trace_(trace), values_(values) {}

 private:
  void weigh(const ir::SiteCall& call, Real log_factor) override {
    Expander::weigh(call, log_factor);
    if (!particle.replays()) add_term(log_factor, 1);
  }

  ir::Outcome draw(const ir::SiteCall& call) override {
    const int number = plan.family_of(call.id);
    const ir::Box& box = plan.families()[number].box;
    ir::Outcome outcome = gather_outcome(call, [&](const Place& place) {
      const ir::Bool inside = builder.boolean(!trace_.empty[number] && box.contains(place.indices));
      const Int slot = trace_.first_slots[number] + select(inside, box.slot(place.indices), Int(0));
      const Real value(get(values_, Machine::f64, slot));
      particle.require(inside && !is_nan(value), place, "the trace has no value for `{address}`");
      return value;
    });
    weigh(call, log_density(call.law, outcome));
    return outcome;
  }

  const LaidOutTrace& trace_;
  ir::Value values_;
};

ir::Value trace_view(ir::Builder& builder, const LaidOutTrace& trace) {
  return new_view(argument(builder, trace_word, Machine::pointer), Machine::f64, trace.values.size());
}

// It writes a derivative for each value of the trace, and then whether the tape ran out.
Expansion expand_gradient(const Plan& plan, llvm::Function& source, const LaidOutTrace& trace, std::int64_t tape_room) {
  const std::int64_t size = std::ssize(trace.values);
  Expansion scored;
  Particle particle(plan, scored, Build::hot, word_count);
  const ir::Value values = new_array(particle.builder, Machine::f64, size, false);
  Scorer(particle, source, trace, values).run();

  Expansion expansion{.tables = scored.tables};
  ir::Builder builder(*expansion.module.module, "kernel", ir::Control::predicated, plan.program().precision);
  const Derivative derivative =
      differentiate(builder, {particle.builder, values}, trace_view(builder, trace), tape_room);
  const ir::Value output = argument(builder, output_word, Machine::pointer);
  builder.for_range(0, size, [&](Int i) { store(output, i, get(derivative.gradient, Machine::f64, i)); });
  store(output, size, to_real(to_int(derivative.out_of_tape), Machine::f64));
  builder.finish();
  return expansion;
}

std::vector<double> gradient_of(const Plan& plan, llvm::Function& source, const LaidOutTrace& trace) {
  constexpr std::int64_t growth = 8;
  Device device(DeviceKind::cpu, 1, {.width = 1});
  const Array<double> output(device, std::ssize(trace.values) + 1);
  for (std::int64_t tape_room = first_tape_room;; tape_room *= growth) {
    Expansion expansion = expand_gradient(plan, source, trace, tape_room);
    const LoadedTables tables(plan, expansion.tables, device);
    Queue(device).launch(device.compile(std::move(expansion.module)), 1,
                         tables.after({0, 0, word(trace.values.data()), word(output.data())}));
    if (std::vector<double> slopes = output.read(); slopes.back() == 0) return slopes;
  }
}

Density with_gradient(double log_density, const Plan& plan, llvm::Function& source, const LaidOutTrace& trace) {
  const std::vector<double> slopes = std::isfinite(log_density) && !trace.continuous.empty()
                                         ? gradient_of(plan, source, trace)
                                         : std::vector(trace.values.size(), ir::not_a_number);
  Trace gradient;
  for (const auto& [address, slot] : trace.continuous) gradient[address] = slopes[slot];
  return {log_density, gradient};
}

}  // namespace

Density score_trace(std::shared_ptr<const ir::Program> program, const Trace& trace, const DensityOptions& options) {
  Plan plan(std::move(program));
  llvm::Function& source = options.guide ? *plan.program().guide : *plan.program().model;
  for (;;) {
    const LaidOutTrace laid = lay_out(plan, trace);
    Expansion expansion;
    {
      Particle particle(plan, expansion, Build::replay, word_count);
      Scorer(particle, source, laid, trace_view(particle.builder, laid)).run();
      store(argument(particle.builder, output_word, Machine::pointer), ir::particle(particle.builder),
            particle.log_weight());
      particle.builder.finish();
    }
    Replay replay(plan, std::move(expansion));
    const Array<double> density(replay.device(), 1);
    const Replayed replayed = replay.run({word(laid.values.data()), word(density.data())});
    if (!replayed.stop) {
      return options.gradient ? with_gradient(density.read()[0], plan, source, laid) : Density{density.read()[0]};
    }
    if (replayed.stop->note->kind != Note::Kind::outgrown) throw replay.error(replayed);
    plan.grow(plan.family_of(replayed.stop->note->site), replayed.stop->indices);
  }
}

}  // namespace mote::kernels
