#include "kernels/moves/hamiltonian.hpp"

#include <llvm/IR/Instruction.h>

#include "ir/math.hpp"
#include "ir/random.hpp"
#include "kernels/expand/expander.hpp"
#include "kernels/gradient/reverse.hpp"
#include "kernels/moves/coordinates.hpp"
#include "kernels/moves/reader.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Real;
using ir::Value;

// This share of particles takes steps that are up to e^-4 times shorter, and so can leave the neck of a funnel.
constexpr double cautious_share = 0.15;
constexpr double caution = 4;
constexpr double divergent_energy = 20;

// The model's densities at given coordinates, as terms to differentiate.
class Target : public Expander {
 public:
  Target(Particle& particle, const Latents& latents, Value coordinates)
      : Expander(particle, *particle.plan.program().model),
        log_prior(builder.real(0, Machine::f64)),
        optional_read(builder, 0),
        latents_(latents),
        coordinates_(coordinates),
        cursor_(particle, latents),
        beta_(MoveReader(builder)[&Move::beta]),
        prior_weight_(select(MoveReader(builder)[&Move::freedom] > 0, beta_, 1)) {}

  ir::Var<Real> log_prior;
  ir::Var<Int> optional_read;

 private:
  [[nodiscard]] bool is_root(const llvm::Instruction& instruction) const override {
    return Expander::is_root(instruction) && latents_.bears_on_density(*plan.event_of(ir::id_of(&instruction)));
  }

  void weigh(const ir::SiteCall& call, Real log_factor) override {
    Expander::weigh(call, log_factor);
    add_term(log_factor, beta_);
  }

  ir::Outcome draw(const ir::SiteCall& call) override {
    const Latent& latent = latents_.of(call.id);
    if (latent.coding == Coding::forecast) return gather_outcome(call, [&](const Place&) { return builder.real(0); });
    const Int first = latent.width > 0 ? cursor_.advance(call) : 0;
    if (latent.segment == Segment::optional && latent.width > 0) {
      const Bool absent = is_nan(Real(get(coordinates_, Machine::f64, first)));
      particle.weigh(builder.real(select(absent, Real(-ir::infinity), Real(0))), {call.id, call.indices});
      optional_read.set(*optional_read + latent.width);
    }
    const Decoded decoded = decode(particle, call, latent, coordinates_, first);
    weigh(call, decoded.log_likelihood);
    add_term(decoded.log_prior, prior_weight_);
    log_prior.set(*log_prior + decoded.log_prior);
    return decoded.outcome;
  }

  const Latents& latents_;
  Value coordinates_;
  Cursor cursor_;
  Real beta_;
  Real prior_weight_;
};

// Products with the matrices of a Move's metric.
class Metric {
 public:
  enum class Matrix : std::uint8_t { factor, transpose, inverse };

  Metric(ir::Builder& builder, std::int64_t dimension)
      : builder_(builder),
        dimension_(dimension),
        padded_(padded_dimension(dimension)),
        dense_(dimension <= max_dense_dimension),
        view_(new_view(MoveReader(builder)[&Move::metric], Machine::f64, padded_ * (dense_ ? 1 + 3 * padded_ : 2))) {}

  // A vector that `multiply` can read and write.
  [[nodiscard]] ir::Buffer vector() const { return {builder_, Machine::f64, padded_, true}; }
  [[nodiscard]] Real centre(Int i) const { return at(i); }

  // Four rows at a time share each element that is read, and keep four sums in flight.
  void multiply(Matrix matrix, const ir::Buffer& x, const ir::Buffer& product) const {
    if (!dense_) {
      return builder_.for_range(0, dimension_, [&](Int i) {
        product.set(i, matrix == Matrix::inverse ? Real(x.get(i)) / at(padded_ + i) : Real(x.get(i)) * at(padded_ + i));
      });
    }
    builder_.for_range(0, padded_ / metric_block, [&](Int block) {
      const Int top = block * metric_block;
      const Int start = (1 + static_cast<int>(matrix) * padded_ + top) * padded_;
      std::vector<ir::Cell> sums;
      for (int row = 0; row < metric_block; ++row)
        sums.emplace_back(builder_, Machine::f64).store(builder_.zero(Machine::f64));
      const ir::Cell column(builder_, Machine::i64);
      column.store(builder_.integer(matrix == Matrix::transpose ? top : 0));
      builder_.loop(
          [&] { return Int(column.load()) < (matrix == Matrix::transpose ? dimension_ : top + metric_block); },
          [&] {
            const Int j(column.load());
            const Real element(x.get(j));
            for (int row = 0; row < metric_block; ++row) {
              sums[row].store(fma(at(start + row * padded_ + j), element, Real(sums[row].load())));
            }
            column.store(builder_.advance(j));
          });
      for (int row = 0; row < metric_block; ++row) product.set(top + row, sums[row].load());
    });
  }

