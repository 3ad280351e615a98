#include "kernels/moves/latents.hpp"

#include <llvm/IR/Instruction.h>

#include <algorithm>

#include "kernels/expand/expander.hpp"
#include "kernels/moves/frames.hpp"

namespace mote::kernels {
namespace {

using analysis::Event;
using ir::Operation;

bool built_only_from(const ir::Law& law, std::string_view family) {
  if (law.family->name != "Mixture") return law.family->name.starts_with(family);
  return std::ranges::all_of(ir::Args(law).laws(1), [&](const ir::Law& part) { return built_only_from(part, family); });
}

Coding coding_of(const ir::Law& law) {
  if (is_deterministic(law)) return Coding::computed;
  if (domain_of(law) == ir::Domain::integer) return Coding::whole;
  if (has_atoms(law)) return Coding::seed;
  if (domain_of(law) == ir::Domain::real || built_only_from(law, "Mv")) return Coding::bounded;
  return built_only_from(law, "Dirichlet") ? Coding::simplex : Coding::seed;
}

std::vector<int> inputs_of(const Event& event) {
  std::vector<int> inputs = event.arguments;
  inputs.insert(inputs.end(), event.indices.begin(), event.indices.end());
  inputs.insert(inputs.end(), {event.predicate, event.value, event.outcome, event.offset});
  std::erase(inputs, analysis::none);
  return inputs;
}

// What a particle's weight depends on, also through the parameters of draws.
std::vector<bool> behind_weights(const analysis::Flow& flow) {
  std::vector<int> pending;
  for (const Event& event : flow.events) {
    if (!flow.model.contains(event.node)) continue;
    if (event.is(Operation::observe) || event.is(Operation::factor) || event.is(Operation::condition)) {
      std::ranges::copy(inputs_of(event), std::back_inserter(pending));
    } else if (event.draws() && (event.site->law.family->improper || event.site->law.family->log_mass)) {
      pending.push_back(event.node);
    }
  }
  std::vector<bool> found(flow.nodes.size());
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    if (found[node]) continue;
    found[node] = true;
    const Event* draw = flow.draw_at(node);
    std::ranges::copy(draw != nullptr ? inputs_of(*draw) : inputs_of(flow, node), std::back_inserter(pending));
  }
  return found;
}

// Runs only the control flow that all particles share, and adds up the coordinates of the draws on the way.
class Census : public Expander {
 public:
  Census(Particle& particle, const Latents& latents)
      : Expander(particle, *particle.plan.program().model),
        smooth(builder, 0),
        rowwise(builder, 0),
        fixed(builder, 0),
        leaders(builder, 0),
        latents_(latents) {}

  ir::Var<ir::Int> smooth;
  ir::Var<ir::Int> rowwise;
  ir::Var<ir::Int> fixed;
  ir::Var<ir::Int> leaders;

 private:
  using Expander::rewrite;

  [[nodiscard]] bool is_root(const llvm::Instruction& instruction) const override {
    const Operation operation = ir::operation_of(&instruction);
    if (operation == Operation::draw) {
      const Latent& latent = latents_.of(ir::id_of(&instruction));
      return latent.width > 0 && latent.segment != Segment::optional;
    }
    if (operation != Operation::check) return false;
    const Event& event = *plan.event_of(ir::id_of(&instruction));
    return event.site->hazard == ir::Hazard::iteration_limit && plan.provenance().shared(event.predicate) &&
           plan.provenance().shared(event.value) && Expander::is_root(instruction);
  }

  [[nodiscard]] Operands operands_used(const llvm::Instruction& instruction) const override {
    if (ir::operation_of(&instruction) == Operation::draw) return {instruction.getOperand(1)};
    return Expander::operands_used(instruction);
  }

  void rewrite(llvm::Instruction& instruction) override {
    if (ir::operation_of(&instruction) != Operation::draw) return Expander::rewrite(instruction);
    const Latent& latent = latents_.of(ir::id_of(&instruction));
    const ir::Var<ir::Int>& count = *std::array{&smooth, &rowwise, &fixed}[static_cast<int>(latent.segment)];
    builder.masked(ir::Bool(translate(instruction.getOperand(1))), [&] {
      count.set(*count + latent.width);
      if (latent.leads) leaders.set(*leaders + 1);
    });
    bind(&instruction, builder.zero(ir::machine_of(instruction.getType())));
  }

