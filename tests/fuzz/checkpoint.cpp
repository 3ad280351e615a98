// Random bytes would never pass for a checkpoint, so an input is a list of changes to one that a small job has really
// saved, and the checksum is mended. The job then goes on from it for a moment.
#include "api/checkpoint.hpp"

#include <fmt/format.h>
#include <fuzzer/FuzzedDataProvider.h>

#include "api/compile.hpp"
#include "api/series.hpp"
#include "fuzz/target.hpp"
#include "inference/importance.hpp"
#include "inference/journal/series.hpp"
#include "inference/nested/pmmh.hpp"
#include "inference/nested/smc2.hpp"
#include "inference/temper.hpp"
#include "io/checkpoint_file.hpp"
#include "kernels/mover.hpp"
#include "kernels/simulation.hpp"

namespace mote::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr auto series = R"(data y: real[T] = [0.3, 1.4, NA, 0.9, 1.1]
s ~ Uniform(0.5, 2)
x = 0.0
for t in range(T) do
  x ~ Normal(x, {})
  y[t] ~ Normal(x, 0.5)
  {}
)";
constexpr auto mean = "data y: real[N] = [3, 4]\nmu ~ Normal(0, 9)\ny ~ Normal(mu, 0.1)\n";

using Sections = std::vector<std::pair<std::string, std::string>>;

class Job {
 public:
  Job(const std::string& text, Method method, std::int64_t particles)
      : model_(Model::from_string(text)),
        dataset_(api::bind_data(model_, {})),
        options_{.method = method, .particles = particles, .seed = 1, .device = DeviceKind::cpu, .threads = 1},
        program_(api::lower(model_, api::lower_options(dataset_, options_))) {
    RunOptions saving = options_;
    saving.checkpoint = fs::temp_directory_path() / fmt::format("mote-fuzz-{}", getpid());
    saving.checkpoint_every = 0;
    const auto note = [&] {
      const io::CheckpointSections file = io::read_checkpoint(saving.checkpoint);
      Sections sections(file.sections.begin(), file.sections.end());
      if (saves.empty() || saves.back() != sections) saves.push_back(std::move(sections));
    };
    saving.progress = [&](const Progress&) { note(); };
    run(model_, {}, saving);
    note();
    fs::remove(saving.checkpoint);
  }

  void resume(const std::string& path) {
    constexpr int most_reports = 3;
    RunOptions options = options_;
    options.resume = path;
    options.progress = [reports = 0](const Progress&) mutable {
      if (++reports > most_reports) throw Error("enough");
    };
    api::Checkpoint checkpoint(options);
    checkpoint.begin(model_, *dataset_, options, {});
    const Method method = options.method;
    const inference::Journal journal =
        checkpoint.journal(DeviceKind::cpu, method == Method::filter || method == Method::smc2, false);
    if (method == Method::importance) {
      inference::importance(compiled(simulation_), device_, options, inference::Inquiry::brief, {}, journal);
    } else if (method == Method::temper) {
      inference::temper(compiled(mover_), device_, options, {}, journal);
    } else {
      kernels::Stepper& stepper = compiled(stepper_, api::variant_for(method));
      const inference::Journal witnessed = journal.with(inference::witness_of(stepper, options));
      if (method == Method::filter) inference::filter(stepper, options, {}, witnessed);
      if (method == Method::smc2) inference::smc2(stepper, options, witnessed);
      if (method == Method::pmmh) inference::pmmh(stepper, options, witnessed);
    }
  }

  std::vector<Sections> saves;

 private:
  // An input may have made the kernels grow.
  template <class Compiled, class... More>
  Compiled& compiled(std::optional<Compiled>& kept, More... more) {
    return kept && kept->growths().empty() ? *kept : kept.emplace(program_, device_, more...);
  }

  Model model_;
  std::shared_ptr<const Dataset> dataset_;
  RunOptions options_;
  std::shared_ptr<ir::Program> program_;
  kernels::Device device_{DeviceKind::cpu, 1};
  std::optional<kernels::Simulation> simulation_;
  std::optional<kernels::Mover> mover_;
  std::optional<kernels::Stepper> stepper_;
};

// Counts and bounds stand near the ends of a section, and the bulk between them.
void change(std::string& bytes, FuzzedDataProvider& choices) {
  const auto reach = std::min(bytes.size(), std::size_t{1} << choices.ConsumeIntegralInRange(4, 20));
  const auto distance = choices.ConsumeIntegralInRange<std::size_t>(0, reach);
  const std::size_t at = choices.ConsumeBool() ? distance : bytes.size() - distance;
  const std::string put = choices.ConsumeBytesAsString(choices.ConsumeIntegralInRange(0, 8));
  bytes.replace(at, put.empty() ? choices.ConsumeIntegral<std::uint16_t>() : put.size(), put);
}

std::string framed(const Sections& sections) {
  std::string bytes("MOTECKPT\1\0\0\0\0\0\0\0", 16);
  std::string directory;
  const auto word = [](std::uint64_t value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  for (const auto& [name, body] : sections) {
    bytes += body;
    directory += word(body.size()) + word(name.size()) + name;
  }
  return bytes + directory + word(bytes.size());
}

}  // namespace

void read(const std::string& input) {
  static std::array<Job, 6> jobs{{{mean, Method::importance, 200},
                                  {mean, Method::temper, 64},
                                  {fmt::format(series, "1", "record x"), Method::filter, 64},
                                  {fmt::format(series, "s", "record x"), Method::filter, 64},
                                  {fmt::format(series, "s", "skip"), Method::smc2, 24},
                                  {fmt::format(series, "s", "skip"), Method::pmmh, 128}}};
  FuzzedDataProvider choices(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  Job& job = jobs.at(choices.ConsumeIntegralInRange<std::size_t>(0, jobs.size() - 1));
  Sections sections = job.saves[choices.ConsumeIntegralInRange<std::size_t>(0, job.saves.size() - 1)];
  const bool in_frame = choices.ConsumeIntegral<std::uint8_t>() % 8 == 7;
  while (!in_frame && choices.remaining_bytes() > 0)
    change(sections[choices.ConsumeIntegralInRange<std::size_t>(0, sections.size() - 1)].second, choices);
  std::string bytes = framed(sections);
  while (choices.remaining_bytes() > 0) change(bytes, choices);
  const std::uint32_t sum = io::checksum(bytes);
  attempt([&] { job.resume(file_with(bytes.append(reinterpret_cast<const char*>(&sum), sizeof(sum)))); });
}

}  // namespace mote::fuzz
