#include <fmt/format.h>

#include <cmath>
#include <mote/output.hpp>
#include <span>

#include "io/csv_output.hpp"
#include "io/files.hpp"
#include "io/grids.hpp"
#include "io/json_text.hpp"
#include "io/names.hpp"
#include "io/netcdf_output.hpp"
#include "io/text.hpp"

namespace mote {
namespace {

using io::AtomicFile;
using io::JsonObject;

void write_csv(const Result& result, std::size_t draws, AtomicFile& file) {
  std::vector<std::string> names;
  for (const Summary& variable : result.variables) names.push_back(variable.name);
  io::CsvWriter writer(file, names, result.seed, result.model_hash);
  for (std::size_t draw = 0; draw < draws; ++draw) {
    for (const Summary& variable : result.variables) writer.cell(variable.draws[draw]);
    writer.end_row();
  }
}

std::string nested(std::span<const double> cells, std::span<const io::Axis> axes) {
  if (axes.empty()) return std::isnan(cells[0]) ? "null" : io::json(cells[0]);
  std::vector<std::string> items(axes[0].size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::size_t width = cells.size() / items.size();
    items[i] = nested(cells.subspan(i * width, width), axes.subspan(1));
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

JsonObject lists(const std::map<std::string, std::vector<std::string>>& named_lists) {
  JsonObject object;
  for (const auto& [name, list] : named_lists) object.add(name, list);
  return object;
}

void write_json(const Result& result, std::size_t /*draws*/, AtomicFile& file) {
  JsonObject observed(4);
  for (const DataArray& array : result.observed_data) {
    const io::Grid<double> grid = io::observed_grid(result, array);
    observed.add_text(grid.name, nested(grid.cells, grid.axes));
  }
  JsonObject head(2);
  head.add("version", std::string_view(MOTE_VERSION)).add("model_hash", result.model_hash).add("seed", result.seed);
  head.add("method", io::name_of(result.method)).add("reliable", result.reliable);
  head.add("dimensions", lists(result.dimensions)).add("labels", lists(result.labels)).add("observed_data", observed);

  // The object is left open, so that the draws go out one variable at a time.
  std::string opening = json(head.add("draws", JsonObject()));
  constexpr std::string_view closing = "}}";
  opening.resize(opening.size() - closing.size());
  file.write(opening);
  for (const Summary& variable : result.variables) {
    const bool first = &variable == result.variables.data();
    file.write(fmt::format("{}\n    {}: {}", first ? "" : ",", io::json(variable.name), io::json(variable.draws)));
  }
  file.write(fmt::format("{}\n", closing));
}

using Writer = void (*)(const Result&, std::size_t, AtomicFile&);

Writer writer_for(const std::filesystem::path& path) {
  const std::string extension = path.extension().string();
  if (io::spells(extension, ".csv")) return write_csv;
  if (io::spells(extension, ".json")) return write_json;
  if (!io::spells(extension, ".nc")) {
    throw Error(fmt::format("cannot write `{}`: a file of draws must end in .csv, .json or .nc", path.string()));
  }
  io::require_netcdf();
  return io::write_netcdf;
}

}  // namespace

void write_draws(const Result& result, const std::filesystem::path& path) {
  const Writer write = writer_for(path);
  AtomicFile file(path);
  const std::size_t draws = result.variables.empty() ? 0 : result.variables[0].draws.size();
  for (const Summary& variable : result.variables) {
    if (variable.draws.size() == draws) continue;
    throw file.failure(fmt::format("`{}` has {}, but `{}` has {}", variable.name,
                                   io::counted(variable.draws.size(), "draw"), result.variables[0].name, draws));
  }
  write(result, draws, file);
  file.commit();
}

void check_draws_path(const std::filesystem::path& path) {
  writer_for(path);
  const AtomicFile trial(path);
}

}  // namespace mote
