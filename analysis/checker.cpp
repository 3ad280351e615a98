#include "analysis/checker.hpp"

#include <algorithm>

#include "analysis/agenda.hpp"
#include "analysis/findings.hpp"
#include "analysis/smoothness.hpp"
#include "analysis/solver/prover.hpp"
#include "analysis/tables.hpp"

namespace mote::analysis {
namespace {

// The solver's steps for one obligation, which take a few seconds.
constexpr std::uint64_t proof_steps = 12'000'000;
// Past this many on obligations that it cannot settle, the checker no longer tries its hardest.
constexpr std::uint64_t most_wasted_steps = 2 * proof_steps;
constexpr std::int64_t precise_unrolling = 40'000'000;

// About how many instructions one run takes, if its loops go over the data.
std::int64_t run_length(const Flow& flow) {
  constexpr std::int64_t steps_a_datum = 60;
  std::int64_t length = flow.size();
  for (const ir::Table& table : flow.program.tables) {
    length += steps_a_datum * static_cast<std::int64_t>(known_length(table).value_or(0));
  }
  return length;
}

// Whether there is a run of some kind: there is none, the solver sees room for one, or it gave up.
enum class Reply : std::uint8_t { never, maybe, unsure };

class Checker {
 public:
  Checker(const ir::Program& program, bool reverse, std::int64_t unrolling)
      : flow_(std::make_shared<Flow>(program)),
        intervals_(flow_, {.arithmetic = Arithmetic::exact, .unrolling = unrolling}),
        reverse_(reverse),
        agenda_(agenda_of(intervals_, reverse)) {}

  CheckReport check(bool hmc) {
    const std::int64_t steps = 200'000 + 8 * run_length(*flow_);
    start(agenda_.open, steps);
    if (search_) search_->explore(6, 4 * steps);
    CheckReport report{.proved = agenda_.settled, .for_all_data = flow_->program.dataset == nullptr};
    // An invariant that a later obligation brings to light may settle an earlier one.
    std::vector<std::tuple<const Task*, int, Finding>> doubts;
    const auto take = [&](std::optional<Finding> finding) {
      if (finding) report.findings.push_back(std::move(*finding));
      report.proved += finding ? 0 : 1;
    };
    for (const Task& task : agenda_.open) {
      if (report.findings.size() + doubts.size() >= Search::most_witnesses) {
        ++report.skipped;
      } else if (auto finding = settle(task); finding && finding->verdict == Verdict::unknown) {
        doubts.emplace_back(&task, lessons_, std::move(*finding));
      } else {
        take(std::move(finding));
      }
    }
    unknown_places_.clear();
    for (auto& [task, lessons, finding] : doubts) take(lessons < lessons_ ? settle(*task) : std::move(finding));
    if (hmc) std::ranges::move(roughness(intervals_), std::back_inserter(report.findings));
    tidy(report.findings);
    return report;
  }