 private:
  [[nodiscard]] Real at(Int i) const { return Real(get(view_, Machine::f64, i)); }

  ir::Builder& builder_;
  std::int64_t dimension_;
  std::int64_t padded_;
  bool dense_;
  Value view_;
};

class Trajectory {
 public:
  Trajectory(ir::Builder& builder, const Latents& latents)
      : builder_(builder),
        latents_(latents),
        launch_(builder),
        metric_(builder, latents.smooth),
        random_(launch_[&Move::seed], launch_.number(), -1 - launch_[&Move::stream]),
        coordinates_(launch_.read_coordinates(latents.size())),
        position_(metric_.vector()),
        origin_(metric_.vector()),
        momentum_(metric_.vector()),
        scratch_(metric_.vector()),
        product_(metric_.vector()),
        freedom_(to_real(launch_[&Move::freedom], Machine::f64)),
        log_ratio_(zero()),
        log_target_(zero()),
        first_log_target_(zero()),
        lowest_log_target_(builder.real(ir::infinity, Machine::f64)),
        alive_(builder, true),
        faulted_(builder, false),
        cramped_(builder, false) {}

  void emit(const Differentiable& target, std::int64_t tape_room) {
    const Real threshold = -to_double(random_.exponential());
    const Bool cautious = random_.uniform() < cautious_share;
    const Real jitter = random_.uniform(Machine::f64);
    const Real size = launch_[&Move::step_size] * select(cautious, exp(-caution * jitter), fma(jitter, 0.8, 0.6));
    const Int steps = launch_[&Move::steps];
    start();
    const Real first_kinetic = dot(momentum_, momentum_) * 0.5;

    const ir::Cell step(builder_, Machine::i64);
    builder_.loop([&] { return Int(step.load()) <= steps && builder_.any(*alive_); },
                  [&] {
                    const Int now(step.load());
                    builder_.branch(now > 0 || !launch_.has(&Move::from), [&] { drift(select(now > 0, size, 0)); });
                    const Derivative derivative = differentiate(builder_, target, coordinates_.handle(), tape_room);
                    weigh(derivative);
                    builder_.branch(now == 0, [&] { keep_start(derivative.gradient); });
                    builder_.branch(steps > 0, [&] {
                      kick(derivative.gradient, select(now == 0 || now == steps, size * 0.5, size));
                    });
                    step.store(builder_.advance(now));
                  });

    const Real gain = (*log_target_ - *first_log_target_) - (dot(momentum_, momentum_) * 0.5 - first_kinetic);
    const Bool valid = steps > 0 && *alive_ && is_finite(gain);
    builder_.when(valid && gain > threshold, [&] {
      launch_.write_rows(&Move::to, coordinates_.handle(), latents_.smooth);
      launch_.mark(log_ratio_mark, *log_ratio_);
    });
    const Real chance = select(valid, exp(at_most(gain, 0)), 0);
    each([&](Int i) { scratch_.set(i, Real(position_.get(i)) - Real(origin_.get(i))); });
    const Bool telling = chance > 0 && !cautious;
    launch_.mark(acceptance_mark, select(cautious, ir::not_a_number, chance));
    launch_.mark(travel_mark, select(telling, chance * dot(scratch_, scratch_), 0));
    launch_.mark(outward_mark,
                 select(telling, chance * size * to_real(steps, Machine::f64) * dot(scratch_, momentum_), 0));
    launch_.mark(fault_mark, to_real(to_int(*faulted_), Machine::f64));
    const Real excess = *first_log_target_ - *lowest_log_target_ - first_kinetic;
    launch_.mark(divergence_mark,
                 to_real(to_int(excess > divergent_energy || (*alive_ && gain < -divergent_energy)), Machine::f64));
    launch_.mark(cramped_mark, to_real(to_int(*cramped_), Machine::f64));
  }

 private:
  [[nodiscard]] Real zero() const { return builder_.real(0, Machine::f64); }
  void each(const std::function<void(Int)>& body) const { builder_.for_range(0, latents_.smooth, body); }

  [[nodiscard]] Real dot(const ir::Buffer& a, const ir::Buffer& b) const {
    const ir::Var<Real> sum(zero());
    each([&](Int i) { sum.set(fma(Real(a.get(i)), Real(b.get(i)), *sum)); });
    return *sum;
  }

