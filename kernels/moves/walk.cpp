#include "kernels/moves/walk.hpp"

#include "ir/math.hpp"
#include "kernels/expand/forward.hpp"
#include "kernels/moves/coordinates.hpp"
#include "kernels/moves/frames.hpp"
#include "kernels/moves/reader.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Real;

constexpr double redraw_share = 0.3;
// A step is a coordinate's spread times the first of these at most, and at least e^-8 of that: the population may
// be far wider than the mode that a particle is in.
constexpr double widest_step = 2.5;
constexpr double step_range = 8;
constexpr double carrying_step_range = 2;
// The low bits of a stream's number count the moves within a launch.
constexpr int move_bits = 32;
constexpr std::int64_t nobody = -(std::int64_t{1} << 62);

// A particle's coordinates, at the first of each draw the log prior of that draw, and the frames of carried draws.
struct Point {
  ir::Buffer coordinates;
  ir::Buffer log_priors;
  ir::Buffer centres;
  ir::Buffer widths;
};

struct Proposal {
  // The coordinate to change, or the number of the leader if it `carries`; -1 for none.
  Int target;
  Bool carries;
  Bool redraws;
  // In units of the coordinate's scale.
  Real step;
  ir::Value scales;
};

class Walker : public Forward {
 public:
  Walker(Particle& particle, const Latents& latents, ir::Random& random, const Proposals& unguided,
         const Point& current, const Point& proposed, const Proposal& proposal)
      : Forward(particle, random, unguided, columns_of(MoveReader(particle.builder))),
        log_prior_gain(builder.real(0, Machine::f64)),
        iterations(builder, 0),
        latents_(latents),
        random_(random),
        current_(current),
        proposed_(proposed),
        proposal_(proposal),
        cursor_(particle, latents),
        leader_(builder, 0) {}

  // Over the draws that keep their coordinates or take a step.
  ir::Var<Real> log_prior_gain;
  ir::Var<Int> iterations;

 private:
  static Columns columns_of(const MoveReader& launch) {
    return {launch[&Move::values], launch[&Move::value_stride], launch.place()};
  }

  void count_iteration() override { iterations.set(*iterations + 1); }

  void record(const ir::SiteCall& call) override {
    builder.branch(MoveReader(builder)[&Move::value_stride] != 0, [&] { Forward::record(call); });
  }

  ir::Outcome draw(const ir::SiteCall& call) override {
    const Latent& latent = latents_.of(call.id);
    if (latent.coding == Coding::forecast) return sample(particle, call, call.law, random_);
    const Int first = latent.width > 0 ? cursor_.advance(call) : 0;
    const Bool fresh = latent.width > 0 ? propose(call, latent, first) : true;
    const Decoded decoded = decode(particle, call, latent, proposed_.coordinates.handle(), first);
    particle.weigh(decoded.log_likelihood, {call.id, call.indices});
    if (latent.width > 0) {
      const Real log_prior = builder.real(decoded.log_prior, Machine::f64);
      proposed_.log_priors.set(first, log_prior);
      log_prior_gain.set(*log_prior_gain + select(fresh, 0, log_prior - Real(current_.log_priors.get(first))));
    }
    return decoded.outcome;
  }

  // Fills in the draw's proposed coordinates, and says whether they come from the prior.
  Bool propose(const ir::SiteCall& call, const Latent& latent, Int first) {
    const Int place = select(proposal_.carries, latent.leads ? *leader_ : Int(nobody), first);
    if (latent.leads) leader_.set(*leader_ + 1);
    builder.for_elements(latent.width, [&](Int k) {
      const Real value = latent.carried ? carry(call, first) : Real(current_.coordinates.get(first + k));
      const ir::Var<Real> next(value);
      builder.when(place + k == proposal_.target, [&] {
        const Real step = proposal_.step * Real(get(proposal_.scales, Machine::f64, first + k));
        next.set(latent.coding == Coding::whole ? step_whole(value, step, bounds_of(call.law)) : value + step);
      });
      proposed_.coordinates.set(first + k, *next);
    });
    const Bool chosen = unsigned_less(proposal_.target - place, latent.width);
    const Bool fresh = is_nan(Real(current_.coordinates.get(first))) ||
                       (chosen && (proposal_.redraws || latent.coding == Coding::seed));
    builder.when(fresh, [&] { draw_coordinates(particle, call, latent, random_, proposed_.coordinates, first); });
    return fresh;
  }

  // The coordinate at the same place in the draw's new frame, if the move carries.
  Real carry(const ir::SiteCall& call, Int at) {
    const Frame frame = frame_of(call.law);
    proposed_.centres.set(at, builder.real(frame.centre, Machine::f64));
    proposed_.widths.set(at, builder.real(frame.width, Machine::f64));
    const ir::Var<Real> value(Real(current_.coordinates.get(at)));
    builder.branch(proposal_.carries && proposal_.target >= 0, [&] {
      const Real stretch = frame.width / Real(current_.widths.get(at));
      value.set(fma(*value - Real(current_.centres.get(at)), stretch, frame.centre));
      log_prior_gain.set(*log_prior_gain + log(stretch));
    });
    return *value;
  }

  const Latents& latents_;
  ir::Random& random_;
  const Point& current_;
  const Point& proposed_;
  const Proposal& proposal_;
  Cursor cursor_;
  ir::Var<Int> leader_;
};

