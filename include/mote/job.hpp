// A run that leaves files behind.
#pragma once

#include <filesystem>
#include <mote/model.hpp>
#include <optional>

namespace mote {

// Each file appears whole or not at all.
struct Outputs {
  // The equally weighted draws, as write_draws has them.
  std::optional<std::filesystem::path> draws;
  // A .csv file of every particle with its log weight, from importance sampling, tempering or a filter.
  std::optional<std::filesystem::path> weighted;
  // An .html page of plots and diagnostics.
  std::optional<std::filesystem::path> report;
  // Adds a replica and the log likelihood of each observation to the result's variables.
  bool predict = false;
};

// Tries every path before it samples.
Result run(const Model& model, const Data& data, const RunOptions& options, const Outputs& outputs);

}  // namespace mote
