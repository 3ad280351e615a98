#include "inference/journal/series.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "inference/filter.hpp"

namespace mote::inference {
namespace {

using kernels::Generation;
using kernels::Stepper;

void transfer_island(Archive& archive, kernels::Island& island) {
  auto& [settled, log_evidence, largest_log_weight, ess, least_ess, least_ess_step, resampled, faulty] = island;
  archive(settled, log_evidence, largest_log_weight, ess, least_ess, least_ess_step, resampled, faulty);
  archive.require(least_ess_step >= 0 && least_ess_step < all_steps);
}

// A column of narrow elements has as much room as any other.
std::size_t start_of(const Generation& generation, std::size_t column) {
  return column * generation.stride * sizeof(kernels::Word);
}

// Lets an archive take untyped memory as an array.
template <class Byte>
struct Bytes {
  kernels::Memory& memory;

  [[nodiscard]] std::vector<Byte> read(std::int64_t first, std::int64_t count) const {
    std::vector<Byte> bytes(count);
    memory.read(bytes, first);
    return bytes;
  }
  void write(std::span<const Byte> bytes, std::int64_t first) const { memory.write(bytes, first); }
};

// What a dead particle holds depends on the width of the vectors, so only the living count.
void describe_living(Archive& archive, const Stepper& stepper, const Generation& generation) {
  std::vector<double> log_weights = generation.log_weights.read();
  std::int64_t point = generation.point();
  const std::vector<int> widths = stepper.keeps_at(point).value_or(Stepper::Keeps()).widths;
  std::vector<std::byte> columns(start_of(generation, widths.size()));
  generation.columns.read(columns);
  for (std::size_t i = 0; i < log_weights.size(); ++i) {
    if (!std::isfinite(log_weights[i])) continue;
    archive(point, log_weights[i]);
    for (std::size_t column = 0; column < widths.size(); ++column)
      archive.numbers(std::span(columns).subspan(start_of(generation, column) + i * widths[column], widths[column]));
  }
}

class SmallFilter {
 public:
  SmallFilter(Stepper& stepper, const RunOptions& options) : stepper_(stepper), options_(options) {}

  std::uint64_t digest(std::int64_t steps) {
    if (!filtering_ || growths_ != stepper_.growths()) start();
    while (filtering_->steps() < steps && !filtering_->halted()) {
      filtering_->advance(1, options_);
      const Generation& now = filtering_->current();
      if (now.steps <= early_steps || !points_.contains(now.point()))
        layout_ = digest_of([&](Archive& archive) { describe_living(archive, stepper_, now); }, layout_);
      points_.insert(now.point());
      digests_.push_back(layout_ ^ std::bit_cast<std::uint64_t>(now.island().log_evidence));
    }
    return digests_[std::clamp<std::int64_t>(steps, 0, filtering_->steps())];
  }

 private:
  // The particles are read in these, and whenever they reach a new cut. The evidence speaks for the other steps.
  static constexpr std::int64_t early_steps = 32;

  void start() {
    // One draw of the parameters may well be one that the data rule out.
    const bool nested = stepper_.variant() == kernels::Variant::nested;
    std::vector<std::uint64_t> seeds(nested ? 4 : 1);
    std::iota(seeds.begin(), seeds.end(), options_.seed.value_or(0));
    filtering_.emplace(stepper_, kernels::Swarm::Shape{std::ssize(seeds), kernels::Device::padding()}, seeds[0],
                       options_.ess_threshold);
    filtering_->swarm().assign(seeds, {});
    growths_ = stepper_.growths();
    points_.clear();
    layout_ = 0;
    digests_ = {0};
  }

  Stepper& stepper_;
  const RunOptions& options_;
  std::optional<Filtering> filtering_;
  kernels::Growths growths_;
  std::set<std::int64_t> points_;
  std::uint64_t layout_ = 0;
  // After 0, 1, 2, ... steps.
  std::vector<std::uint64_t> digests_;
};

}  // namespace

Witness witness_of(Stepper& stepper, const RunOptions& options) {
  return {stepper, [filter = std::make_shared<SmallFilter>(stepper, options)](std::int64_t steps) {
            return filter->digest(steps);
          }};
}

// Tickets are left out: they only tell a step what it has written itself, and a new swarm numbers them afresh.
void transfer(Archive& archive, const kernels::Swarm& swarm, Generation& generation) {
  const kernels::Swarm::Shape& shape = swarm.shape();
  std::vector<std::int64_t> shared = generation.shared.read();
  archive(generation.steps, shared[kernels::point_word], shared[kernels::gathers_word]);
  const std::optional<Stepper::Keeps> keeps = swarm.stepper().keeps_at(shared[kernels::point_word]);
  if (!keeps || generation.steps < 0 || generation.steps > all_steps / 2) throw Malformed();
  archive.numbers(std::span(shared).subspan(kernels::shared_words, keeps->shared));
  Bytes<std::byte> columns{generation.columns};
  for (std::size_t column = 0; column < keeps->widths.size(); ++column)
    archive.device(columns, static_cast<std::int64_t>(start_of(generation, column)),
                   shape.particles() * keeps->widths[column]);
  archive.device(generation.log_weights, 0, shape.particles());
  if (shared[kernels::gathers_word] != 0) archive.device(generation.ancestors, 0, shape.particles());

  std::vector<kernels::Island> islands = generation.islands.read();
  for (kernels::Island& island : islands) transfer_island(archive, island);
  kernels::Lineage lineage = generation.ancestry();
  auto& [older, younger, settled_variance, variance] = lineage;
  for (const std::span<std::int32_t> bounds : {std::span(older), std::span(younger)}) {
    archive.numbers(bounds.first(swarm.clans() + 1));
    archive.require(are_bounds(bounds.first(swarm.clans() + 1), shape.size));
  }
  archive(settled_variance, variance);
  if (!archive.loads()) return;

  archive.require(all_within(generation.ancestors.read(), -shape.particles(), shape.particles() - 1));
  shared[kernels::written_word] = shared[kernels::observed_word] = 0;
  generation.shared.write(shared);
  generation.islands.write(islands);
  generation.lineage.write(std::as_bytes(std::span(&lineage, 1)));
}

// Names and R-hat are found once all the values are in.
void transfer(Archive& archive, Summary& summary) {
  auto& [name, mean, sd, mcse, q05, q50, q95, present, rhat, draws, log_evidence] = summary;
  archive(mean, sd, mcse, q05, q50, q95, present, draws, log_evidence);
}

Horizon::Horizon(const Stepper& stepper, const Journal& journal, const RunOptions& options)
    : follows_(journal.saves() && journal.rows() > 0) {
  if (!follows_) return;
  const Stepper::Series series = stepper.series_up_to(journal.rows());
  point_ = series.point;
  if (series.iterations > options.forecast) last_ = series.iterations - options.forecast;
}

void Horizon::pass(const Generation& generation) {
  has_just_begun_ = follows_ && generation.point() == point_;
  begun_ += static_cast<int>(has_just_begun_);
}

}  // namespace mote::inference
