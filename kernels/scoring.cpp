#include "kernels/scoring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/expand/expander.hpp"
#include "kernels/expand/replay.hpp"

namespace mote::kernels {
namespace {

using ir::Int;
using ir::Machine;
using ir::Real;

enum Argument : std::uint8_t { trace_word = 2, density_word, word_count };

// The values of each family's slots one after another, with NaN where the trace has none.
struct LaidOutTrace {
  std::vector<std::int64_t> first_slots;
  std::vector<double> values;
  // The families that the trace has nothing of, which get one slot.
  std::vector<bool> empty;
};

LaidOutTrace lay_out(Plan& plan, const Trace& trace) {
  const ir::Program& program = plan.program();
  LaidOutTrace laid;
  std::set<std::string_view> used;
  for (int number = 0; number < std::ssize(plan.families()); ++number) {
    const Family& family = plan.families()[number];
    const std::string stem = family.address.pieces[0];
    std::vector<std::pair<std::vector<std::int64_t>, double>> found;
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
      found.emplace_back(*indices, entry->second);
    }
    laid.first_slots.push_back(std::ssize(laid.values));
    laid.values.resize(laid.values.size() + (found.empty() ? 1 : family.box.size()), ir::not_a_number);
    laid.empty.push_back(found.empty());
    for (const auto& [indices, value] : found) laid.values[laid.first_slots.back() + family.box.slot(indices)] = value;
  }
  for (const auto& [address, value] : trace) {
    if (!used.contains(address)) throw unknown_address(program, address);
  }
  return laid;
}

class Scorer : public Expander {
 public:
  Scorer(Particle& particle, llvm::Function& source, const LaidOutTrace& trace)
      : Expander(particle, source), trace_(trace) {}

 private:
  ir::Outcome draw(const ir::SiteCall& call) override {
    const int number = plan.family_of(call.id);
    const ir::Box& box = plan.families()[number].box;
    ir::Outcome outcome = gather_outcome(call, [&](const Place& place) {
      const ir::Bool inside = builder.boolean(!trace_.empty[number] && box.contains(place.indices));
      const Int slot = trace_.first_slots[number] + select(inside, box.slot(place.indices), Int(0));
      const Real value(load(argument(builder, trace_word, Machine::pointer), Machine::f64, slot));
      particle.require(inside && !is_nan(value), place, "the trace has no value for `{address}`");
      return value;
    });
    particle.weigh(log_density(call.law, outcome), {call.id, call.indices});
    return outcome;
  }

  const LaidOutTrace& trace_;
};

}  // namespace

double score_trace(std::shared_ptr<const ir::Program> program, const Trace& trace, bool guide) {
  Plan plan(std::move(program));
  for (;;) {
    const LaidOutTrace laid = lay_out(plan, trace);
    Expansion expansion;
    {
      Particle particle(plan, expansion, Build::replay, word_count);
      Scorer(particle, guide ? *plan.program().guide : *plan.program().model, laid).run();
      store(argument(particle.builder, density_word, Machine::pointer), ir::particle(particle.builder),
            particle.log_weight());
      particle.builder.finish();
    }
    Replay replay(plan, std::move(expansion));
    const Array<double> density(replay.device(), 1);
    const Replayed replayed = replay.run({word(laid.values.data()), word(density.data())});
    if (!replayed.stop) return density.read()[0];
    if (replayed.stop->note->kind != Note::Kind::outgrown) throw replay.error(replayed);
    plan.grow(plan.family_of(replayed.stop->note->site), replayed.stop->indices);
  }
}

}  // namespace mote::kernels
