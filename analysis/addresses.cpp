#include "analysis/addresses.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/affine.hpp"

namespace mote::analysis {
namespace {

struct Use {
  const Event* event;
  std::vector<Affine> forms;
  std::vector<Interval> ranges;
  std::vector<int> nest;
  // Each condition around it, as its node and whether it is negated; sorted.
  std::vector<std::pair<int, bool>> conditions;
};

Use describe(const Intervals& intervals, const Event& event) {
  const Flow& flow = intervals.flow();
  Use use{.event = &event, .nest = flow.nest(event.node)};
  for (const int index : event.indices) {
    use.forms.push_back(affine_form(flow, index, event.node));
    use.ranges.push_back(intervals.at(index, event.predicate));
  }
  if (event.length != none) {
    // The site's own node stands for the index of any element.
    use.forms.push_back({.terms = {{event.node, 1}}});
    use.ranges.push_back(whole(meet({0, ir::infinity}, below(intervals.of(event.length), false))));
  }
  for (int part : flow.conjuncts(event.predicate)) {
    bool negated = false;
    for (; flow[part].op == Op::invert; part = flow[part][0]) negated = !negated;
    use.conditions.emplace_back(part, negated);
  }
  std::ranges::sort(use.conditions);
  return use;
}

// What follows from two executions having one address.
class Collision {
 public:
  Collision(const Intervals& intervals, const Use& a, const Use& b)
      : intervals_(intervals), flow_(intervals.flow()), a_(a), b_(b) {
    std::ranges::set_intersection(a.nest, b.nest, std::back_inserter(common_));
    for (const int loop : common_) {
      const int counter = flow_.loops[loop].counter;
      if (counter != none && range(counter).is_point()) same_.insert(loop);
    }
    for (std::size_t before = SIZE_MAX; before != same_.size();) {
      before = same_.size();
      for (std::size_t i = 0; i < a.forms.size(); ++i) {
        if (a.forms[i] == b.forms[i]) solve(a.forms[i]);
      }
    }
  }

  [[nodiscard]] bool impossible() const {
    if (&a_ == &b_) return same_.size() == common_.size();
    for (std::size_t i = 0; i < a_.forms.size(); ++i) {
      if (never_equal(a_.forms[i], b_.forms[i])) return true;
    }
    return std::ranges::any_of(a_.conditions, [&](const auto& condition) {
      return std::ranges::binary_search(b_.conditions, std::pair{condition.first, !condition.second}) &&
             agreed(condition.first);
    });
  }

 private:
  [[nodiscard]] Interval range(int node) const {
    const Interval first = intervals_.at(node, a_.event->predicate);
    Interval both = &a_ == &b_ ? first : join(first, intervals_.at(node, b_.event->predicate));
    // A loop with constant bounds has no predicate of its own.
    if (flow_.is_counter(node)) {
      const Cycle& loop = flow_.loops[flow_[node].loop];
      if (loop.limit != none && a_.event->node >= loop.body && b_.event->node < loop.end) {
        both = whole(meet(both, below(intervals_.of(loop.limit), false)));
      }
    }
    return both;
  }

  // Whether both executions see one value of `node`.
  [[nodiscard]] bool agreed(int node) const {
    return std::ranges::all_of(flow_.nest(node), [&](int loop) {
      const Cycle& cycle = flow_.loops[loop];
      return same_.contains(loop) || (!cycle.contains(a_.event->node) && !cycle.contains(b_.event->node));
    });
  }

  // Like the digits of a number, terms are determined by their sum if each outweighs all the smaller ones.
  void solve(const Affine& form) {
    std::vector<std::pair<double, int>> unknowns;
    for (const auto& [node, coefficient] : form.terms) {
      const bool known = flow_.is_counter(node) && same_.contains(flow_[node].loop);
      if (!known && !agreed(node)) unknowns.emplace_back(std::abs(static_cast<double>(coefficient)), node);
    }
    std::ranges::sort(unknowns);
    double reach = 0;
    std::size_t first_digit = 0;
    for (std::size_t i = 0; i < unknowns.size(); ++i) {
      if (!(unknowns[i].first > reach)) first_digit = i + 1;
      const Interval values = range(unknowns[i].second);
      reach += unknowns[i].first * (values.high - values.low);
    }
    for (std::size_t i = first_digit; i < unknowns.size(); ++i) {
      const int node = unknowns[i].second;
      if (flow_.is_counter(node) && std::ranges::binary_search(common_, flow_[node].loop)) {
        same_.insert(flow_[node].loop);
      }
    }
  }

