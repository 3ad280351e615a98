#include "analysis/solver/prover.hpp"

#include "analysis/solver/encoding.hpp"
#include "analysis/solver/invariants.hpp"

namespace mote::analysis {
namespace {

constexpr std::array<Effort, Prover::proving_levels> efforts{{
    {.distance = 2, .symbols = 80, .unfoldings = 0, .facts = 2, .table = 16},
    {.distance = 6, .symbols = 200, .unfoldings = 1, .facts = 6, .table = 64},
    {.distance = 20, .symbols = 600, .unfoldings = 2, .facts = 16, .table = 256},
    {.distance = 4000, .symbols = 4000, .unfoldings = 3, .facts = 200, .table = 1024},
}};

// With invariants at hand, earlier iterations often only get in the way.
constexpr Effort one_iteration{
    .distance = 40, .symbols = 800, .unfoldings = 0, .facts = 4, .table = 0, .supports = false};

// The search for a run picks the lengths of its loops within these limits, and then unrolls them.
constexpr std::array<std::pair<int, int>, Prover::levels - Prover::proving_levels> length_limits{
    {{0, 3}, {5, 24}, {30, 100}}};

class Poser {
 public:
  Poser(Encoding& encoding, const Knowledge& knowledge, const Question& question, bool reverse)
      : encoding_(encoding),
        problem_(encoding.problem()),
        knowledge_(knowledge),
        question_(question),
        event_(knowledge.flow.events[question.obligation.event]),
        reverse_(reverse) {}

  void pose() {
    switch (question_.obligation.claim) {
      case Claim::holds: return problem_.require(negated(truth(event_.value, stop_at(event_))));
      case Claim::defined: {
        const Term value = encoding_.term(defined_value(event_), stop_at(event_, event_.node));
        return problem_.require(event_.is(ir::Operation::factor) ? either(value.nan, value.above) : value.nan);
      }
      case Claim::possible: {
        const Frame frame = stop_at(event_);
        return problem_.require(question_.only_reach ? problem_.truth(true) : truth(support_test(event_), frame));
      }
      case Claim::distinct: return pose_distinct();
      case Claim::proposed: return pose_proposed();
      case Claim::covered:
        return reverse_ ? pose_covered(*question_.other, event_) : pose_covered(event_, *question_.other);
      case Claim::matched: return pose_matched();
    }
  }

 private:
  Expr truth(int node, const Frame& frame) { return encoding_.term(node, frame).value; }

  Frame stop_at(const Event& event, int node = none) {
    Frame frame = encoding_.any_frame(event.node);
    for (std::size_t i = 0; question_.counters && i < frame.size(); ++i) {
      if (knowledge_.flow.loops[frame[i].loop].counter == none) continue;
      frame[i].counter = problem_.number(static_cast<double>((*question_.counters)[i]));
    }
    encoding_.run_until(node != none ? node : event.tested_at(), frame);
    problem_.require(encoding_.reached(event, frame));
    return frame;
  }

  void pose_distinct() {
    const Event& other = *question_.other;
    const Frame frame = stop_at(event_, event_.node);
    const Frame earlier = encoding_.any_frame(other.node);
    problem_.require(encoding_.past(other.node, earlier));
    problem_.require(encoding_.has_address(other, earlier, encoding_.some_address(event_, frame)));
  }

  void pose_proposed() {
    const bool fits = proposal_can_cover(event_, reverse_);
    if (reverse_) encoding_.doubt(event_);
    const Frame frame = reverse_ ? stop_at(event_) : encoding_.any_frame(event_.node);
    problem_.require(encoding_.reached(event_, frame));
    encoding_.term(event_.node, frame);
    if (reverse_) problem_.require(truth(event_.in_proposal, frame));
    if (fits) problem_.require(negated(truth(reverse_ ? event_.in_support : event_.in_proposal, frame)));
  }

