// Jobs for the tests of checkpoints, and a folder to save them in. MOTE_TEST_DEVICE=cuda runs them on the GPU.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <mote/job.hpp>
#include <mote/output.hpp>

#include "../series/runs.hpp"

namespace mote::testing {

inline constexpr auto mean_model = "data y: real[T]\nmu ~ Normal(0, 1)\ns ~ HalfNormal(1)\ny ~ Normal(mu, s)\n";
inline constexpr auto walk_model = R"(data y: real[T]
x = 0.0
for t in range(T) do
  x ~ Normal(0.9 * x, 0.5)
  y[t] ~ Normal(x, 0.7)
  record x
return last = x
)";
inline constexpr auto driven_model = R"(data y: real[T]
s ~ Uniform(0.1, 2)
x = 0.0
for t in range(T) do
  x ~ Normal(0.9 * x, s)
  y[t] ~ Normal(x, 0.3)
return s, last = x
)";

// A longer one starts with a shorter one.
inline std::vector<double> wave(int rows) {
  std::vector<double> values(rows);
  for (int t = 0; t < rows; ++t) values[t] = (t * 37 % 11 + t * t % 7) / 8.0 - 1;
  return values;
}

struct Job {
  std::string model;
  Data data;
  RunOptions options;
  Outputs outputs;
  std::string name = "model.mote";

  [[nodiscard]] Result run() const { return mote::run(Model::from_string(model, name), data, options, outputs); }
};

// Every bit of a result but its times.
inline std::string essence(Result result) {
  result.seconds = {};
  std::string text = to_json(result);
  for (const Weighing& weighing : result.weighings) text += fmt::format("{} {}\n", weighing.step, weighing.ess);
  for (const Summary& summary : result.variables) {
    const std::string_view draws(reinterpret_cast<const char*>(summary.draws.data()),
                                 summary.draws.size() * sizeof(double));
    text += fmt::format("{}\n", std::hash<std::string_view>()(draws));
  }
  return text;
}

class Checkpoints : public ::testing::Test {
 protected:
  Checkpoints() { std::filesystem::create_directory(folder); }
  ~Checkpoints() override { std::filesystem::remove_all(folder); }

  // As a batch job has it, with its progress in `stages` and its log in `notes`.
  Job requeued(Job job) {
    job.options.checkpoint = job.options.resume = path;
    job.options.stop = &stop;
    job.options.log = [this](const std::string& line) { notes += line + '\n'; };
    job.options.progress = [this](const Progress& progress) {
      stages.push_back(progress.stage);
      if (--reports_left == 0) stop = true;
    };
    return job;
  }

  // Nothing if the job has not ended by the time that it has reported so often.
  std::optional<Result> run_for(const Job& job, std::int64_t reports = 0) {
    stop = false;
    reports_left = reports;
    stages.clear();
    try {
      return job.run();
    } catch (const Error&) {
      if (!stop) throw;
      return std::nullopt;
    }
  }

  [[nodiscard]] std::string contents() const {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  void overwrite(const std::string& bytes) const { std::ofstream(path, std::ios::binary) << bytes; }

  std::filesystem::path folder = std::filesystem::temp_directory_path() / fmt::format("mote-checkpoint-{}", getpid());
  std::string path = folder / "job.ckpt";
  std::atomic<bool> stop = false;
  std::int64_t reports_left = 0;
  std::vector<std::string> stages;
  std::string notes;
};

}  // namespace mote::testing
