#include "analysis/search/execution.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/search/folding.hpp"
#include "analysis/search/inputs.hpp"
#include "analysis/search/outcomes.hpp"
#include "analysis/tables.hpp"

namespace mote::analysis {
namespace {

using ir::Operation;

constexpr double largest_array = 1e7;
constexpr double exact_integers = 0x1p53;
// Failures in a row, without getting further, before a run chooses older inputs again; and before it gives up.
constexpr int local_retries = 6;
constexpr int most_retries = 30;

class Execution {
 public:
  Execution(const Flow& flow, const Provenance& provenance, Chooser& chooser, const Trial& trial,
            const Observer& observer)
      : flow_(flow),
        provenance_(provenance),
        chooser_(chooser),
        trial_(trial),
        observer_(observer),
        inputs_(flow, chooser, trial.pinned, trial.empty_arrays),
        values_(flow.nodes.size()),
        moments_(flow.nodes.size()) {
    for (int node = 0; node < flow.model.begin; ++node) values_[node] = flow[node].constant;
  }

  std::int64_t run() {
    const bool guide_first = trial_.cast == Cast::guide || trial_.cast == Cast::guide_then_model;
    const Range first = guide_first ? flow_.guide : flow_.model;
    if (!execute(first.begin, first.end)) return steps_;
    report_deferred();
    if (trial_.cast == Cast::model || trial_.cast == Cast::guide) return steps_;
    leader_ = std::exchange(used_, {});
    uses_.clear();
    following_ = true;
    const Range second = guide_first ? flow_.model : flow_.guide;
    if (!execute(second.begin, second.end) || guide_first) return steps_;
    report_deferred();
    for (const auto& [address, event] : leader_) {
      if (event->draws() && !used_.contains(address))
        report({{Claim::matched, flow_.number(*event)}, nullptr, address.indices});
    }
    return steps_;
  }

 private:
  using Uses = std::map<Input, const Event*>;

  // How much of each record there was when a node ran.
  struct Moment {
    std::size_t inputs = 0;
    std::size_t writes = 0;
    std::size_t uses = 0;
    std::size_t deferred = 0;
    std::int64_t progress = 0;
  };

  struct Write {
    int storage;
    std::size_t index;
    double before;
  };

  void mark(int node) {
    moments_[node] = {inputs_.moment(), writes_.size(), uses_.size(), deferred_.size(), progress_};
  }

  void return_to(const Moment& moment) {
    inputs_.return_to(moment.inputs);
    for (; writes_.size() > moment.writes; writes_.pop_back()) {
      const auto& [storage, index, before] = writes_.back();
      if (index < arrays_[storage].size()) arrays_[storage][index] = before;
    }
    for (; uses_.size() > moment.uses; uses_.pop_back()) used_.erase(uses_.back());
    deferred_.resize(moment.deferred);
    progress_ = moment.progress;
  }

  // False if the run failed and could not be mended inside these nodes.
  bool execute(int begin, int end) {
    for (int node = begin; node < end;) {
      const Node& made = flow_[node];
      if (step(node)) {
        node = made.op == Op::loop ? flow_.loops[made.id].end : node + 1;
        continue;
      }
      if (retry_ < begin || retry_ >= (made.op == Op::loop ? flow_.loops[made.id].end : node + 1)) return false;
      const int level = made.loop;
      for (node = std::exchange(retry_, none); flow_[node].loop != level;)
        node = flow_.loops[flow_[node].loop].begin - 1;
      return_to(moments_[node]);
    }
    return true;
  }

  bool step(int node) {
    const Node& made = flow_[node];
    ++steps_;
    if (is_pure(made.op) || made.op == Op::def) {
      values_[node] = compute(made);
      return !(blurred_ && trial_.rounding_noise > 0);
    }
    mark(node);
    switch (made.op) {
      case Op::loop: return run_loop(flow_.loops[made.id]);
      case Op::site: return visit(flow_.events[made.id]);
      case Op::support: return test_support(flow_.events[made.id]);
      case Op::size: values_[node] = inputs_.size(made.id); break;
      case Op::table: return values_[made[0]] >= 0 || fail({made[0]}, node);
      case Op::array: return allocate(node, values_[made[0]], values_[made[1]] != 0);
      case Op::get: values_[node] = read(flow_[made[0]].storage, values_[made[1]]); break;
      case Op::set: write(made); break;
      case Op::promise: values_[node] = values_[made[0]]; break;
      default: values_[node] = fold_operands(made);
    }
    if (steps_ > trial_.most_steps) return false;
    return inputs_.valid() || fail({node}, node);
  }

