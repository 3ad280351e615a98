#include "kernels/swarm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace mote::kernels {
namespace {

// Columns a power of two apart would compete for the same cache sets.
std::int64_t stride_for(std::int64_t particles) { return Device::padded(particles) | Device::padding(); }

// A clan of very few particles would mostly measure the rounding of its number of children.
std::int64_t clans_for(std::int64_t size) {
  constexpr std::int64_t fewest = 32;
  return std::min(size, std::clamp<std::int64_t>(size / 8, fewest, most_clans));
}

Swarm::Shape checked(const Stepper& stepper, Swarm::Shape shape, std::int64_t generations) {
  require_room(stepper.device().kind(), Swarm::demand(stepper, shape, generations));
  return shape;
}

std::int64_t first_fault(const Generation& generation) {
  const std::vector<double> log_weights = generation.log_weights.read();
  return std::ranges::find_if(log_weights, [](double value) { return std::isnan(value); }) - log_weights.begin();
}

}  // namespace

Generation::Generation(Device& device, const Footprint& footprint, std::int64_t islands, std::int64_t size)
    : stride(stride_for(islands * size)),
      shared(device, shared_words + footprint.shared),
      columns(device, footprint.columns * stride * sizeof(Word)),
      log_weights(device, islands * size),
      ancestors(device, islands * size),
      rows(device, footprint.records * stride),
      marks(device, 2 * footprint.records),
      islands(device, islands),
      lineage(device, sizeof(Lineage)) {}

std::int64_t Generation::bytes(const Footprint& footprint, std::int64_t particles) {
  constexpr std::int64_t fixed = 8192;
  return ((footprint.columns + footprint.records + 1) * 8 + 4) * stride_for(particles) + 8 * footprint.shared + fixed;
}

Island Generation::island() const { return islands.at(0); }

std::int64_t Generation::point() const { return shared.at(point_word); }

Lineage Generation::ancestry() const {
  Lineage copy;
  lineage.read(std::as_writable_bytes(std::span(&copy, 1)));
  return copy;
}

void describe(std::span<Word> words, const Generation& from, const Generation& into) {
  words[step_stride] = from.stride;
  words[from_shared] = word(from.shared.data());
  words[from_columns] = word(from.columns.data());
  words[from_log_weights] = word(from.log_weights.data());
  words[from_ancestors] = word(from.ancestors.data());
  words[into_shared] = word(into.shared.data());
  words[into_columns] = word(into.columns.data());
  words[into_log_weights] = word(into.log_weights.data());
  words[into_rows] = word(into.rows.data());
  words[into_marks] = word(into.marks.data());
}

WeightTree plant_tree(Device& device, const Swarm::Shape& shape, Array<WeightNode>& nodes) {
  WeightTree tree = shape_tree(shape.size, device.kind() == DeviceKind::cuda ? gpu_run_length : cpu_run_length);
  std::array<std::int64_t, most_tree_levels + 1> starts{};
  for (int level = 0; level < tree.levels; ++level)
    starts[level + 1] = starts[level] + tree.width[level] * shape.islands;
  nodes = Array<WeightNode>(device, starts[tree.levels]);
  for (int level = 0; level < tree.levels; ++level) tree.nodes[level] = nodes.data() + starts[level];
  return tree;
}

void select(Crew& crew, const Selection& selection) {
  constexpr std::int64_t cost_of_node = 8;
  const WeightTree& tree = selection.tree;
  const std::int64_t islands = selection.islands;
  if (!crew.on_gpu()) {
    for (int level = 1; level < tree.levels; ++level)
      crew.run(Merge{selection, level}, islands * tree.width[level], islands * tree.width[level - 1] * cost_of_node);
    crew.run(Decide{selection}, islands, islands * cost_of_node);
  }
  if (crew.on_gpu() || selection.shared[gathers_word] != 0)
    crew.run(Resample{selection}, islands * tree.width[0], islands * tree.size);
  if (islands == 1 && !crew.on_gpu()) crew.run(Refound{selection}, 1);
}

