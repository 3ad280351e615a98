#include "kernels/population.hpp"

namespace mote::kernels {

void Totals::add(const Totals& other) {
  columns.resize(other.columns.size());
  merge(tally, columns.data(), other.tally, other.columns.data(), std::ssize(columns));
}

Population::Population(Queue& queue, const Layout& layout, std::int64_t columns)
    : queue_(&queue),
      layout_(layout),
      columns_(columns),
      // Columns a power of two apart would compete for the same cache sets.
      stride_(Device::padded(layout.capacity()) | Device::padding()),
      log_weights_(queue.device(), stride_),
      values_(queue.device(), stride_ * columns),
      tallies_(queue.device(), layout.groups * sizeof(Tally)),
      moments_(queue.device(), layout.groups * columns * sizeof(Moments)),
      strands_(queue.device(), layout.strands() * sizeof(Strand)) {}

Batch Population::batch(std::uint64_t seed, std::int64_t first, std::int64_t count) const {
  return {.seed = seed,
          .first = first,
          .count = count,
          .log_weights = log_weights_.data(),
          .values = values_.data(),
          .stride = stride_};
}

template <class Task>
void Population::run(std::int64_t items, const Batch& batch, std::int64_t span) {
  const Work work{.span = span,
                  .seed = batch.seed,
                  .first = batch.first,
                  .count = batch.count,
                  .log_weights = batch.log_weights,
                  .values = batch.values,
                  .stride = batch.stride,
                  .fresh = !last_,
                  .lanes = layout_.lanes,
                  .groups = layout_.groups,
                  .columns = columns_,
                  .tallies = static_cast<Tally*>(tallies_.data()),
                  .moments = static_cast<Moments*>(moments_.data()),
                  .strands = static_cast<Strand*>(strands_.data())};
#ifdef MOTE_CUDA
  if (queue_->device().kind() == DeviceKind::cuda) {
    run_on_gpu(Task{work}, items, queue_->stream());
    return;
  }
#endif
  run_on_cpu(Task{work}, 0, items);
}

void Population::fold(const Batch& batch) {
  run<Fold>(layout_.groups, batch);
  last_ = batch;
}

template <class Task>
void Population::gather() {
  for (std::int64_t groups = layout_.groups; groups > 1; groups = (groups + 1) / 2) {
    run<Task>(groups / 2, {}, (groups + 1) / 2);
  }
}

bool Population::has_fault() {
  if (!last_) return false;
  gather<MergeFaults>();
  Tally first;
  tallies_.read(std::as_writable_bytes(std::span(&first, 1)));
  return first.fault != no_particle;
}

Totals Population::collect(std::span<Strand> strands) {
  gather<MergeSums>();
  const std::int64_t kept = layout_.strands() / layout_.thinning;
  if (layout_.thinning > 1) run<ThinStrands>(kept, last_.value_or(Batch()), kept);
  last_.reset();

  Totals totals{.columns = std::vector<Moments>(columns_)};
  tallies_.read(std::as_writable_bytes(std::span(&totals.tally, 1)));
  moments_.read(std::as_writable_bytes(std::span(totals.columns)));
  strands_.read(std::as_writable_bytes(strands.first(kept)));
  return totals;
}

}  // namespace mote::kernels
