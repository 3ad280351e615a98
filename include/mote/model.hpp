// A parsed model, and what can be done with one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mote/data.hpp>
#include <mote/options.hpp>
#include <mote/result.hpp>
#include <optional>
#include <string>

namespace mote {

// Immutable, cheap to copy, and safe to use from several threads.
class Model {
 public:
  static Model from_file(const std::filesystem::path& path);
  // `name` stands for the file in messages. The text is Stan if the name ends in ".stan".
  static Model from_string(std::string text, std::string name = "model.mote");

  // The index of an array's first element in addresses and results: 0, or 1 for Stan.
  [[nodiscard]] std::int64_t first_index() const;

  struct Parsed;
  [[nodiscard]] const Parsed& parsed() const { return *parsed_; }

 private:
  explicit Model(std::shared_ptr<const Parsed> parsed) : parsed_(std::move(parsed)) {}
  std::shared_ptr<const Parsed> parsed_;
};

// The posterior and the evidence.
Result run(const Model& model, const Data& data = {}, const RunOptions& options = {});

struct DensityOptions {
  // Scores the guide instead of the model.
  bool guide = false;
  bool gradient = false;
  std::int64_t max_iterations = RunOptions{}.max_iterations;
};

struct Density {
  double log_density = 0;
  // If asked for: the derivative with respect to each continuous draw of the trace; NaN if the density is zero.
  std::optional<Trace> gradient;
};

// The log density of one trace. An address that the program reaches and the trace lacks is an error.
Density density(const Model& model, const Data& data, const Trace& trace, const DensityOptions& options = {});

enum class Stage : std::uint8_t { cfg, ir, ptx, assembly };

// What the compiler makes of the model. The first two stages need no data.
std::string emit(const Model& model, const Data& data, Stage stage, const RunOptions& options = {});

}  // namespace mote
