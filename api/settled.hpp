// The part of a checkpoint that a finished run vouches for. Rows after it are on trial: they may yet be mended, at the
// cost of the work that was done since.
#pragma once

#include "api/terms.hpp"
#include "inference/journal/journal.hpp"

namespace mote::api {

struct Settled {
  // For each name in the data. Empty after an error in a job that has never finished.
  std::vector<std::pair<std::string, std::int64_t>> rows;
  // An entry that outlasts added rows, and has at most so many steps, rests on those rows alone.
  std::int64_t steps = -1;

  void transfer(inference::Archive& archive) { archive(rows, steps); }
};

// For a run that has finished.
Settled all_of(const Terms& terms);

// If rows that were on trial have since changed or gone, takes them all out of the saved terms, and returns true.
bool withdraw_mended_rows(Terms& saved, const Settled& settled, const Terms& now);

inference::Journal::Entries resting_on(const Settled& settled, inference::Journal::Entries entries);

}  // namespace mote::api
