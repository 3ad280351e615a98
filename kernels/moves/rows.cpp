#include "kernels/moves/rows.hpp"

#include <llvm/IR/Instruction.h>

#include "ir/math.hpp"
#include "kernels/expand/expander.hpp"
#include "kernels/moves/coordinates.hpp"
#include "kernels/moves/reader.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Real;

// Stands for the gain of a row that cannot take its candidates.
constexpr double hopeless = -700;
constexpr double rounding = 1e-11;

// What the runs hand on. The first three go by coordinate, and the others by row.
struct Board {
  ir::Buffer point;
  ir::Buffer candidates;
  ir::Buffer steps;
  ir::Buffer gains;
  ir::Buffer taken;
};

// Runs 0 and 2 score the point, which run 2 first moves, and find its candidates. Runs 1 and 3 score those.
class Scorer : public Expander {
 public:
  Scorer(Particle& particle, const Latents& latents, ir::Random& random, const Board& board, Int run)
      : Expander(particle, *particle.plan.program().model),
        log_target(builder.real(0, Machine::f64)),
        log_likelihood(builder.real(0, Machine::f64)),
        reversible(builder, true),
        rows(builder, 0),
        latents_(latents),
        random_(random),
        board_(board),
        launch_(builder),
        cursor_(particle, latents),
        returns_(run == 2),
        probes_((run & 1) != 0),
        row_(builder, 0) {}

  ir::Var<Real> log_target;
  ir::Var<Real> log_likelihood;
  // Whether each step that was taken leads back when it is negated. It may not, if one latent bounds another.
  ir::Var<Bool> reversible;
  // One more than the last that has a latent.
  ir::Var<Int> rows;

 private:
  using Expander::rewrite;

  [[nodiscard]] bool is_root(const llvm::Instruction& instruction) const override {
    return Expander::is_root(instruction) && latents_.bears_on_density(*plan.event_of(ir::id_of(&instruction)));
  }

  void rewrite(const ir::Loop& loop) override {
    if (depth_++ == 0) row_.set(-1);
    Expander::rewrite(loop);
    --depth_;
  }

  void count_iteration() override {
    if (depth_ == latents_.row_depth) row_.set(*row_ + 1);
  }

  // A candidate of density zero must not end the run, but a condition may guard what follows it.
  void weigh(const ir::SiteCall& call, Real log_factor) override {
    if (site_of(call).operation == ir::Operation::condition) return Expander::weigh(call, log_factor);
    const Real term = builder.real(to_double(log_factor), Machine::f64);
    log_likelihood.set(*log_likelihood + term);
    add(launch_[&Move::beta] * term);
  }

  void add(Real term) {
    log_target.set(*log_target + term);
    if (depth_ >= latents_.row_depth)
      board_.gains.set(*row_, Real(board_.gains.get(*row_)) + select(probes_, term, -term));
  }

  ir::Outcome draw(const ir::SiteCall& call) override {
    const Latent& latent = latents_.of(call.id);
    if (latent.coding == Coding::forecast) return gather_outcome(call, [&](const Place&) { return builder.real(0); });
    const Int first = latent.width > 0 ? cursor_.advance(call) : 0;
    if (latent.segment == Segment::rowwise) return draw_in_row(call, first);
    const Decoded decoded = decode(particle, call, latent, board_.point.handle(), first);
    weigh(call, decoded.log_likelihood);
    add(builder.real(decoded.log_prior, Machine::f64));
    return decoded.outcome;
  }

  Int draw_in_row(const ir::SiteCall& call, Int at) {
    builder.branch(!probes_, [&] { find_candidate(call, at); });
    rows.set(max(*rows, *row_ + 1));
    const Int own = to_int(Real(board_.point.get(at)));
    const Int wanted = select(probes_, to_int(Real(board_.candidates.get(at))), own);
    const Real log_prior = builder.real(to_double(log_density(call.law, wanted)), Machine::f64);
    add(log_prior);
    return select(log_prior > -ir::infinity, wanted, own);
  }

  void find_candidate(const ir::SiteCall& call, Int at) {
    const Real old(board_.point.get(at));
    const Bool moves = returns_ && Real(board_.taken.get(*row_)) != 0;
    builder.branch(!returns_, [&] {
      const Real scale(get(new_view(launch_[&Move::scales], Machine::f64, latents_.size()), Machine::f64, at));
      board_.steps.set(at, at_least(scale, 1) * to_double(random_.normal()));
    });
    const Real step(board_.steps.get(at));
    const Real value = select(moves, Real(board_.candidates.get(at)), old);
    const Real candidate = step_whole(value, select(moves, -step, step), bounds_of(call.law));
    reversible.set(*reversible && (!moves || candidate == old));
    board_.point.set(at, value);
    board_.candidates.set(at, candidate);
  }