class Walk {
 public:
  Walk(Particle& particle, const Latents& latents)
      : particle_(particle),
        builder_(particle.builder),
        latents_(latents),
        launch_(builder_),
        current_{launch_.read_coordinates(latents.size()), row(), frame_row(), frame_row()},
        proposed_{row(), row(), frame_row(), frame_row()},
        carries_(latents.leaders > 0 ? launch_[&Move::carries] != 0 : Bool(false)),
        scales_(new_view(launch_[&Move::scales], Machine::f64, std::max<std::int64_t>(latents.size(), 1))),
        log_likelihood_(zero()),
        proposals_(zero()),
        accepted_(zero()),
        faults_(zero()) {}

  // The first turn changes nothing, and so finds the densities of the point that the others start from.
  void emit() {
    const Int first = launch_[&Move::first_moved];
    const ir::Cell turn(builder_, Machine::i64);
    builder_.loop([&] { return Int(turn.load()) <= launch_[&Move::end_moved] - first; },
                  [&] {
                    const Int now(turn.load());
                    const Int coordinate = select(now == 0, Int(-1), first + now - 1);
                    const Bool present = (carries_ || !is_nan(Real(current_.coordinates.get(coordinate)))) &&
                                         *log_likelihood_ > -ir::infinity;
                    const Bool takes_part = now == 0 || (present && !particle_.outgrown());
                    builder_.branch(builder_.any(takes_part), [&] { take_turn(coordinate, takes_part); });
                    turn.store(builder_.advance(now));
                  });
    launch_.write_rows(&Move::to, current_.coordinates.handle(), latents_.size());
    launch_.mark(log_ratio_mark, *log_likelihood_);
    launch_.mark(acceptance_mark, *accepted_ / *proposals_);
    launch_.mark(fault_mark, *faults_ / at_least(*proposals_, 1));
    launch_.mark(cramped_mark, to_real(to_int(particle_.outgrown()), Machine::f64));
    builder_.branch(carries_, [&] { mark_narrowness(); });
  }

 private:
  [[nodiscard]] Real zero() const { return builder_.real(0, Machine::f64); }
  [[nodiscard]] ir::Buffer row() const {
    return {builder_, Machine::f64, std::max<std::int64_t>(latents_.size(), 1), true};
  }

  [[nodiscard]] std::int64_t framed() const { return latents_.leaders > 0 ? latents_.smooth : 0; }
  [[nodiscard]] ir::Buffer frame_row() const {
    return {builder_, Machine::f64, std::max<std::int64_t>(framed(), 1), true};
  }

  void mark_narrowness() {
    const ir::Var<Real> least(builder_.real(ir::infinity, Machine::f64));
    builder_.for_range(0, framed(), [&](Int i) {
      const Real width = Real(current_.widths.get(i)) / Real(get(scales_, Machine::f64, i));
      least.set(select(width > 0 && width < *least, width, *least));
    });
    launch_.mark(narrowness_mark, *least);
  }

  void take_turn(Int coordinate, Bool takes_part) {
    ir::Random random(launch_[&Move::seed], launch_.number(), (launch_[&Move::stream] << move_bits) + coordinate + 1);
    const Real threshold = -to_double(random.exponential());
    const Real narrowing = random.uniform();
    const Real range = select(carries_, Real(carrying_step_range), Real(step_range));
    const Real step = widest_step * exp(-range * narrowing * narrowing * narrowing) * random.normal();
    const Int target = select(carries_ && coordinate >= 0,
                              modulo(coordinate, std::max<std::int64_t>(latents_.leaders, 1)), coordinate);
    const Proposal proposal{target, carries_, random.uniform() < redraw_share, step, scales_};

    builder_.for_range(latents_.size() - latents_.optional, latents_.size(),
                       [&](Int i) { proposed_.coordinates.set(i, builder_.real(ir::not_a_number, Machine::f64)); });
    particle_.set_log_weight(select(takes_part, zero(), -ir::infinity));
    const Proposals unguided;
    Walker walker(particle_, latents_, random, unguided, current_, proposed_, proposal);
    walker.run();
    launch_.mark(iterations_mark, to_real(*walker.iterations, Machine::f64));

    const Real proposed = particle_.log_weight();
    const Bool moves = coordinate >= 0;
    const Real gain = *walker.log_prior_gain + launch_[&Move::beta] * (proposed - *log_likelihood_);
    const Bool accepts = !moves || (proposed > -ir::infinity && gain > threshold);
    builder_.masked(moves && takes_part, [&] {
      proposals_.set(*proposals_ + 1);
      accepted_.set(select(accepts, *accepted_ + 1, *accepted_));
      faults_.set(select(is_nan(proposed), *faults_ + 1, *faults_));
    });
    builder_.when(accepts, [&] {
      log_likelihood_.set(proposed);
      builder_.for_range(0, latents_.size(), [&](Int i) {
        current_.coordinates.set(i, proposed_.coordinates.get(i));
        current_.log_priors.set(i, proposed_.log_priors.get(i));
      });
      builder_.for_range(0, framed(), [&](Int i) {
        current_.centres.set(i, proposed_.centres.get(i));
        current_.widths.set(i, proposed_.widths.get(i));
      });
    });
  }

  Particle& particle_;
  ir::Builder& builder_;
  const Latents& latents_;
  MoveReader launch_;
  Point current_;
  Point proposed_;
  Bool carries_;
  ir::Value scales_;
  ir::Var<Real> log_likelihood_;
  ir::Var<Real> proposals_;
  ir::Var<Real> accepted_;
  ir::Var<Real> faults_;
};

}  // namespace

Expansion expand_walk(const Plan& plan, const Latents& latents, Build build) {
  Expansion expansion;
  Particle particle(plan, expansion, build, move_word_count);
  Walk(particle, latents).emit();
  particle.builder.finish();
  return expansion;
}

}  // namespace mote::kernels
