#include "api/job.hpp"

#include <fmt/format.h>

#include <cmath>
#include <mote/output.hpp>

#include "api/compile.hpp"
#include "api/describe.hpp"
#include "io/report/page.hpp"
#include "io/text.hpp"

namespace mote::api {
namespace {

namespace fs = std::filesystem;

void try_path(const std::optional<fs::path>& path, std::string_view what, std::string_view extension) {
  if (!path) return;
  if (!io::spells(path->extension().string(), extension))
    throw Error(fmt::format("cannot write `{}`: {} must end in {}", path->string(), what, extension));
  const io::AtomicFile trial(*path);
}

void require_apart(const Model& model, const Data& data, const RunOptions& options, const Outputs& outputs) {
  using io::resolved;
  std::map<fs::path, std::string_view> uses{{resolved(model.parsed().file.source->name()), "holds the model"}};
  for (const std::string& path : {options.checkpoint, options.resume}) {
    if (!path.empty()) uses.emplace(resolved(path), "is also the checkpoint");
  }
  for (const auto& path : {outputs.draws, outputs.weighted, outputs.report}) {
    if (!path) continue;
    for (const Data::File& file : data.files()) uses.emplace(resolved(file.name), "holds the data");
    if (const auto [use, added] = uses.emplace(resolved(*path), "is also to hold the draws"); !added)
      throw Error(fmt::format("cannot write `{}`: it {}", path->string(), use->second));
    if (!options.resume.empty()) io::AtomicFile(*path).remove_older_drafts();
  }
}

}  // namespace

Job::Job(const Model& model, const Data& data, const RunOptions& options, const Outputs& outputs)
    : model_(model), data_(data), options_(options), outputs_(outputs) {
  if (outputs.draws) check_draws_path(*outputs.draws);
  try_path(outputs.weighted, "a file of weighted particles", ".csv");
  try_path(outputs.report, "a report", ".html");
  require_apart(model, data, options, outputs);
}

inference::Census Job::census() {
  if (!outputs_.weighted) return {};
  const auto begin = [this](std::vector<std::string> columns) {
    columns.emplace_back("log_weight__");
    weighted_.emplace(weighted_file_.emplace(*outputs_.weighted), columns, options_.seed.value_or(0),
                      hash_of(*model_.parsed().file.source));
  };
  const auto add = [this](std::span<const double> log_weights, std::span<const double> values) {
    for (std::size_t i = 0; i < log_weights.size(); ++i) {
      // A particle without weight may have stopped before it had its values.
      for (std::size_t at = i; at < values.size(); at += log_weights.size())
        weighted_->cell(std::isfinite(log_weights[i]) ? values[at] : NAN);
      weighted_->cell(log_weights[i]);
      weighted_->end_row();
    }
  };
  return {begin, add};
}

void Job::finish(Result& result) {
  result.forecast = options_.forecast;
  if (weighted_file_) weighted_file_->commit();
  if (outputs_.draws) write_draws(result, *outputs_.draws);
  if (!outputs_.report) return;
  const std::string page = io::report_page(*model_.parsed().file.source, result, graph(model_, data_, options_.given),
                                           check(model_, data_, {.given = options_.given}));
  io::AtomicFile file(*outputs_.report);
  file.write(page);
  file.commit();
}

}  // namespace mote::api