Swarm::Swarm(Stepper& stepper, Shape shape, std::uint64_t seed, double threshold, std::int64_t generations)
    : stepper_(&stepper),
      shape_(checked(stepper, shape, generations)),
      seed_(seed),
      threshold_(threshold),
      clans_(clans_for(shape.size)),
      stride_(stride_for(shape.particles())),
      crew_(stepper.device()),
      halted_(stepper.device(), 1),
      notes_(stepper.device(), noted_steps),
      seeds_(stepper.device(), shape.islands),
      results_(stepper.device(), stepper.footprint().results * stride_),
      words_(stepper.forward().words) {
  Device& device = stepper.device();
  tree_ = plant_tree(device, shape, nodes_);
  std::vector<std::uint64_t> seeds(shape.islands);
  for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = seed + (i << 40);
  seeds_.write(seeds);
  if (stepper.variant() != Variant::nested) return;
  parameters_ = Array<double>(device, (stepper.structure().parameters + first_parameter_row) * shape.islands);
  scales_ = Array<std::int64_t>(device, stepper.structure().parameters);
}

Demand Swarm::demand(const Stepper& stepper, Shape shape, std::int64_t generations) {
  // Weights, paths and the tree over them.
  constexpr double scratch = 16;
  const Footprint& footprint = stepper.footprint();
  const std::int64_t sample = std::min(shape.size, max_swarm) * std::min(shape.islands, max_swarm / shape.size + 1);
  const double each = static_cast<double>(Generation::bytes(footprint, sample)) / sample * generations +
                      static_cast<double>(footprint.results) * sizeof(double) + scratch;
  if (shape.islands == 1) return {.things = "particles", .count = shape.size, .device_bytes = each, .most = max_swarm};
  return {.things = fmt::format("filters of {} particles", shape.size),
          .count = shape.islands,
          .device_bytes = each * static_cast<double>(shape.size),
          .most = max_swarm / shape.size};
}

void Swarm::assign(std::span<const std::uint64_t> seeds, std::span<const double> parameters) {
  seeds_.write(seeds);
  parameters_.write(parameters);
  draws_parameters_ = parameters.empty();
}

std::vector<Scale> Swarm::scales() const {
  std::vector<Scale> scales;
  for (const std::int64_t scale : scales_.read()) {
    if (static_cast<Scale>(scale) != Scale::unused) scales.push_back(static_cast<Scale>(scale));
  }
  return scales;
}

Generation Swarm::generation() {
  Generation made(stepper_->device(), stepper_->footprint(), shape_.islands, shape_.size);
  reset(made);
  return made;
}

void Swarm::reset(Generation& generation) {
  generation.steps = 0;
  generation.shared.write(std::array<std::int64_t, shared_words>{});
  generation.islands.write(std::vector<Island>(shape_.islands));
  Lineage lineage;
  for (std::int64_t clan = 0; clan <= clans_; ++clan)
    lineage.older[clan] = lineage.younger[clan] = founding_bound(clan, clans_, shape_.size);
  generation.lineage.write(std::as_bytes(std::span(&lineage, 1)));
}

void Swarm::describe_step(std::span<Word> words, const Generation& from, const Generation& into) const {
  describe(words, from, into);
  words[step_seed] = seed_;
  words[step_number] = from.steps;
  words[step_ticket] = into.ticket;
  words[step_count] = shape_.particles();
  words[step_halted] = word(halted_.data());
  words[into_results] = word(results_.data());
  words[island_shift] = std::countr_zero(static_cast<std::uint64_t>(shape_.size));
  words[island_count] = shape_.islands;
  words[island_seeds] = word(seeds_.data());
  words[island_parameters] = word(parameters_.data());
  words[parameter_scales] = word(scales_.data());
  words[draws_parameters] = word(draws_parameters_);
}