  double compute(const Node& made) {
    const auto operand = [&](std::size_t i) { return made[i] != none ? values_[made[i]] : 0; };
    const double a = operand(0);
    const double b = operand(1);
    double result = apply(made.op, a, b, operand(2));
    if (trial_.rounding_noise == 0 || made.op < Op::add) return result;
    const bool regular = std::isfinite(a) && std::isfinite(b) && a != 0 && (b != 0 || made[1] == none);
    const bool scales = made.op == Op::multiply || made.op == Op::divide || made.op == Op::exp || made.op == Op::power;
    blurred_ = blurred_ || (regular && scales && (result == 0 || std::isinf(result))) ||
               (made.kind == Kind::integer && std::isfinite(result) && std::abs(result) > exact_integers);
    const bool rounds = made.op <= Op::divide || made.op == Op::fma || made.op >= Op::power;
    const bool whole = a == std::floor(a) && b == std::floor(b) && result == std::floor(result) && made.op <= Op::sqrt;
    if (made.kind == Kind::real && rounds && regular && !whole) {
      result *= 1 + trial_.rounding_noise * (2 * chooser_.uniform() - 1);
    }
    return result;
  }

  double fold_operands(const Node& made) {
    std::vector<double> operands;
    for (const int operand : made.operands) operands.push_back(operand != none ? values_[operand] : 0);
    steps_ += cost_of_folding(made);
    return steps_ <= trial_.most_steps ? fold(made, operands) : ir::not_a_number;
  }

  bool run_loop(const Cycle& loop) {
    std::vector<double> next(loop.test - loop.begin);
    for (std::size_t operand = 0;; operand = 1) {
      for (int phi = loop.begin; phi < loop.test; ++phi) next[phi - loop.begin] = values_[flow_[phi][operand]];
      std::ranges::copy(next, values_.begin() + loop.begin);
      if (++steps_ > trial_.most_steps || !execute(loop.test, loop.body)) return false;
      if (values_[loop.condition] == 0) return true;
      if (!execute(loop.body, loop.end)) return false;
    }
  }

  bool allocate(int node, double size, bool zeroed) {
    if (!(size <= largest_array)) return false;
    std::vector<double>& array = arrays_[node];
    if (zeroed) array.clear();
    array.resize(static_cast<std::size_t>(std::max(size, 0.0)));
    steps_ += static_cast<std::int64_t>(array.size() / 8);
    return true;
  }

  double read(int storage, double index) {
    if (storage == none || !(index >= 0)) return 0;
    if (flow_[storage].op != Op::table) {
      const std::vector<double>& array = arrays_[storage];
      return index < static_cast<double>(array.size()) ? array[static_cast<std::size_t>(index)] : 0;
    }
    const ir::Table& table = flow_.program.tables[flow_[storage].id];
    if (const auto length = known_length(table)) {
      return index < static_cast<double>(*length) ? value_at(table, static_cast<std::size_t>(index)) : 0;
    }
    const bool inside = index < std::min(values_[flow_[storage][0]], largest_array);
    return inside ? inputs_.element(flow_[storage].id, static_cast<std::int64_t>(index)) : 0;
  }

  void write(const Node& set) {
    const double index = values_[set[1]];
    if (values_[set[3]] == 0 || set.storage == none) return;
    std::vector<double>& array = arrays_[set.storage];
    if (!(index >= 0 && index < static_cast<double>(array.size()))) return;
    const auto place = static_cast<std::size_t>(index);
    writes_.push_back({set.storage, place, std::exchange(array[place], values_[set[2]])});
  }

  [[nodiscard]] std::vector<std::int64_t> integers(const std::vector<int>& nodes) const {
    std::vector<std::int64_t> result;
    for (const int node : nodes) {
      result.push_back(std::abs(values_[node]) <= exact_integers ? static_cast<std::int64_t>(values_[node]) : 0);
    }
    return result;
  }

  [[nodiscard]] Sighting sight(Claim claim, const Event& event, int shown = none) const {
    Sighting sighting{.obligation = {claim, flow_.number(event)}, .indices = integers(event.indices)};
    std::vector<int> counters;
    for (const int loop : flow_.nest(event.node)) counters.push_back(std::max(flow_.loops[loop].counter, 0));
    sighting.counters = integers(counters);
    if (shown != none && flow_[shown].kind != Kind::array) sighting.details.push_back(values_[shown]);
    for (const int detail : event.details) sighting.details.push_back(values_[detail]);
    return sighting;
  }

  void report(const Sighting& sighting) {
    // The second program runs on values that it may never draw, so only what concerns the pair counts.
    const Claim claim = sighting.obligation.claim;
    if (following_ && claim != Claim::covered && claim != Claim::matched) return;
    stopped_ = stopped_ || !observer_(sighting, inputs_.values());
  }

