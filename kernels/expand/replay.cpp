#include "kernels/expand/replay.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnostics/wording.hpp"

namespace mote::kernels {
namespace {

struct Listener {
  const std::vector<Note>& notes;
  const std::function<void(const Happening&)>& weighed;
  Replayed replayed;

  static void hear(void* context, const double* values, std::int64_t count) noexcept {
    auto& self = *static_cast<Listener*>(context);
    Happening happening{&self.notes[static_cast<std::size_t>(values[0])], {}, {}};
    const Note& note = *happening.note;
    const std::int64_t indices = note.address ? std::ssize(note.address->indices) : 0;
    for (std::int64_t i = 1; i <= indices; ++i) happening.indices.push_back(std::bit_cast<std::int64_t>(values[i]));
    happening.values.assign(values + 1 + indices, values + count);
    if (note.kind == Note::Kind::draw) {
      self.replayed.draws[note.site] = std::move(happening);
    } else if (note.kind != Note::Kind::weight) {
      self.replayed.stop = std::move(happening);
    } else if (self.weighed) {
      self.weighed(happening);
    }
  }
};

std::string value_text(const Happening& happening, std::size_t i) {
  const double value = happening.values[i];
  const ir::Machine type = happening.note->types[happening.indices.size() + i];
  if (type == ir::Machine::i64) return std::to_string(std::bit_cast<std::int64_t>(value));
  return type == ir::Machine::f32 && !std::isnan(value) ? fmt::format("{}", static_cast<float>(value))
                                                        : number_text(value);
}

std::vector<std::int64_t> indices_in(const DataArray& array, std::int64_t flat) {
  if (!array.row_starts.empty()) {
    const std::int64_t row = std::ranges::upper_bound(array.row_starts, flat) - array.row_starts.begin() - 1;
    return {row, flat - array.row_starts[row]};
  }
  std::vector<std::int64_t> indices(array.shape.size());
  for (std::size_t d = indices.size(); d-- > 0; flat /= array.shape[d]) indices[d] = flat % array.shape[d];
  return indices;
}

// FILE:LINE of a row of data, where that is known.
std::string place_of(const DataArray& array, std::span<const std::int64_t> indices) {
  const std::size_t row = indices.empty() ? 0 : indices[0];
  return row < array.lines.size() && array.lines[row] > 0 ? fmt::format("{}:{}", array.file, array.lines[row]) : "";
}

}  // namespace

Replay::Replay(const Plan& plan, Expansion expansion)
    : plan_(plan),
      notes_(std::move(expansion.notes)),
      tables_(plan, expansion.tables, device_),
      kernel_(device_.compile(std::move(expansion.module))) {}

Replayed Replay::run(const std::vector<Word>& words, const std::function<void(const Happening&)>& weighed) {
  Listener listener{notes_, weighed, {}};
  std::vector<Word> all{std::bit_cast<Word>(&Listener::hear), word(&listener)};
  all.insert(all.end(), words.begin(), words.end());
  queue_.launch(kernel_, 1, tables_.after(std::move(all)));
  queue_.wait();
  return std::move(listener.replayed);
}

std::string Replay::name_of(const Happening& happening) const {
  const Note& note = *happening.note;
  if (note.address) return note.address->text(happening.indices, plan_.program().dataset.get());
  return std::string(plan_.program().sites[note.site].position.span.text());
}

Diagnostic Replay::describe(const Happening& fault) const {
  const ir::Program& program = plan_.program();
  const ir::Site& site = program.sites[fault.note->site];
  const std::string name = name_of(fault);
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (std::size_t i = 0; i < fault.values.size(); ++i) arguments.push_back(value_text(fault, i));
  arguments.push_back(fmt::arg("address", name));
  Diagnostic diagnostic{.message = fmt::vformat(fault.note->message, arguments), .span = site.position.span};
  if (site.operation != ir::Operation::check || site.data < 0) return diagnostic;

  const DataArray& array =
      *std::ranges::find(program.dataset->arrays, program.declarations[site.data].name, &DataArray::name);
  std::vector<std::int64_t> indices = fault.indices;
  std::string element = name;
  if (site.hazard == ir::Hazard::missing_data) {
    indices = indices_in(array, std::bit_cast<std::int64_t>(fault.values[0]));
    std::vector<std::int64_t> shown = indices;
    for (std::int64_t& index : shown) index += array.first_index;
    element = shown.empty() ? array.name : fmt::format("{}[{}]", array.name, fmt::join(shown, ","));
  }
  diagnostic.message = fmt::format("`{}` {}", element, diagnostic.message);
  diagnostic.place = place_of(array, indices);
  return diagnostic;
}

Error Replay::error(const Replayed& replayed) const {
  if (!replayed.stop)
    return Error("a particle met a fault that its replay on the CPU does not; please report this model");
  const Happening& fault = *replayed.stop;
  Diagnostic diagnostic = describe(fault);

  constexpr std::size_t most_shown = 6;
  const analysis::Event& event = *plan_.event_of(fault.note->site);
  std::vector<int> inputs = event.arguments;
  if (event.value != analysis::none) inputs.push_back(event.value);
  std::vector<std::string> causes;
  for (const int cause : plan_.provenance().events(inputs)) {
    const auto drawn = replayed.draws.find(plan_.flow().events[cause].id);
    if (drawn == replayed.draws.end() || causes.size() == most_shown) continue;
    causes.push_back(fmt::format("{} = {}", name_of(drawn->second), value_text(drawn->second, 0)));
  }
  std::vector<std::string> parts;
  if (const std::string name = name_of(fault);
      fault.note->address && diagnostic.message.find('`' + name + '`') == std::string::npos) {
    parts.push_back("at " + name);
  }
  if (!causes.empty()) parts.push_back(fmt::format("with {}", fmt::join(causes, ", ")));
  if (!parts.empty()) diagnostic.notes.push_back(fmt::format("{}", fmt::join(parts, ", ")));
  return Error(std::move(diagnostic));
}

void Replay::grow_or_throw(Plan& plan, const Replayed& replayed) const {
  if (!replayed.stop || replayed.stop->note->kind != Note::Kind::outgrown) throw error(replayed);
  plan.grow(plan.family_of(replayed.stop->note->site), replayed.stop->indices);
}

Error Replay::extinction(const WeightSurvey& survey) const {
  const std::optional<Happening>& killer = survey.last_killer();
  if (!killer) return Error("every particle has weight zero");
  return {plan_.program().sites[killer->note->site].position.span,
          fmt::format("every particle has weight zero: the last ones died at `{}`", name_of(*killer))};
}

std::optional<Diagnostic> Replay::worst_observation(const WeightSurvey& survey) const {
  const std::optional<Happening> worst = survey.most_uneven();
  if (!worst) return std::nullopt;
  return Diagnostic{.severity = Severity::warning,
                    .message = fmt::format("the weights differ most at `{}`", name_of(*worst)),
                    .span = plan_.program().sites[worst->note->site].position.span};
}

WeightSurvey::WeightSurvey(std::int64_t count,
                           const std::function<void(std::int64_t, const std::function<void(const Happening&)>&)>& run) {
  constexpr std::int64_t most_particles = 4096;
  constexpr std::int64_t most_weights = 1'000'000;
  std::int64_t heard = 0;
  std::int64_t longest = -1;
  for (std::int64_t particle = 0; particle < std::min(count, most_particles) && (heard < most_weights || particle < 2);
       ++particle) {
    const std::int64_t start = heard;
    run(particle, [&](const Happening& happening) {
      const double value = happening.values[0];
      if (value == -ir::infinity && heard - start > longest) {
        longest = heard - start;
        last_killer_ = happening;
      }
      if (++heard - start > most_weights / 4) return;
      Tally& tally = tallies_.try_emplace({happening.note->site, happening.indices}, Tally{happening}).first->second;
      if (!std::isfinite(value)) {
        ++tally.killed;
        return;
      }
      const double step = value - tally.mean;
      tally.mean += step / ++tally.count;
      tally.squares += step * (value - tally.mean);
    });
  }
}

std::optional<Happening> WeightSurvey::most_uneven() const {
  // Both terms are the log of the factor by which the site cuts the effective sample size, were its weights log-normal.
  const auto loss = [](const auto& entry) {
    const Tally& tally = entry.second;
    return tally.squares / std::max(tally.count, 1.0) + std::log1p(tally.killed / std::max(tally.count, 0.5));
  };
  const auto worst = std::ranges::max_element(tallies_, {}, loss);
  return worst == tallies_.end() ? std::nullopt : std::optional(worst->second.where);
}

}  // namespace mote::kernels