  std::vector<Finding> check_quickly() {
    constexpr std::int64_t quick_steps = 30'000;
    std::vector<Task> tasks = agenda_.open;
    // The run itself allows a guide to skip an address, and a search alone cannot show an observation impossible.
    std::erase_if(tasks, [&](const Task& task) {
      const auto [claim, event] = task.obligation;
      return (claim == Claim::matched && !flow_->in_guide(flow_->events[event].node)) ||
             (claim == Claim::possible && !intervals_.visits(flow_->events[event]).always_false);
    });
    start(tasks, 200'000 + 8 * run_length(*flow_));
    if (search_) search_->explore(12, quick_steps);
    std::vector<Finding> findings;
    for (const Task& task : tasks) {
      const Claim claim = task.obligation.claim;
      const Witness* witness = claim == Claim::possible ? doomed(task, intervals_) : robust(task);
      if (witness != nullptr) {
        findings.push_back(report(task, witness));
      } else if (claim == Claim::proposed || claim == Claim::covered) {
        if (auto finding = settle(task)) findings.push_back(std::move(*finding));
      }
    }
    tidy(findings);
    return findings;
  }

 private:
  void start(const std::vector<Task>& tasks, std::int64_t steps) {
    if (tasks.empty()) return;
    steps_ = steps;
    provenance_.emplace(flow_);
    search_.emplace(*flow_, *provenance_, reverse_);
    for (const Task& task : tasks) search_->want(task.obligation);
  }

  Knowledge& knowledge() {
    if (!knowledge_) knowledge_.emplace(intervals_, *provenance_);
    return *knowledge_;
  }

  Prover& prover() {
    if (!prover_) prover_.emplace(knowledge(), reverse_);
    return *prover_;
  }

  // Intervals with every loop of known length followed to its end, which makes them exact about the data.
  const Intervals& precise() {
    if (!precise_)
      precise_.emplace(flow_, IntervalOptions{.arithmetic = Arithmetic::exact, .unrolling = precise_unrolling});
    return *precise_;
  }

  Finding report(const Task& task, const Witness* witness) {
    if (!names_) names_.emplace(*flow_);
    return describe(*flow_, *names_, task.obligation, witness, reverse_);
  }

  [[nodiscard]] const Witness* robust(const Task& task) const {
    const Witness* witness = search_->witness(task.obligation);
    return witness != nullptr && witness->robust ? witness : nullptr;
  }

  // Inlined calls and unrolled loops repeat an obligation of the source.
  [[nodiscard]] std::pair<Claim, std::uint32_t> place_of(const Task& task) const {
    return {task.obligation.claim, flow_->events[task.obligation.event].site->position.span.begin};
  }

  void explore_widely() {
    if (!std::exchange(explored_, true)) search_->explore(120, 40 * steps_);
  }

  // Where one proof is out of reach, those that build on it mostly are too. So steps spent in vain shorten the rest.
  [[nodiscard]] std::uint64_t allowance() const {
    constexpr std::uint64_t steps_a_halving = proof_steps / 2;
    constexpr std::uint64_t most_halvings = 5;
    return proof_steps >> std::min(wasted_ / steps_a_halving, most_halvings);
  }

  // Whether the solver shows that there is no such run. On the way it hands what it finds to the search.
  Reply refute(const Task& task, const Question& question, const std::function<bool()>& found) {
    const bool hopeful = wasted_ < most_wasted_steps && !unknown_places_.contains(place_of(task));
    const bool of_observation = task.obligation.claim == Claim::possible;
    const std::uint64_t steps = hopeful ? allowance() : std::min(allowance(), proof_steps / 10);
    Reply reply = Reply::unsure;
    for (int level = 0; level < (hopeful ? Prover::levels : 2) && !found(); ++level) {
      if (reply == Reply::unsure && level == 0) prover().allow(steps);
      if (level == Prover::proving_levels) prover().allow(steps / 2);
      const Answer answer = prover().ask(question, level);
      if (answer.never) return Reply::never;
      if (answer.hint) reply = Reply::maybe;
      if (answer.hint && (level > 0 || answer.complete)) search_->pursue(task.obligation, *answer.hint, steps_);
      if (!found() && !of_observation && (level > 0 || answer.complete)) explore_widely();
      if (found()) break;
      if (!answer.complete && level <= 2 && prover().strengthen(question, answer, level)) {
        prover().allow(steps);
        ++lessons_;
        --level;
      } else if (level == 1 && !of_observation && is_settled(precise(), task.obligation, reverse_)) {
        return Reply::never;
      } else if (answer.complete || (answer.gave_up && level >= Prover::proving_levels)) {
        break;
      } else if (answer.gave_up && level > 1) {
        level = Prover::proving_levels - 1;
      }
    }
    return reply;
  }

  std::optional<Finding> settle(const Task& task) {
    const std::uint64_t before = prover_ ? prover_->taken() : 0;
    std::optional<Finding> finding =
        task.obligation.claim == Claim::possible ? settle_observation(task) : settle_claim(task);
    search_->forget(task.obligation);
    if (!finding || finding->verdict != Verdict::unknown) return finding;
    unknown_places_.insert(place_of(task));
    if (prover_) wasted_ += prover_->taken() - before;
    return finding;
  }

  std::optional<Finding> settle_claim(const Task& task) {
    const auto found = [&] { return robust(task) != nullptr; };
    const Event& event = flow_->events[task.obligation.event];
    for (const Event* other : others(task)) {
      if (!found() && is_evident(task, event, other)) continue;
      if (refute(task, {task.obligation, other}, found) != Reply::never)
        return report(task, search_->witness(task.obligation));
    }
    if (task.obligation.claim == Claim::matched) learn_agreement(event);
    return std::nullopt;
  }

  std::vector<const Event*> others(const Task& task) {
    if (task.obligation.claim == Claim::covered) return knowledge().counterparts(flow_->events[task.obligation.event]);
    return task.obligation.claim == Claim::distinct ? task.earlier : std::vector<const Event*>{nullptr};
  }

  // What needs no solver, because the guide does as the model does, or its support is plainly wide enough.
  bool is_evident(const Task& task, const Event& event, const Event* other) {
    if (task.obligation.claim == Claim::matched) {
      return std::ranges::any_of(knowledge().counterparts(event),
                                 [&](const Event* twin) { return knowledge().congruence.coincide(event, *twin); });
    }
    if (task.obligation.claim != Claim::covered) return false;
    const Event& follower = reverse_ ? *other : event;
    const Event& leader = reverse_ ? event : *other;
    Congruence& congruence = knowledge().congruence;
    const bool alike = congruence.same(follower.node, leader.node) &&
                       congruence.same_at(follower.in_support, follower.node, leader.in_support, leader.node);
    return can_cover(follower, leader) && (alike || supports_all(intervals_, follower, intervals_.of(leader.node)));
  }

  // Two conditions under which the model and the guide are shown to draw one address are one condition, and
  // so what follows from them on both sides is alike again.
  void learn_agreement(const Event& event) {
    const std::vector<const Event*> twins = knowledge().counterparts(event);
    matched_.insert(&event);
    if (twins.size() != 1 || !matched_.contains(twins[0]) || knowledge().counterparts(*twins[0]).size() != 1) return;
    int guide = (flow_->in_guide(event.node) ? event : *twins[0]).predicate;
    int model = (flow_->in_guide(event.node) ? *twins[0] : event).predicate;
    if ((*flow_)[event.node].loop != none || (*flow_)[twins[0]->node].loop != none) return;
    if ((*flow_)[guide].op == Op::invert && (*flow_)[model].op == Op::invert) {
      guide = (*flow_)[guide][0];
      model = (*flow_)[model][0];
    }
    if (flow_->in_guide(guide)) knowledge().congruence.merge(guide, model);
  }

  // A run that reaches an execution of the observation which these intervals show to fail in every particle.
  [[nodiscard]] const Witness* doomed(const Task& task, const Intervals& intervals) const {
    const Visits& visits = intervals.visits(flow_->events[task.obligation.event]);
    for (const Witness* witness : search_->stuck(task.obligation.event)) {
      if (!visits.value.can_be_true() || witness->sighting.indices == visits.always_false) return witness;
    }
    return nullptr;
  }

  // One run with a positive density proves this obligation, and the solver is needed to break it.
  std::optional<Finding> settle_observation(const Task& task) {
    const int event = task.obligation.event;
    const auto clear = [&] { return search_->passed(event) && search_->stuck(event).empty(); };
    const auto reached = [&] { return search_->passed(event) || !search_->stuck(event).empty(); };
    if (!clear() || intervals_.visits(flow_->events[event]).always_false) explore_widely();
    if (const Witness* witness = doomed(task, intervals_)) return report(task, witness);
    if (clear()) return std::nullopt;
    if (!reached()) {
      const Reply passing = refute(task, {task.obligation}, reached);
      if (passing == Reply::maybe && !reached()) return std::nullopt;
      if (refute(task, {.obligation = task.obligation, .only_reach = true}, reached) == Reply::never)
        return std::nullopt;
      if (!reached()) return report(task, nullptr);
    }
    if (const Witness* witness = doomed(task, precise())) return report(task, witness);
    std::vector<Witness> stuck;
    for (const Witness* witness : search_->stuck(event)) stuck.push_back(*witness);
    for (const Witness& witness : stuck) {
      const auto freed = [&] {
        return std::ranges::none_of(search_->stuck(event), [&](const Witness* still) {
          return still->sighting.counters == witness.sighting.counters;
        });
      };
      const Question question{.obligation = task.obligation, .counters = witness.sighting.counters};
      const Reply reply = refute(task, question, freed);
      if (reply == Reply::never) return report(task, &witness);
      if (!freed() && reply == Reply::unsure && !search_->passed(event)) return report(task, nullptr);
    }
    return std::nullopt;
  }

  std::shared_ptr<const Flow> flow_;
  Intervals intervals_;
  bool reverse_;
  Agenda agenda_;
  // Each of these is made only if an obligation needs it.
  std::optional<Provenance> provenance_;
  std::optional<Search> search_;
  std::optional<Knowledge> knowledge_;
  std::optional<Prover> prover_;
  std::optional<Intervals> precise_;
  std::optional<Names> names_;
  std::set<const Event*> matched_;
  std::set<std::pair<Claim, std::uint32_t>> unknown_places_;
  // The instructions that one run of the search may take.
  std::int64_t steps_ = 0;
  bool explored_ = false;
  // The solver's steps on obligations that it did not settle.
  std::uint64_t wasted_ = 0;
  // How often new invariants were found.
  int lessons_ = 0;
};

}  // namespace

CheckReport check(const ir::Program& program, const CheckOptions& options) {
  constexpr std::int64_t unrolling = 20'000;
  return Checker(program, options.reverse, unrolling).check(options.hmc);
}

std::vector<Finding> check_quickly(const ir::Program& program) {
  constexpr std::int64_t unrolling = 2000;
  return Checker(program, false, unrolling).check_quickly();
}

}  // namespace mote::analysis
