// Tables of numbers as CSV, written row by row.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/files.hpp"

namespace mote::io {

// Each row ends with the run's seed, the model's hash and mote's version. They are columns, not comments, so that
// every CSV reader takes the file as it is.
class CsvWriter {
 public:
  CsvWriter(AtomicFile& file, const std::vector<std::string>& columns, std::uint64_t seed,
            const std::string& model_hash);

  // NaN gives an empty cell.
  void cell(double value);
  void end_row();

 private:
  AtomicFile* file_;
  std::string identity_;
  std::string row_;
};

}  // namespace mote::io