  // The leader's run has ended alive, and the follower has come to the same address.
  void pose_covered(const Event& follower, const Event& leader) {
    encoding_.pair();
    encoding_.doubt(follower);
    const Frame frame = stop_at(follower);
    const std::vector<Expr> indices = encoding_.some_address(follower, frame);
    const Frame other = encoding_.frame_where(leader.node, leader.indices, indices, nullptr);
    problem_.require(encoding_.has_address(leader, other, indices));
    if (!can_cover(follower, leader)) return;
    if (follower.length == none && leader.length == none) {
      const Term value = encoding_.term(follower.node, frame);
      problem_.require(identical(value, encoding_.term(leader.node, other)));
    }
    problem_.require(negated(truth(follower.in_support, frame)));
  }

  void pose_matched() {
    encoding_.pair();
    const Frame frame = encoding_.any_frame(event_.node);
    problem_.require(encoding_.reached(event_, frame));
    const std::vector<Expr> indices = encoding_.some_address(event_, frame);
    for (const Event* other : knowledge_.counterparts(event_)) {
      const Frame guess = encoding_.frame_where(other->node, other->indices, indices, &frame);
      encoding_.couple(event_.node, frame, other->node, guess);
      problem_.require(negated(encoding_.has_address(*other, guess, indices)));
    }
  }

  Encoding& encoding_;
  Problem& problem_;
  const Knowledge& knowledge_;
  const Question& question_;
  const Event& event_;
  bool reverse_;
};

}  // namespace

Prover::Prover(Knowledge& knowledge, bool reverse) : knowledge_(knowledge), reverse_(reverse) {}
Prover::~Prover() = default;

Solver& Prover::solver() {
  if (!solver_) solver_ = std::make_unique<Solver>();
  return *solver_;
}

void Prover::allow(std::uint64_t steps) { solver().allow(steps); }

std::uint64_t Prover::taken() const { return solver_ ? solver_->taken() : 0; }

Answer Prover::ask(const Question& question, int level) {
  if (level == 2 && !knowledge_.invariants.empty()) {
    Encoding inductive(solver(), knowledge_, one_iteration);
    Poser(inductive, knowledge_, question, reverse_).pose();
    if (inductive.solve(Rigour::linear).unsatisfiable) return {.never = true};
  }
  Lengths lengths;
  if (level >= proving_levels) {
    Encoding sketch(solver(), knowledge_, efforts[1]);
    Poser(sketch, knowledge_, question, reverse_).pose();
    sketch.limit_lengths(length_limits.at(level - proving_levels).first,
                         length_limits.at(level - proving_levels).second);
    const Outcome outcome = sketch.solve(Rigour::linear);
    if (!outcome.model) return {.gave_up = !outcome.unsatisfiable};
    lengths = sketch.lengths(*outcome.model);
  }
  Encoding encoding(solver(), knowledge_, efforts.at(std::min(level, proving_levels - 1)));
  encoding.fix_lengths(std::move(lengths));
  Poser(encoding, knowledge_, question, reverse_).pose();
  const Outcome outcome = encoding.solve(level < 2 ? Rigour::brief : Rigour::thorough);
  Answer answer{.gave_up = !outcome.unsatisfiable && !outcome.model, .carried = encoding.carried()};
  answer.never = outcome.unsatisfiable && level < proving_levels;
  answer.complete = encoding.complete() && level < proving_levels;
  if (outcome.model) answer.hint = encoding.inputs(*outcome.model);
  return answer;
}

bool Prover::strengthen(const Question& question, const Answer& answer, int level) {
  const Event& event = knowledge_.flow.events[question.obligation.event];
  std::vector<int> goal = event.indices;
  for (const int node : {event.value, event.in_support, event.in_proposal, event.predicate}) {
    if (node != none) goal.push_back(node);
  }
  return !answer.carried.empty() && infer_invariants(solver(), knowledge_, answer.carried, goal, level);
}

}  // namespace mote::analysis