  [[nodiscard]] bool never_equal(const Affine& a, const Affine& b) const {
    std::int64_t step = 0;
    for (const auto& [form, other] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
      for (const auto& [node, coefficient] : form->terms) {
        const auto twin = other->terms.find(node);
        if (twin == other->terms.end() || twin->second != coefficient || !agreed(node)) {
          step = std::gcd(step, coefficient);
        }
      }
    }
    const std::int64_t gap = a.constant - b.constant;
    return step == 0 ? gap != 0 : gap % step != 0;
  }

  const Intervals& intervals_;
  const Flow& flow_;
  const Use& a_;
  const Use& b_;
  std::vector<int> common_;
  // The loops in which both executions are in the same iteration.
  std::set<int> same_;
};

// Splits the uses into groups whose ranges overlap in every index, so that most pairs are never looked at.
std::vector<std::vector<const Use*>> clusters(const std::vector<Use>& uses) {
  std::vector<std::vector<const Use*>> groups(1);
  for (const Use& use : uses) groups[0].push_back(&use);
  for (std::size_t i = 0; !uses.empty() && i < uses[0].ranges.size(); ++i) {
    std::vector<std::vector<const Use*>> finer;
    for (auto& group : groups) {
      std::ranges::sort(group, {}, [&](const Use* use) { return use->ranges[i].low; });
      std::optional<double> reach;
      for (const Use* use : group) {
        if (!reach || use->ranges[i].low > *reach) finer.emplace_back();
        finer.back().push_back(use);
        reach = std::max(reach.value_or(-ir::infinity), use->ranges[i].high);
      }
    }
    groups = std::move(finer);
  }
  for (auto& group : groups) std::ranges::sort(group);
  return groups;
}

}  // namespace

Families families_in(const Flow& flow, Range function, bool records) {
  Families families;
  for (const Event& event : flow.events) {
    if (function.contains(event.node) && event.site->address &&
        (records ? event.is(ir::Operation::record) : event.has_law())) {
      families[event.family_name()].push_back(&event);
    }
  }
  return families;
}

bool for_each_overlap(const Intervals& intervals, const std::vector<const Event*>& family, std::size_t most_pairs,
                      const std::function<bool(const Event&, const Event&)>& visit) {
  if (family.size() == 1 && intervals.flow()[family[0]->node].loop == none) return true;
  std::vector<Use> uses;
  for (const Event* event : family) {
    if (intervals.visits(*event).reached) uses.push_back(describe(intervals, *event));
  }
  for (const auto& group : clusters(uses)) {
    for (std::size_t later = 0; later < group.size(); ++later) {
      for (const Use* earlier : std::span(group).first(later + 1)) {
        if (most_pairs-- == 0) return false;
        const auto overlap = [](const Interval& a, const Interval& b) { return !meet(a, b).empty(); };
        if (!std::ranges::equal(earlier->ranges, group[later]->ranges, overlap)) continue;
        if (Collision(intervals, *earlier, *group[later]).impossible()) continue;
        if (!visit(*earlier->event, *group[later]->event)) return false;
      }
    }
  }
  return true;
}

std::set<std::string> repeatable_families(const ir::Program& program, llvm::Function& function,
                                          const Intervals& intervals, bool records) {
  constexpr std::size_t pairs_per_site = 32;
  const Flow& flow = intervals.flow();
  std::set<std::string> repeatable;
  for (const auto& [name, family] : families_in(flow, &function == program.guide ? flow.guide : flow.model, records)) {
    const auto stop = [](const Event&, const Event&) { return false; };
    if (for_each_overlap(intervals, family, pairs_per_site * family.size(), stop)) continue;
    for (const Event* event : family) repeatable.insert(event->site->address->family());
  }
  return repeatable;
}

}  // namespace mote::analysis
