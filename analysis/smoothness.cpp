#include "analysis/smoothness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/naming.hpp"
#include "analysis/provenance.hpp"

namespace mote::analysis {
namespace {

using ir::Operation;

bool is_step(Op op) { return op >= Op::floor && op <= Op::floor_divide; }

class Inspection {
 public:
  explicit Inspection(const Intervals& intervals) : intervals_(intervals), flow_(intervals.flow()), names_(flow_) {
    std::vector<int> latents;
    for (const Event& event : flow_.events) {
      // What follows Stan's first result is generated, and no part of the density.
      if (flow_.program.language == ast::Language::stan && event.site->result) break;
      if (!flow_.model.contains(event.node) || !intervals.visits(event).reached) continue;
      if (event.draws() && event.density) latents.push_back(event.node);
      // A condition that names a variable tests its declared form, such as a simplex's, which holds by construction.
      const bool walls = event.is(Operation::condition) && event.site->variable.empty();
      if (event.has_law() || event.is(Operation::factor) || walls) densities_.push_back(&event);
    }
    swayed_ = spread(flow_, latents, [&](int node) { return inputs(node); });
    moving_ = spread(flow_, latents, [&](int node) { return smooth_inputs(node); });
  }

  std::vector<Finding> run() && {
    for (const Event* event : densities_) {
      inspect_law(*event);
      inspect_control(*event);
    }
    for (const Event* event : densities_) {
      roots_.insert(roots_.end(), event->arguments.begin(), event->arguments.end());
      if (!event->draws()) roots_.push_back(event->has_law() ? event->outcome : event->value);
    }
    trace_back(flow_, roots_, [&](int node) { return inspect_value(node); });
    return std::move(findings_);
  }

 private:
  [[nodiscard]] std::vector<int> inputs(int node) const {
    if (flow_[node].kind != Kind::array && intervals_.of(node).is_point()) return {};
    const Event* draw = flow_.draw_at(node);
    return draw != nullptr && draw->deterministic() ? draw->arguments : inputs_of(flow_, node);
  }

  // Those that the value follows by small steps.
  [[nodiscard]] std::vector<int> smooth_inputs(int node) const {
    const auto smooth = [&](int part) { return flow_[part].kind == Kind::real || flow_[part].kind == Kind::array; };
    if (!smooth(node) || is_step(flow_[node].op)) return {};
    std::vector<int> found = inputs(node);
    std::erase_if(found, std::not_fn(smooth));
    return found;
  }

  // A continuous latent behind the node, for the message.
  [[nodiscard]] const Event* latent_behind(int node) const {
    std::set<int> seen{node};
    for (std::vector<int> pending{node}; !pending.empty();) {
      const int next = pending.back();
      pending.pop_back();
      if (const Event* draw = flow_.draw_at(next); draw != nullptr && draw->density) return draw;
      if (const auto known = latents_.find(next); known != latents_.end()) return known->second;
      for (const int input : inputs(next)) {
        if (swayed_[input] && seen.insert(input).second) pending.push_back(input);
      }
    }
    return nullptr;
  }

  void add(Code code, const Span& span, int cause, std::string_view effect, const Event* subject = nullptr) {
    const Event* latent = latents_[cause] = latent_behind(cause);
    findings_.push_back({.code = code,
                         .span = span,
                         .address = names_.address(subject != nullptr ? *subject : *latent),
                         .message = fmt::format("the continuous latent `{}` {}", names_.address(*latent), effect)});
  }

  void inspect_law(const Event& event) {
    const Span& span = event.site->position.span;
    if (event.draws() && event.atoms) {
      const std::string address = names_.address(event);
      findings_.push_back({.code = Code::hmc_discrete,
                           .span = span,
                           .address = address,
                           .message = fmt::format("`{}` is {}, so the density has no gradient in it", address,
                                                  event.density ? "partly discrete" : "a discrete latent")});
    }
    if (!event.is(Operation::observe)) return;
    const bool can_fail = intervals_.visits(event).value.can_be_false();
    const std::vector<int> tested =
        neighbourhood({event.in_support}, 64, [&](int node) { return inputs_of(flow_, node); });
    for (const int edge : {event.low, event.high, event.outcome}) {
      // A law such as VonMises has bounds for its draws, and scores values beyond them too.
      const bool matters = edge == event.outcome ? can_fail : std::ranges::any_of(tested, [&](int node) {
        return moving_[node] && node != event.outcome && (node < event.node || flow_[node].op != Op::copy);
      });
      if (!moving_[edge] || !matters) continue;
      add(Code::hmc_random_support, span, edge,
          fmt::format("moves the {} of the observation `{}`",
                      edge == event.outcome ? "value, which may leave the support," : "edge of the support",
                      names_.address(event)),
          &event);
      return;
    }
  }

  void inspect_control(const Event& event) {
    for (std::vector<int> pending{event.predicate}; !pending.empty();) {
      const int node = pending.back();
      pending.pop_back();
      const Node& made = flow_[node];
      if (!swayed_[node] || !inspected_.insert(node).second) continue;
      if (made.op == Op::both || made.op == Op::invert) {
        std::ranges::copy(inputs_of(flow_, node), std::back_inserter(pending));
      } else if (made.op == Op::test) {
        // Where a distribution or a function that an `if` chose is used, its condition is tested again.
        int construct = made.id;
        for (int source = node; passes_on(flow_[source].op); source = flow_[source][0]) {
          if (flow_[source].op == Op::test) controls_.insert(construct = flow_[source].id);
        }
        add(Code::hmc_random_control, flow_.program.constructs[construct].position.span, node,
            "decides which draws and observations there are");
      } else if (made.op != Op::phi) {
        roots_.push_back(node);
      }
    }
  }

  std::vector<int> inspect_value(int node) {
    const Node& made = flow_[node];
    if (!swayed_[node] || (made.op == Op::test && controls_.contains(made.id))) return {};
    if (const auto span = flow_.span_of(node)) {
      // What one piece of source text became: the instructions up to the next piece or variable.
      const auto own_inputs = [&](int part) {
        const bool foreign =
            part != node && (flow_[part].op == Op::def || flow_.span_of(part).value_or(*span).begin != span->begin ||
                             flow_.span_of(part).value_or(*span).end != span->end);
        return foreign ? std::vector<int>() : inputs(part);
      };
      const std::vector<int> parts = neighbourhood({node}, 12, own_inputs);
      if (std::ranges::any_of(parts, [&](int part) { return moving_[part]; })) {
        add(Code::hmc_discontinuity, *span, node, fmt::format("makes the density jump through `{}`", span->text()));
      }
    }
    return inputs(node);
  }

  const Intervals& intervals_;
  const Flow& flow_;
  Names names_;
  std::vector<const Event*> densities_;
  // What a continuous latent can change at all, and what it changes continuously.
  std::vector<bool> swayed_;
  std::vector<bool> moving_;
  std::set<int> inspected_;
  std::set<int> controls_;
  std::vector<int> roots_;
  std::map<int, const Event*> latents_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> roughness(const Intervals& intervals) { return Inspection(intervals).run(); }

bool has_jumps(const Intervals& intervals) {
  const auto jumps = [](const Intervals& those) {
    return std::ranges::any_of(roughness(those),
                               [](const Finding& finding) { return finding.code != Code::hmc_discrete; });
  };
  return jumps(intervals) && jumps(Intervals(intervals.flow().program, {.arithmetic = Arithmetic::exact}));
}

}  // namespace mote::analysis
