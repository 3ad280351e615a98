#include "analysis/affine.hpp"

#include <algorithm>
#include <cmath>

namespace mote::analysis {
namespace {

// Bounds the work on one value, and keeps products of coefficients inside 64 bits.
constexpr int most_parts = 256;
constexpr double largest_number = 0x1p30;

class Expansion {
 public:
  Expansion(const Flow& flow, int place, bool steps) : flow_(flow), place_(place), steps_(steps) {}

  Affine of(int node) && {
    add(node, 1);
    std::erase_if(form_.terms, [](const auto& term) { return term.second == 0; });
    return std::move(form_);
  }

 private:
  [[nodiscard]] std::optional<std::int64_t> small(int node, std::int64_t scale) const {
    const double value = flow_.constant(node).value_or(largest_number) * static_cast<double>(scale);
    return std::abs(value) < largest_number && scale != 0 ? std::optional(std::llround(value)) : std::nullopt;
  }

  bool add_stepped(int phi, std::int64_t scale) {
    const Cycle& loop = flow_.loops[flow_[phi].loop];
    if (!steps_ || loop.counter == none || phi == loop.counter || !loop.contains(place_)) return false;
    const Affine next = Expansion(flow_, place_, false).of(advanced(flow_, phi));
    if (next.terms != std::map<int, std::int64_t>{{phi, 1}}) return false;
    if (std::abs(static_cast<double>(next.constant) * static_cast<double>(scale)) >= largest_number) return false;
    add(flow_[phi][0], scale);
    add(loop.counter, scale * next.constant);
    add(flow_[loop.counter][0], -scale * next.constant);
    return true;
  }

  bool add_parts(int node, std::int64_t scale) {
    const Node& made = flow_[node];
    if (made.kind != Kind::integer || ++parts_ > most_parts) return false;
    if (made.op == Op::add || made.op == Op::subtract) {
      add(made[0], scale);
      add(made[1], made.op == Op::add ? scale : -scale);
      return true;
    }
    for (std::size_t i = 0; made.op == Op::multiply && i < 2; ++i) {
      if (const auto factor = small(made[i], scale)) {
        add(made[1 - i], *factor);
        return true;
      }
    }
    return made.op == Op::phi && add_stepped(node, scale);
  }

  void add(int value, std::int64_t scale) {
    const int node = flow_.origin(value);
    if (const auto number = small(node, scale)) {
      form_.constant += *number;
    } else if (scale != 0 && !add_parts(node, scale)) {
      form_.terms[node] += scale;
    }
  }

  const Flow& flow_;
  int place_;
  bool steps_;
  int parts_ = 0;
  Affine form_;
};

}  // namespace

Affine affine_form(const Flow& flow, int node, int place) { return Expansion(flow, place, true).of(node); }

int advanced(const Flow& flow, int phi) {
  const std::vector<int> running = flow.conjuncts(flow.loops[flow[phi].loop].condition);
  const auto holds = [&](int part) { return std::ranges::find(running, part) != running.end(); };
  int next = flow[phi][1];
  while (flow[next].op == Op::select && std::ranges::all_of(flow.conjuncts(flow[next][0]), holds)) next = flow[next][1];
  return next;
}

}  // namespace mote::analysis
