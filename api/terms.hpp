// The terms of a run: all that its result depends on, as a checkpoint records them, and how two sets of them differ.
#pragma once

#include <mote/job.hpp>

#include "inference/journal/archive.hpp"

namespace mote::api {

struct Terms {
  std::uint64_t seed = 0;
  // `automatic` until it has been chosen.
  DeviceKind device = DeviceKind::automatic;
  std::string model;
  // By the name that the command gives them. One that is absent has the empty text.
  std::vector<std::pair<std::string, std::string>> options;
  // For each name, a checksum of each row. A scalar has one row, unless it is only the length of other data.
  std::vector<std::pair<std::string, std::vector<std::uint32_t>>> data;
  // For each count of categories, its labels.
  std::vector<std::pair<std::string, std::vector<std::string>>> labels;
};

void transfer(inference::Archive& archive, Terms& terms);

// `options.seed` is set, and the dataset has no forecast in it.
Terms terms_of(const Model& model, const Dataset& dataset, const RunOptions& options, const Outputs& outputs,
               int ranks);

// Gives the options the saved method and count, where they leave those to mote.
void fill_open_choices(RunOptions& options, const Terms& saved);

// Throws an Error whose message is the first difference, unless rows at the end of some data are the only one.
// Returns the names of that data.
std::vector<std::string> require_same(const Terms& saved, const Terms& now, const Model& model, const Dataset& dataset);

// With one checksum for all the rows of each name, so that they are small enough to send.
Terms abridged(Terms terms);
// Throws an Error whose message is the first difference.
void require_same_as_first_rank(const Terms& first, const Terms& own, int rank);

}  // namespace mote::api
