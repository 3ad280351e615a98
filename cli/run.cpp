#include <fmt/format.h>

#include <cstdio>
#include <memory>
#include <mote/job.hpp>
#include <mote/mpi.hpp>
#include <mote/output.hpp>

#include "cli/inputs.hpp"
#include "cli/options.hpp"
#include "cli/stream.hpp"
#include "cli/terminal.hpp"

namespace mote::cli {
namespace {

struct RunSettings {
  Inputs inputs;
  RunOptions options;
  bool json = false;
  bool stream = false;
  Outputs outputs;
};

Result run_at_terminal(const Model& model, const Data& data, RunOptions options, const Outputs& outputs) {
  const Terminal terminal(options, !options.checkpoint.empty() || outputs.draws || outputs.weighted || outputs.report);
  return run(model, data, options, outputs);
}

Outcome outcome_of(const Result& result, bool json) {
  Outcome outcome{.text = json ? to_json(result) : to_table(result),
                  .status = result.reliable ? Status::done : Status::unreliable};
  for (const Diagnostic& warning : result.warnings) outcome.warnings.push_back(warning.render());
  return outcome;
}

// Every rank ends with the same status, and only the first says why.
Outcome perform_among_ranks(const RunSettings& settings) {
  const bool speaks = mpi_rank() == 0;
  try {
    std::optional<Model> model;
    Data data;
    on_all_ranks([&] {
      if (settings.stream) throw Error("--stream follows one input in one process, and cannot take --mpi");
      model = settings.inputs.model();
      data = settings.inputs.data();
    });
    const Result result = run_at_terminal(model.value(), data, settings.options, settings.outputs);
    return speaks ? outcome_of(result, settings.json)
                  : Outcome{.status = result.reliable ? Status::done : Status::unreliable};
  } catch (const Error&) {
    if (speaks) throw;
    return {.status = Terminal::failure_status()};
  }
}

Outcome perform(RunSettings settings) {
  settings.options.given = settings.inputs.given;
  if (settings.options.mpi) return perform_among_ranks(settings);
  if (const auto warning = unshared_run_warning()) std::fputs((warning->render() + '\n').c_str(), stderr);
  const Model model = settings.inputs.model();
  if (settings.stream) {
    const Outputs& outputs = settings.outputs;
    if (outputs.draws || outputs.weighted || outputs.report || outputs.predict)
      throw Error("--stream keeps no draws for --output, --weighted, --report or --predict");
    Filter filter(model, settings.inputs.data(), settings.options);
    return follow_stream(filter, !settings.options.seed);
  }
  return outcome_of(run_at_terminal(model, settings.inputs.data(), settings.options, settings.outputs), settings.json);
}

Option file_option(std::string name, std::optional<std::filesystem::path>& path, std::string help) {
  return {std::move(name), "FILE", std::move(help), [&path](const std::string& text) { path = text; }};
}

}  // namespace

Command run_command() {
  const auto settings = std::make_shared<RunSettings>();
  RunOptions& options = settings->options;
  return {
      .name = "run",
      .summary = "Sample the posterior, and print its summaries and the log evidence",
      .examples = {"mote run examples/eight_schools.mote --data examples/eight_schools.json",
                   "mote run model.mote -n 1e6 --seed 1 --set dt=0.5 --given 'z[3]=0.5' --json"},
      .options = settings->inputs.options_and({
          choice_option("--method", options.method,
                        {{"auto", Method::automatic},
                         {"importance", Method::importance},
                         {"filter", Method::filter},
                         {"temper", Method::temper},
                         {"smc2", Method::smc2},
                         {"pmmh", Method::pmmh}},
                        "The algorithm"),
          count_option("-n,--particles", options.particles, 1,
                       "Such as 1e6 (default: as many as a precise result needs)"),
          {"--seed", "N", "One seed gives one result, for any number of threads (default: random)",
           [&options](const std::string& text) { options.seed = parse_count(text, 0, UINT64_MAX); }},
          choice_option("--device", options.device,
                        {{"auto", DeviceKind::automatic}, {"cpu", DeviceKind::cpu}, {"cuda", DeviceKind::cuda}},
                        "Where to sample"),
          count_option("--threads", options.threads, 1, "CPU threads (default: all available)"),
          precision_option(options.precision),
          {"--ess-threshold", "SHARE",
           fmt::format("A filter resamples below this share of its particles (default: {})", options.ess_threshold),
           [&options](const std::string& text) { options.ess_threshold = parse_number(text); }},
          count_option("--forecast", options.forecast, 0, "Run the series this many steps past the data"),
          max_iterations_option(options.max_iterations),
          count_option("--draws", options.draws, 1,
                       fmt::format("Equally weighted draws to keep (default: {})", options.draws)),
          file_option("--output", settings->outputs.draws, "Write the draws as .csv, .json or ArviZ's .nc"),
          file_option("--weighted", settings->outputs.weighted, "Write every particle with its log weight as .csv"),
          file_option("--report", settings->outputs.report, "Write one .html page of plots and diagnostics"),
          flag_option("--predict", settings->outputs.predict,
                      "Add replicated data and pointwise log likelihoods to the draws"),
          text_option("--checkpoint", "FILE", options.checkpoint,
                      "Save the run here: now and then, on SIGTERM or Ctrl-C, and at its end"),
          text_option("--resume", "FILE", options.resume,
                      "Go on from this checkpoint, perhaps with rows added to the series"),
          {"--checkpoint-every", "SECONDS",
           "The time between saves (default: up to a minute, or longer if saving is slow)",
           [&options](const std::string& text) { options.checkpoint_every = parse_number(text); }},
          flag_option("--stream", settings->stream, "Filter rows from standard input, one line of JSON for each"),
          flag_option("--mpi", options.mpi, "Share the run among the ranks of mpirun"),
          json_option(settings->json),
      }),
      .run = [settings] { return perform(*settings); },
  };
}

}  // namespace mote::cli
