// The files of one run, from before it samples until they are in place.
#pragma once

#include <mote/job.hpp>

#include "inference/census.hpp"
#include "io/csv_output.hpp"

namespace mote::api {

class Job {
 public:
  // Throws if a path cannot be written. `options.seed` is set, and the arguments outlive the job.
  Job(const Model& model, const Data& data, const RunOptions& options, const Outputs& outputs);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() = default;

  [[nodiscard]] inference::Census census();
  void finish(Result& result);

 private:
  const Model& model_;
  const Data& data_;
  const RunOptions& options_;
  const Outputs& outputs_;
  std::optional<io::AtomicFile> weighted_file_;
  std::optional<io::CsvWriter> weighted_;
};

}  // namespace mote::api
