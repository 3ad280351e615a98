#include "api/static_methods.hpp"

#include <fmt/format.h>

#include <cmath>

#include "api/stopwatch.hpp"
#include "inference/cluster/islands.hpp"
#include "inference/counts.hpp"
#include "inference/importance.hpp"
#include "inference/temper.hpp"
#include "kernels/mover.hpp"
#include "kernels/simulation.hpp"

namespace mote::api {
namespace {

constexpr std::int64_t trial_count = 10'000;
// About as many runs of the model as tempering takes.
constexpr double most_importance_count = 2e6;
// However uneven its weights, importance sampling overstates the evidence k-fold in at most one run of k (Markov).
constexpr double implausible_excess = 1e4;
// A smaller effective size says too little about how many particles would do.
constexpr double least_promising_ess = 10;

// Whether every weight is 0 or 1. Tempering has nothing to soften then.
bool only_conditions(const Result& result) {
  constexpr double rounding = 1e-9;
  return result.ess == 0 ||
         std::abs(result.log_evidence - std::log(result.ess / static_cast<double>(result.particles))) < rounding;
}

class StaticRun {
 public:
  StaticRun(std::shared_ptr<const ir::Program> program, kernels::Device& device, const inference::Census& census,
            const inference::Ranks& ranks, const inference::Journal& journal)
      : program_(std::move(program)), device_(device), census_(census), ranks_(ranks), journal_(journal) {}

  Result run(const RunOptions& options) {
    Result result = choose(options);
    if (census_ && result.method == Method::importance) take_census(*simulation_, device_, result, options, census_);
    result.seconds = {seconds_.compile, seconds_.sample + stopwatch_.lap()};
    return result;
  }

 private:
  Result choose(const RunOptions& options) {
    if (options.method == Method::importance) return importance(options, "");
    if (options.method == Method::temper) return temper(options, "");
    if (improper_draw(*program_) != nullptr) return temper(options, "a prior is improper");

    RunOptions settings = options;
    const bool counted = options.particles > 0;
    if (!counted) settings.particles = trial_count;
    constexpr auto enough = "its weights are even enough";
    Result trial = importance(settings, enough, inference::Inquiry::brief);
    if (!simulation_->is_random()) return importance(options, "nothing is random, so the answer is exact");
    const double shortfall = counted ? 0 : inference::shortfall_of(trial);
    if (trial.reliable && shortfall <= 1) return trial;
    if (only_conditions(trial)) return importance(options, "every weight is 0 or 1");
    const bool promising =
        !counted && shortfall * trial_count <= most_importance_count && trial.ess >= least_promising_ess;
    if (promising) trial = importance(options, enough, inference::Inquiry::brief);
    if (promising && trial.reliable) return trial;

    settings.particles = std::min(options.particles, inference::default_tempered_cap * ranks_.size());
    Result result =
        temper(settings, fmt::format("importance sampling is not enough, with an effective size of {:.3g} of {}",
                                     trial.ess, trial.particles));
    if (trial.log_evidence > result.log_evidence + std::log(implausible_excess)) {
      result.reliable = false;
      inference::warn(result,
                      fmt::format("tempering has missed a mode: importance sampling found a log evidence of {:.4g}",
                                  trial.log_evidence));
    }
    return result;
  }

  template <class Compiled>
  void compile(std::optional<Compiled>& compiled) {
    seconds_.sample += stopwatch_.lap();
    if (!compiled) compiled.emplace(program_, device_);
    seconds_.compile += stopwatch_.lap();
  }

  Result importance(const RunOptions& options, std::string reason,
                    inference::Inquiry inquiry = inference::Inquiry::full) {
    ir::require_proper(*program_, "importance sampling");
    compile(simulation_);
    Result result = inference::importance(*simulation_, device_, options, inquiry, ranks_, journal_);
    result.reason = std::move(reason);
    return result;
  }

  Result temper(const RunOptions& options, const std::string& reason) {
    std::optional<kernels::Mover> mover;
    compile(mover);
    Result result = run_islands(ranks_, options, census_, [&](const RunOptions& own) {
      return inference::temper(*mover, device_, own, census_, journal_);
    });
    if (!reason.empty()) result.reason = fmt::format("{}; {}", reason, result.reason);
    return result;
  }

  std::shared_ptr<const ir::Program> program_;
  kernels::Device& device_;
  const inference::Census& census_;
  const inference::Ranks& ranks_;
  const inference::Journal& journal_;
  std::optional<kernels::Simulation> simulation_;
  Stopwatch stopwatch_;
  Result::Seconds seconds_;
};

}  // namespace

Result run_static(const std::shared_ptr<const ir::Program>& program, kernels::Device& device, const RunOptions& options,
                  const inference::Census& census, const inference::Ranks& ranks, const inference::Journal& journal) {
  return StaticRun(program, device, census, ranks, journal).run(options);
}

}  // namespace mote::api