  void report_deferred() {
    for (const Sighting& sighting : std::exchange(deferred_, {})) report(sighting);
  }

  // Chooses where to go back to, among the inputs that `roots` come from. Always false.
  bool fail(const std::vector<int>& roots, int place) {
    failures_ = progress_ > furthest_ ? 1 : failures_ + 1;
    furthest_ = std::max(furthest_, progress_);
    if (!trial_.retry || following_ || stopped_ || failures_ > most_retries || steps_ > trial_.most_steps) return false;
    const auto [entry, added] = causes_.try_emplace(place);
    if (added) entry->second = nearest_inputs(flow_, roots);
    const std::vector<int>& causes = entry->second;
    const int loop = flow_[place].loop;
    const auto first = std::ranges::find_if(causes, [&](int cause) { return cause <= place; });
    const auto last = std::find_if(first, causes.end(), [&](int cause) { return flow_[cause].loop != loop; });
    if (failures_ <= local_retries && first != last) {
      retry_ = first[static_cast<std::ptrdiff_t>(chooser_.below(std::min<std::size_t>(last - first, failures_)))];
    } else if (!causes.empty()) {
      retry_ = causes[chooser_.below(std::min<std::size_t>(causes.size(), failures_))];
    }
    return false;
  }

  bool pass(const Event& event, int condition) {
    if (values_[condition] == 0) return fail({condition, event.predicate}, event.tested_at());
    ++progress_;
    return !stopped_;
  }

  bool test_defined(const Event& event) {
    const int node = defined_value(event);
    if (flow_[node].kind != Kind::real) return true;
    if (!std::isnan(values_[node]) && !(event.is(Operation::factor) && values_[node] == ir::infinity)) return true;
    report(sight(Claim::defined, event, node));
    return fail({node, event.predicate}, event.node);
  }

  void report_observation(const Event& event) {
    Sighting sighting = sight(Claim::possible, event, event.outcome);
    sighting.passed = values_[support_test(event)] != 0;
    report(sighting);
  }

  bool visit(const Event& event) {
    if (values_[event.predicate] == 0) return true;
    switch (event.site->operation) {
      case Operation::draw: return use_addresses(event) && draw(event);
      case Operation::observe: return use_addresses(event) && test_defined(event);
      case Operation::condition: return pass(event, event.value);
      case Operation::record: return test_defined(event);
      case Operation::factor:
        return test_defined(event) &&
               (values_[event.value] != -ir::infinity || fail({event.value, event.predicate}, event.node));
      case Operation::check:
        if (event.site->hazard == ir::Hazard::overflow && !test_defined(event)) return false;
        if (event.site->hazard == ir::Hazard::inexplicable_data) {
          report_observation(event);
        } else if (values_[event.value] == 0) {
          report(sight(Claim::holds, event));
        }
        return event.guarantee() == none || pass(event, event.value);
      default: return true;
    }
  }

  // One for each element of a vector.
  [[nodiscard]] std::vector<Input> addresses_of(const Event& event) const {
    const Input address{Input::Source::draw, event.family, integers(event.indices)};
    if (event.length == none) return {address};
    std::vector<Input> elements(static_cast<std::size_t>(std::clamp(values_[event.length], 0.0, largest_array)),
                                address);
    for (std::size_t i = 0; i < elements.size(); ++i) elements[i].indices.push_back(static_cast<std::int64_t>(i));
    return elements;
  }

  bool use_addresses(const Event& event) {
    for (const Input& address : addresses_of(event)) {
      const auto [use, added] = used_.emplace(address, &event);
      if (added) {
        uses_.push_back(use);
      } else {
        report({{Claim::distinct, flow_.number(event)}, use->second, address.indices});
      }
    }
    return !stopped_;
  }

  // The first program's draw at an address of the second one.
  [[nodiscard]] const Event* leader_at(const Input& address) const {
    const auto found = leader_.find(address);
    return found != leader_.end() && found->second->draws() ? found->second : nullptr;
  }

  [[nodiscard]] const Event* leader_of(const Event& event) const {
    for (const Input& address : following_ ? addresses_of(event) : std::vector<Input>()) {
      if (const Event* leader = leader_at(address)) return leader;
    }
    return nullptr;
  }

