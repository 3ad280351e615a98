#include "inference/tempering/ensemble.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <random>

#include "inference/progress.hpp"

namespace mote::inference {
namespace {

using kernels::Array;
using kernels::Device;
using kernels::Move;
using kernels::MoveKind;

constexpr std::int64_t max_values = std::int64_t{1} << 30;
constexpr std::int64_t max_reported_values = std::int64_t{1} << 26;
// Tuning looks at this many particles, or at this many for each smooth coordinate up to a limit.
constexpr std::int64_t least_watched = 1024;
constexpr std::int64_t watched_per_dimension = 8;
// An ensemble numbers its streams from its own number times this.
constexpr std::int64_t streams_per_ensemble = std::int64_t{1} << 24;
// A launch stops to hear of an interrupt after about this many runs of the model. On a CPU it is one thread's turn.
constexpr std::int64_t cpu_piece = 1024;
constexpr std::int64_t gpu_piece = std::int64_t{1} << 26;
constexpr std::int64_t least_gpu_piece = std::int64_t{1} << 16;

std::optional<std::int64_t> first_where(const std::vector<double>& values, std::int64_t count, bool (*holds)(double)) {
  const auto found = std::find_if(values.begin(), values.begin() + count, holds);
  return found == values.begin() + count ? std::nullopt : std::optional(found - values.begin());
}

std::int64_t rows_of(const kernels::Geometry& geometry) {
  constexpr std::int64_t other_rows = 16;
  return 2 * geometry.coordinates + geometry.smooth + other_rows;
}

bool is_set(double flag) { return flag != 0; }
bool is_fault(double log_ratio) { return std::isnan(log_ratio); }

}  // namespace

// One padding more than a power of two keeps a particle's coordinates from sharing a cache set.
Ensemble::Ensemble(kernels::Mover& mover, Device& device, const RunOptions& options, std::int64_t count, int number)
    : mover_(mover),
      device_(device),
      options_(options),
      geometry_(mover.geometry()),
      count_(count),
      watched_(std::min(count, std::max(least_watched, watched_per_dimension *
                                                           std::min(geometry_.smooth, kernels::max_dense_dimension)))),
      stride_(Device::padded(count) | Device::padding()),
      stream_(number * streams_per_ensemble),
      current_(device, stride_ * geometry_.coordinates),
      next_(device, stride_ * geometry_.coordinates),
      gradients_(device, stride_ * geometry_.smooth),
      marks_(device, stride_ * kernels::mark_count),
      scratch_(device, stride_),
      ancestors_(device, count),
      scales_(device, geometry_.coordinates + 1) {
  for (int thread = 0; thread < device.threads(); ++thread) queues_.emplace_back(device);
  // Gathering needs some metric before the first is fitted.
  const Rows origin{1, std::vector<double>(geometry_.smooth)};
  if (geometry_.smooth > 0) set_metric(fit_metric(origin, origin, Purpose::moving));
  first_draw_ = next_move(0);
  first_draw_.from = nullptr;
}

std::int64_t Ensemble::most_particles(const kernels::Geometry& geometry) { return max_values / rows_of(geometry); }

kernels::Demand Ensemble::demand(const kernels::Mover& mover, std::int64_t count) {
  constexpr double resampling_bytes = 80;
  const std::int64_t most = most_particles(mover.geometry());
  const auto reported = static_cast<double>(
      sizeof(double) *
      std::min(std::ssize(mover.columns()), max_reported_values / std::clamp<std::int64_t>(count, 1, most) + 1));
  return {.things = "particles",
          .count = count,
          .device_bytes = static_cast<double>(sizeof(double) * rows_of(mover.geometry())) + reported,
          .host_bytes = resampling_bytes + reported,
          .most = most};
}

std::uint64_t Ensemble::next_seed() {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  return options_.seed.value_or(0) + golden * ++stream_;
}

void Ensemble::set_metric(const Metric& metric, std::int64_t freedom) {
  if (metric_.size() == 0) metric_ = Array<double>(device_, std::ssize(metric.values));
  metric_.write(metric.values);
  freedom_ = freedom;
}

Move Ensemble::next_move(double beta) {
  return {.seed = options_.seed.value_or(0),
          .stream = ++stream_,
          .stride = stride_,
          .beta = beta,
          .from = current_.data(),
          .to = next_.data(),
          .marks = marks_.data(),
          .metric = metric_.data(),
          .freedom = freedom_,
          .gradients = gradients_.data(),
          .scales = scales_.data(),
          .values = scratch_.data()};
}

void Ensemble::run(MoveKind kind, const Move& move, std::int64_t count) {
  const std::int64_t turns =
      kind == MoveKind::rows ? kernels::row_runs : 1 + move.steps + move.end_moved - move.first_moved;
  const std::int64_t shared_out = std::min(cpu_piece / turns, count / (4 * device_.threads()));
  const std::int64_t piece =
      Device::padded(device_.kind() == DeviceKind::cuda ? std::max(gpu_piece / turns, least_gpu_piece)
                                                        : std::max<std::int64_t>(shared_out, 1));
  std::atomic<std::int64_t> next = 0;
  device_.share(static_cast<int>(std::min<std::int64_t>((count + piece - 1) / piece, device_.threads())),
                [&](int worker) {
                  Move part = move;
                  while ((part.first = next.fetch_add(piece)) < count) {
                    heed_stop(options_);
                    mover_.launch(queues_[worker], kind, part, std::min(piece, count - part.first));
                    queues_[worker].wait();
                  }
                });
  evaluations_ += turns;
}

void Ensemble::run_hamiltonian(const Move& move) {
  run(MoveKind::hamiltonian, move, count_);
  while (first_where(marks(kernels::cramped_mark), count_, is_set) && mover_.lengthen_tape())
    run(MoveKind::hamiltonian, move, count_);
  std::swap(current_, next_);
}

void Ensemble::run_walk(const Move& move, std::int64_t count, bool faults_are_errors) {
  run(MoveKind::walk, move, count);
  auto stopped = first_where(marks(kernels::cramped_mark), count, is_set);
  if (!stopped && faults_are_errors) stopped = first_where(marks(kernels::log_ratio_mark), count, is_fault);
  if (!stopped) return;
  mover_.resolve_fault(move, *stopped);
  throw Outgrown();
}

void Ensemble::draw(Faults faults) {
  if (has_fitted_base()) {
    Move move = next_move(0);
    move.from = nullptr;
    return run_hamiltonian(move);
  }
  first_draw_.to = current_.data();
  run_walk(first_draw_, count_, faults == Faults::fail && !geometry_.improper);
}

void Ensemble::gather(double beta, std::span<const std::int64_t> ancestors) {
  Move move = next_move(beta);
  if (!ancestors.empty()) {
    ancestors_.write(ancestors);
    move.ancestors = ancestors_.data();
  }
  if (geometry_.smooth > 0) return run_hamiltonian(move);
  run_walk(move, count_, !geometry_.improper);
  std::swap(current_, next_);
}

void Ensemble::leap(double beta, double step_size, std::int64_t steps) {
  Move move = next_move(beta);
  move.step_size = step_size;
  move.steps = steps;
  run_hamiltonian(move);
}

void Ensemble::walk(double beta, std::int64_t first, std::int64_t end, std::span<const double> scales) {
  scales_.write(scales);
  Move move = next_move(beta);
  move.first_moved = first;
  move.end_moved = end;
  run_walk(move, count_, !geometry_.improper);
  std::swap(current_, next_);
}

void Ensemble::move_rows(double beta, std::span<const double> scales) {
  scales_.write(scales);
  run(MoveKind::rows, next_move(beta), count_);
  std::swap(current_, next_);
}

void Ensemble::carry(double beta, std::int64_t turns, std::span<const double> scales) {
  scales_.write(scales);
  Move move = next_move(beta);
  // Where there are more leaders than turns, each launch starts somewhere else.
  move.first_moved = static_cast<std::int64_t>(std::mt19937_64(next_seed())() % geometry_.leaders);
  move.end_moved = move.first_moved + turns;
  move.carries = 1;
  run_walk(move, count_, false);
  std::swap(current_, next_);
}

Rows Ensemble::report() {
  const std::int64_t columns = std::ssize(mover_.columns());
  const std::int64_t count =
      std::clamp(max_reported_values / (columns + 1), std::min(count_, Device::padding()), count_);
  const Array<double> values(device_, Device::padded(count) * std::max<std::int64_t>(columns, 1));
  Move move = next_move(1);
  move.values = values.data();
  move.value_stride = Device::padded(count);
  run_walk(move, count, true);
  Rows rows{count, values.read()};
  for (std::int64_t column = 1; column < columns && count < move.value_stride; ++column) {
    std::copy_n(rows.values.begin() + column * move.value_stride, count, rows.values.begin() + column * count);
  }
  rows.values.resize(columns * count);
  return rows;
}

std::vector<double> Ensemble::marks(kernels::Mark mark) const { return marks_.read(mark * stride_, count_); }

double Ensemble::mean_mark(kernels::Mark mark) const {
  double sum = 0;
  double known = 0;
  for (const double value : marks_.read(mark * stride_, watched_)) {
    if (!std::isfinite(value)) continue;
    sum += value;
    ++known;
  }
  return sum / std::max(known, 1.0);
}

Rows Ensemble::watch(const Array<double>& array, std::int64_t rows) const {
  Rows watched{watched_, {}};
  watched.values.reserve(rows * watched_);
  for (std::int64_t row = 0; row < rows; ++row)
    std::ranges::copy(array.read(row * stride_, watched_), std::back_inserter(watched.values));
  return watched;
}

std::vector<double> Ensemble::rises_towards(std::span<const double> point) {
  gather(1);
  std::vector<double> rises(count_);
  for (std::int64_t row = 0; row < geometry_.smooth; ++row) {
    const std::vector<double> places = current_.read(row * stride_, count_);
    const std::vector<double> slopes = gradients_.read(row * stride_, count_);
    for (std::int64_t i = 0; i < count_; ++i) rises[i] += slopes[i] * (point[row] - places[i]);
  }
  return rises;
}

void Ensemble::transfer(Archive& archive) {
  const std::int64_t freedom = freedom_;
  archive(stream_, evaluations_, freedom_);
  archive.require(all_within(std::array{stream_, evaluations_}, 0, INT64_MAX / 2) && freedom_ == freedom);
  archive.device(metric_, 0, metric_.size());
  for (std::int64_t row = 0; row < geometry_.coordinates; ++row) archive.device(current_, row * stride_, count_);
}

Error Ensemble::extinction() {
  first_draw_.to = next_.data();
  run_walk(first_draw_, count_, true);
  return mover_.extinction(first_draw_, count_);
}

std::optional<Diagnostic> Ensemble::worst_observation() { return mover_.worst_observation(next_move(1), watched_); }

}  // namespace mote::inference