void Swarm::advance(const Generation& from, Generation& into) {
  if (!crew_.on_gpu() && halted() != 0) return;
  into.steps = from.steps + 1;
  into.ticket = ++tickets_;
  describe_step(words_, from, into);
  const Weigh weigh{{.tree = tree_,
                     .islands = shape_.islands,
                     .step = from.steps,
                     .ticket = into.ticket,
                     .threshold = threshold_,
                     .clans = clans_,
                     .halted = halted_.data(),
                     .seeds = seeds_.data(),
                     .log_weights = into.log_weights.data(),
                     .islands_before = from.islands.data(),
                     .lineage_before = from.lineage_data(),
                     .shared = into.shared.data(),
                     .islands_after = into.islands.data(),
                     .lineage_after = static_cast<Lineage*>(into.lineage.data()),
                     .ancestors = into.ancestors.data(),
                     .note = notes_.data() + from.steps % noted_steps}};
  crew_.launch(stepper_->forward().kernel, words_, shape_.particles(), &weigh);
  select(crew_, weigh);
}

std::int64_t Swarm::halted() const { return halted_.at(0); }

std::vector<StepNote> Swarm::notes(std::int64_t first, std::int64_t end) const {
  std::vector<StepNote> ring = notes_.read();
  std::ranges::rotate(ring, ring.begin() + first % noted_steps);
  ring.resize(end - first);
  return ring;
}

void Swarm::resume() { halted_.write(std::array<std::int64_t, 1>{}); }

template <class Use>
auto Swarm::replayed(const Generation& from, const Generation& into, const Use& use) const {
  std::vector<Word> words = words_;
  describe_step(words, from, into);
  return use(Stepper::Step{from, words, seeds_.read(), parameters_.read()});
}

void Swarm::resolve_fault(const Generation& from, const Generation& into) {
  replayed(from, into, [&](const Stepper::Step& step) { stepper_->resolve_fault(step, first_fault(into)); });
}

Error Swarm::fault(const Generation& from, const Generation& into) const {
  return replayed(from, into, [&](const Stepper::Step& step) { return stepper_->fault(step, first_fault(into)); });
}

Error Swarm::extinction(const Generation& from, const Generation& into) const {
  return replayed(from, into, [&](const Stepper::Step& step) { return stepper_->extinction(step); });
}

std::optional<Diagnostic> Swarm::worst_observation(const Generation& from, const Generation& into) const {
  return replayed(from, into, [&](const Stepper::Step& step) { return stepper_->worst_observation(step); });
}

std::vector<Reported> Swarm::records(const Generation& generation) const {
  const std::vector<std::int64_t> marks = generation.marks.read();
  std::vector<Reported> found;
  for (std::int64_t row = 0; 2 * row < std::ssize(marks); ++row) {
    if (marks[2 * row] != generation.ticket) continue;
    found.push_back({stepper_->label_of_record(row, marks[2 * row + 1]), generation.rows.data() + row * stride_, row});
  }
  return found;
}

std::vector<Reported> Swarm::results() const {
  std::vector<Reported> found;
  for (std::int64_t row = 0; row < stepper_->footprint().results; ++row)
    found.push_back({stepper_->label_of_result(row), results_.data() + row * stride_, row});
  return found;
}

const Array<double>& Swarm::weights(const Generation& generation) {
  if (weights_.size() == 0) weights_ = Array<double>(stepper_->device(), shape_.size);
  crew_.run(Exponentiate{shape_.size, tree_.run_length, generation.islands.data(), generation.log_weights.data(),
                         weights_.data()},
            tree_.width[0], shape_.size);
  return weights_;
}

std::vector<Moments> Swarm::sum(Sum task) {
  constexpr std::int64_t most_strands = 256;
  constexpr std::int64_t strand_length = 32;
  if (crew_.on_gpu())
    task.strands = std::clamp<std::int64_t>(shape_.particles() / task.groups / strand_length, 1, most_strands);
  const std::int64_t items = task.groups * task.strands;
  if (sums_.size() < task.groups + items) sums_ = Array<Moments>(stepper_->device(), task.groups + items);
  task.sums = sums_.data();
  crew_.run(task, items, shape_.particles() / 2);
  crew_.run(Join{task}, task.groups);
  return sums_.read(0, task.groups);
}

}  // namespace mote::kernels
