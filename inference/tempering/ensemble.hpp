// The particles of a tempering run in device memory, and the launches that draw, copy and move them.
// They are kept in random order, so the first few are a fair sample of all.
#pragma once

#include <mote/options.hpp>
#include <span>

#include "inference/journal/archive.hpp"
#include "inference/tempering/metric.hpp"
#include "kernels/capacity.hpp"
#include "kernels/mover.hpp"

namespace mote::inference {

// Thrown when the kernels have been built again with more room, so that every ensemble is void.
struct Outgrown : std::exception {};

class Ensemble {
 public:
  // `number` tells the random streams of one run's ensembles apart.
  Ensemble(kernels::Mover& mover, kernels::Device& device, const RunOptions& options, std::int64_t count, int number);

  // The most particles on any machine, and the memory that a run of so many takes.
  static std::int64_t most_particles(const kernels::Geometry& geometry);
  static kernels::Demand demand(const kernels::Mover& mover, std::int64_t count);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] const kernels::Geometry& geometry() const { return geometry_; }
  // Runs of the model so far, for each particle.
  [[nodiscard]] std::int64_t evaluations() const { return evaluations_; }
  // For the host's own random numbers.
  std::uint64_t next_seed();

  // With degrees of freedom, the metric is also the base from now on.
  void set_metric(const Metric& metric, std::int64_t freedom = 0);
  [[nodiscard]] bool has_fitted_base() const { return freedom_ > 0; }

  // From the base. Under an improper prior, faults only ever kill.
  enum class Faults : std::uint8_t { fail, kill };
  void draw(Faults faults = Faults::fail);
  // Copies the particles, in their places if there are no ancestors, and finds their gradients.
  void gather(double beta, std::span<const std::int64_t> ancestors = {});
  void leap(double beta, double step_size, std::int64_t steps);
  // Visits each coordinate in [first, end), with steps of about these sizes.
  void walk(double beta, std::int64_t first, std::int64_t end, std::span<const double> scales);
  // Moves all the rowwise coordinates at once.
  void move_rows(double beta, std::span<const double> scales);
  // Moves the leaders in turn, each with the draws below it. With a fitted base, beta is 1.
  void carry(double beta, std::int64_t turns, std::span<const double> scales);
  // What the model reports, for as many leading particles as fit.
  Rows report();

  // After the latest launch: of all particles, and the mean over the watched ones where it is a number.
  [[nodiscard]] std::vector<double> marks(kernels::Mark mark) const;
  [[nodiscard]] double mean_mark(kernels::Mark mark) const;
  // Of the watched particles. Gradients are those of the latest `gather`.
  [[nodiscard]] Rows coordinates() const { return watch(current_, geometry_.coordinates); }
  [[nodiscard]] Rows gradients() const { return watch(gradients_, geometry_.smooth); }

  // For each particle, what the log posterior would gain on the way to this point if its slope stayed as it is.
  [[nodiscard]] std::vector<double> rises_towards(std::span<const double> point);

  // Why a draw from the prior left no particle alive.
  [[nodiscard]] Error extinction();
  [[nodiscard]] std::optional<Diagnostic> worst_observation();

  // Between stages. Gradients and marks are left out, since each stage starts by finding them.
  void transfer(Archive& archive);

 private:
  kernels::Move next_move(double beta);
  void run(kernels::MoveKind kind, const kernels::Move& move, std::int64_t count);
  void run_hamiltonian(const kernels::Move& move);
  void run_walk(const kernels::Move& move, std::int64_t count, bool faults_are_errors);
  [[nodiscard]] Rows watch(const kernels::Array<double>& array, std::int64_t rows) const;

  kernels::Mover& mover_;
  kernels::Device& device_;
  const RunOptions& options_;
  kernels::Geometry geometry_;
  std::int64_t count_;
  std::int64_t watched_;
  std::int64_t stride_;
  std::int64_t stream_;
  std::int64_t evaluations_ = 0;
  std::int64_t freedom_ = 0;
  kernels::Move first_draw_;

  std::vector<kernels::Queue> queues_;
  kernels::Array<double> current_;
  kernels::Array<double> next_;
  kernels::Array<double> gradients_;
  kernels::Array<double> marks_;
  kernels::Array<double> scratch_;
  kernels::Array<std::int64_t> ancestors_;
  kernels::Array<double> metric_;
  kernels::Array<double> scales_;
};

}  // namespace mote::inference