  ir::Outcome draw(const ir::SiteCall& /*call*/) override { return {}; }

  const Latents& latents_;
};

}  // namespace

Latents::Latents(const Plan& plan) : sites_(plan.program().sites.size()) {
  const analysis::Flow& flow = plan.flow();
  const std::vector<bool> weighs = behind_weights(flow);
  std::vector<int> forecasts;
  for (const Event& event : flow.events) {
    if (plan.program().language == ast::Language::stan && event.is(Operation::record) && event.site->result)
      first_report_ = std::min(first_report_, event.node);
    if (!event.draws() || !flow.model.contains(event.node)) continue;
    if (!weighs[event.node]) {
      forecasts.push_back(event.node);
      continue;
    }
    Latent& latent = sites_[event.id];
    latent.coding = coding_of(event.site->law);
    if (latent.coding == Coding::computed) continue;
    const bool continuous = latent.coding == Coding::bounded || latent.coding == Coding::simplex;
    latent.width = 1;
    if (continuous && event.length != analysis::none) {
      latent.width = static_cast<std::int64_t>(flow.constant(event.length).value_or(1)) -
                     (latent.coding == Coding::simplex ? 1 : 0);
    }
    if (plan.provenance().shared(event.predicate)) {
      latent.segment = continuous ? Segment::smooth : Segment::fixed;
      const int depth = latent.coding == Coding::whole ? static_cast<int>(flow.nest(event.node).size()) : 0;
      if (row_depth == 0) row_depth = depth;
      if (depth > 0 && depth == row_depth) latent.segment = Segment::rowwise;
    } else {
      latent.segment = Segment::optional;
      latent.offset = optional;
      optional += std::min(plan.families()[plan.family_of(event.id)].box.size(), max_family_slots + 1);
    }
  }
  after_forecast_ = spread(flow, forecasts, [&](int node) { return inputs_of(flow, node); });
  find_leaders(plan);
  count_shared_draws(plan);
}

bool Latents::bears_on_density(const Event& event) const {
  if (event.draws()) return of(event.id).coding != Coding::forecast;
  // A fault among a Stan program's generated quantities must not reject a move.
  if (event.node > first_report_) return false;
  const auto follows_forecast = [&](int node) { return node != analysis::none && after_forecast_[node]; };
  return !follows_forecast(event.predicate) && !follows_forecast(event.value);
}

void Latents::find_leaders(const Plan& plan) {
  const std::vector<Event>& events = plan.flow().events;
  const auto is_smooth_scalar = [&](const Event& event) {
    const Latent& latent = sites_[event.id];
    return latent.segment == Segment::smooth && latent.coding == Coding::bounded && event.length == analysis::none;
  };
  for (const Event& event : events) {
    if (!event.draws() || !is_smooth_scalar(event)) continue;
    for (const std::size_t parameter : width_parameters(*event.site->law.family)) {
      for (const int source : plan.provenance().events({event.arguments[parameter]})) {
        if (is_smooth_scalar(events[source])) sites_[event.id].carried = sites_[events[source].id].leads = true;
      }
    }
  }
}

void Latents::count_shared_draws(const Plan& plan) {
  Expansion expansion;
  Particle particle(plan, expansion, Build::hot, 1);
  Census census(particle, *this);
  census.run();
  const ir::Value output = argument(particle.builder, 0, ir::Machine::pointer);
  store(output, 0, *census.smooth);
  store(output, 1, *census.fixed);
  store(output, 2, *census.leaders);
  store(output, 3, *census.rowwise);
  particle.builder.finish();

  Device device(DeviceKind::cpu, 1, {.width = 1});
  const LoadedTables tables(plan, expansion.tables, device);
  std::array<std::int64_t, 4> counts{};
  Queue(device).launch(device.compile(std::move(expansion.module)), 1, tables.after({word(counts.data())}));
  smooth = counts[0];
  fixed = counts[1];
  leaders = counts[2];
  rowwise = counts[3];
}

}  // namespace mote::kernels