  // A particle that is drawn from the base takes no steps, so its momentum serves as the normal part of the draw.
  void start() {
    each([&](Int i) { momentum_.set(i, to_double(random_.normal())); });
    builder_.branch(
        launch_.has(&Move::from),
        [&] {
          each([&](Int i) { scratch_.set(i, Real(coordinates_.get(i)) - metric_.centre(i)); });
          metric_.multiply(Metric::Matrix::inverse, scratch_, position_);
        },
        [&] {
          const ir::Var<Real> half_chi_squared(zero());
          builder_.for_range(0, launch_[&Move::freedom] >> 1,
                             [&](Int) { half_chi_squared.set(*half_chi_squared + random_.exponential()); });
          const Real stretch = sqrt(freedom_ * 0.5 / *half_chi_squared);
          each([&](Int i) { position_.set(i, Real(momentum_.get(i)) * stretch); });
        });
    each([&](Int i) { origin_.set(i, position_.get(i)); });
  }

  void drift(Real size) {
    each([&](Int i) { position_.set(i, fma(size, Real(momentum_.get(i)), Real(position_.get(i)))); });
    metric_.multiply(Metric::Matrix::factor, position_, product_);
    each([&](Int i) { coordinates_.set(i, metric_.centre(i) + Real(product_.get(i))); });
  }

  void weigh(const Derivative& derivative) {
    const Real log_prior(derivative.outputs[0]);
    Real log_likelihood(derivative.outputs[1]);
    const ir::Var<Int> unread(Int(derivative.outputs[2]));
    builder_.for_range(latents_.size() - latents_.optional, latents_.size(),
                       [&](Int i) { unread.set(*unread - to_int(!is_nan(Real(coordinates_.get(i))))); });
    log_likelihood = select(log_likelihood > -ir::infinity && *unread != 0, -ir::infinity, log_likelihood);

    const Bool fitted = launch_[&Move::freedom] > 0;
    const Real log_base =
        select(fitted, (freedom_ + latents_.smooth) * -0.5 * log1p(dot(position_, position_) / freedom_), log_prior);
    const Bool lives = log_likelihood > -ir::infinity;
    log_ratio_.set(select(fitted && lives, log_likelihood + (log_prior - log_base), log_likelihood));
    log_target_.set(fma(launch_[&Move::beta], *log_ratio_, log_base));
    faulted_.set(*faulted_ || (*alive_ && is_nan(log_likelihood)));
    cramped_.set(*cramped_ || derivative.out_of_tape);
    alive_.set(*alive_ && lives && !derivative.out_of_tape);
    builder_.masked(*alive_, [&] { lowest_log_target_.set(at_most(*lowest_log_target_, *log_target_)); });
  }

  void keep_start(Value gradient) {
    first_log_target_.set(*log_target_);
    launch_.write_rows(&Move::to, coordinates_.handle(), latents_.size());
    launch_.mark(log_ratio_mark, *log_ratio_);
    builder_.branch(launch_[&Move::steps] == 0,
                    [&] { launch_.write_rows(&Move::gradients, gradient, latents_.smooth); });
  }

  void kick(Value gradient, Real size) {
    const Real pull =
        select(launch_[&Move::freedom] > 0,
               (launch_[&Move::beta] - 1) * (freedom_ + latents_.smooth) / (freedom_ + dot(position_, position_)), 0);
    each([&](Int i) { scratch_.set(i, get(gradient, Machine::f64, i)); });
    metric_.multiply(Metric::Matrix::transpose, scratch_, product_);
    each([&](Int i) {
      const Real force = fma(pull, Real(position_.get(i)), Real(product_.get(i)));
      momentum_.set(i, fma(size, force, Real(momentum_.get(i))));
    });
  }

  ir::Builder& builder_;
  const Latents& latents_;
  MoveReader launch_;
  Metric metric_;
  ir::Random random_;
  ir::Buffer coordinates_;
  // In the whitened space.
  ir::Buffer position_;
  ir::Buffer origin_;
  ir::Buffer momentum_;
  ir::Buffer scratch_;
  ir::Buffer product_;
  Real freedom_;
  // A fitted base counts without its constant.
  ir::Var<Real> log_ratio_;
  ir::Var<Real> log_target_;
  ir::Var<Real> first_log_target_;
  ir::Var<Real> lowest_log_target_;
  ir::Var<Bool> alive_;
  ir::Var<Bool> faulted_;
  ir::Var<Bool> cramped_;
};

}  // namespace

Expansion expand_hamiltonian(const Plan& plan, const Latents& latents, std::int64_t tape_room) {
  Expansion scored;
  Particle particle(plan, scored, Build::hot, move_word_count);
  const Value coordinates = new_array(particle.builder, Machine::f64, latents.size(), false);
  Target target(particle, latents, coordinates);
  target.run();

  Expansion expansion{.tables = scored.tables};
  ir::Builder builder(*expansion.module.module, "kernel", ir::Control::predicated, plan.program().precision);
  Trajectory(builder, latents)
      .emit({particle.builder, coordinates, {*target.log_prior, particle.log_weight(), *target.optional_read}},
            tape_room);
  builder.finish();
  return expansion;
}

}  // namespace mote::kernels