  void report_uncovered(const Event& event, const Event& leader) {
    // Once the trace is one that the second program cannot make, its other draws may be off for that reason.
    const auto shared = [&](int node) { return provenance_.shared(node); };
    if (strayed_ && !(shared(event.predicate) && std::ranges::all_of(event.arguments, shared))) return;
    const bool in_guide = flow_.in_guide(event.node);
    Sighting sighting = sight(Claim::covered, event);
    sighting.obligation.event = flow_.number(in_guide ? event : leader);
    sighting.other = in_guide ? &leader : &event;
    if (const double* value = event.length == none ? inputs_.find(addresses_of(event)[0]) : nullptr)
      sighting.details = {*value};
    report(sighting);
  }

  bool draw(const Event& event) {
    const Event* leader = leader_of(event);
    std::vector<Input> elements = addresses_of(event);
    for (const Input& address : elements) {
      if (following_ && leader_at(address) == nullptr && !strayed_ && flow_.in_guide(event.node)) {
        deferred_.push_back({{Claim::matched, flow_.number(event)}, nullptr, address.indices});
      }
    }
    const bool unfit = leader != nullptr && !can_cover(event, *leader);
    if (unfit) report_uncovered(event, *leader);
    Outcomes outcomes{event, {values_[event.low], values_[event.high]}, flow_[event.node].kind == Kind::integer};
    if (trial_.reverse && event.in_proposal != none) outcomes.propose();
    if (event.atoms && event.density) {
      for (const int argument : event.arguments) outcomes.atoms.push_back(values_[argument]);
    }
    const double length = event.length != none ? values_[event.length] : 1;
    if (event.length != none && !allocate(event.node, length, false)) return false;
    const std::span<double> outcome = event.length != none ? arrays_[event.node] : std::span(&values_[event.node], 1);
    const auto copy = [&](auto source) {
      for (std::size_t i = 0; i < outcome.size(); ++i) {
        const double* value = (inputs_.*source)(elements[i]);
        if (value != nullptr) outcome[i] = *value;
      }
    };
    if (trial_.leaning && failures_ < 2)
      outcomes.leaning = leanings_.try_emplace(&event, static_cast<int>(chooser_.below(3)) - 1).first->second;
    outcomes.choose(chooser_, outcome);
    if (unfit) return true;
    if (!event.deterministic()) copy(&Inputs::pinned);
    outcomes.settle(chooser_, outcome, trial_.draw_noise);
    copy(&Inputs::find);
    for (std::size_t i = 0; i < outcome.size(); ++i) inputs_.keep(std::move(elements[i]), outcome[i]);
    return true;
  }

  bool test_support(const Event& event) {
    if (values_[event.predicate] == 0) return true;
    const bool fraction =
        flow_[event.node].kind == Kind::integer && values_[event.node] != std::floor(values_[event.node]);
    const bool inside = values_[event.in_support] != 0 && !fraction;
    if (!event.draws()) report_observation(event);
    if (const Event* leader = event.draws() ? leader_of(event) : nullptr) {
      if (!inside && can_cover(event, *leader)) {
        report_uncovered(event, *leader);
        strayed_ = true;
      }
      return !stopped_;
    }
    if (event.in_proposal != none) {
      const bool proposed = values_[event.in_proposal] != 0;
      const bool fits = proposal_can_cover(event, trial_.reverse);
      const Sighting sighting = sight(Claim::proposed, event, event.node);
      if (trial_.reverse && proposed && !(inside && fits)) report(sighting);
      if (!trial_.reverse && !(proposed && fits)) deferred_.push_back(sighting);
    }
    return pass(event, event.in_support);
  }

  const Flow& flow_;
  const Provenance& provenance_;
  Chooser& chooser_;
  const Trial& trial_;
  const Observer& observer_;
  Inputs inputs_;
  std::vector<double> values_;
  std::unordered_map<int, std::vector<double>> arrays_;
  std::vector<Moment> moments_;
  std::vector<Write> writes_;
  Uses used_;
  Uses leader_;
  std::vector<Uses::iterator> uses_;
  // Sightings that count only if the run ends alive.
  std::vector<Sighting> deferred_;
  std::unordered_map<int, std::vector<int>> causes_;
  std::unordered_map<const Event*, int> leanings_;
  std::int64_t steps_ = 0;
  std::int64_t progress_ = 0;
  std::int64_t furthest_ = -1;
  int failures_ = 0;
  int retry_ = none;
  bool following_ = false;
  bool strayed_ = false;
  bool stopped_ = false;
  // Overflow or underflow has made a value differ from the exact one.
  bool blurred_ = false;
};

}  // namespace

std::int64_t execute(const Flow& flow, const Provenance& provenance, Chooser& chooser, const Trial& trial,
                     const Observer& observer) {
  return Execution(flow, provenance, chooser, trial, observer).run();
}

}  // namespace mote::analysis