  const Latents& latents_;
  ir::Random& random_;
  const Board& board_;
  MoveReader launch_;
  Cursor cursor_;
  Bool returns_;
  Bool probes_;
  // Counts the iterations at the rows' depth, from the start of each outermost loop.
  ir::Var<Int> row_;
  int depth_ = 0;
};

class Sweep {
 public:
  Sweep(Particle& particle, const Latents& latents)
      : particle_(particle),
        builder_(particle.builder),
        latents_(latents),
        launch_(builder_),
        random_(launch_[&Move::seed], launch_.number(), -1 - launch_[&Move::stream]),
        board_{launch_.read_coordinates(latents.size()), buffer(), buffer(), buffer(), buffer()},
        gain_(zero()),
        log_likelihood_(zero()),
        size_(zero()),
        rows_(builder_, 0),
        valid_(builder_, true) {}

  void emit() {
    const Real threshold = -to_double(random_.exponential());
    launch_.write_rows(&Move::to, board_.point.handle(), latents_.size());
    const ir::Cell run(builder_, Machine::i64);
    builder_.loop([&] { return Int(run.load()) < row_runs; },
                  [&] {
                    const Int now(run.load());
                    score(now);
                    builder_.branch((now & 1) != 0, [&] { choose_rows(now == 1); });
                    run.store(builder_.advance(now));
                  });
    const Bool accepts = *valid_ && *gain_ > threshold;
    builder_.when(accepts, [&] {
      launch_.write_rows(&Move::to, board_.point.handle(), latents_.size());
      launch_.mark(log_ratio_mark, *log_likelihood_);
    });
    const Bool exact = *valid_ && abs(*gain_) < rounding * *size_ && 2 * *rows_ >= latents_.rowwise;
    launch_.mark(separate_mark, to_real(to_int(exact), Machine::f64));
  }

 private:
  [[nodiscard]] Real zero() const { return builder_.real(0, Machine::f64); }
  [[nodiscard]] ir::Buffer buffer() const { return {builder_, Machine::f64, latents_.smooth + latents_.rowwise, true}; }

  void score(Int run) {
    particle_.set_log_weight(zero());
    Scorer scorer(particle_, latents_, random_, board_, run);
    scorer.run();
    valid_.set(*valid_ && *scorer.reversible && particle_.log_weight() == 0);
    builder_.branch((run & 1) == 0, [&] {
      gain_.set(*gain_ + select(run == 0, -*scorer.log_target, *scorer.log_target));
      log_likelihood_.set(*scorer.log_likelihood);
      size_.set(abs(*scorer.log_target) + static_cast<double>(latents_.size()));
      rows_.set(*scorer.rows);
    });
    builder_.branch(run == 0, [&] { launch_.mark(log_ratio_mark, *log_likelihood_); });
  }

  // Forwards the rows are chosen, and backwards only the chance of the same choice is needed.
  void choose_rows(Bool forwards) {
    builder_.for_range(0, latents_.smooth + latents_.rowwise, [&](Int row) {
      const Real given(board_.gains.get(row));
      const Real gain = select(given > hopeless, at_most(given, -hopeless), hopeless);
      builder_.branch(forwards, [&] {
        board_.taken.set(row, to_real(to_int(random_.uniform(Machine::f64) < sigmoid(gain)), Machine::f64));
      });
      const Real surprise = softplus(select(Real(board_.taken.get(row)) != 0, -gain, gain));
      gain_.set(*gain_ + select(forwards, surprise, -surprise));
      board_.gains.set(row, zero());
    });
  }

  Particle& particle_;
  ir::Builder& builder_;
  const Latents& latents_;
  MoveReader launch_;
  ir::Random random_;
  Board board_;
  // The log of the Metropolis-Hastings ratio.
  ir::Var<Real> gain_;
  ir::Var<Real> log_likelihood_;
  // Of the terms that make up the gain.
  ir::Var<Real> size_;
  ir::Var<Int> rows_;
  ir::Var<Bool> valid_;
};

}  // namespace

Expansion expand_rows(const Plan& plan, const Latents& latents) {
  Expansion expansion;
  Particle particle(plan, expansion, Build::hot, move_word_count);
  Sweep(particle, latents).emit();
  particle.builder.finish();
  return expansion;
}

}  // namespace mote::kernels
