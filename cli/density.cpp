#include <memory>
#include <mote/output.hpp>

#include "cli/inputs.hpp"
#include "cli/options.hpp"

namespace mote::cli {
namespace {

struct DensitySettings {
  Inputs inputs;
  DensityOptions options;
  std::string trace_file;
  bool json = false;
};

Outcome perform(const DensitySettings& settings) {
  const Model model = settings.inputs.model();
  Trace trace = settings.inputs.given;
  if (!settings.trace_file.empty()) trace.merge(read_trace(settings.trace_file, model.first_index()));
  const Density result = density(model, settings.inputs.data(), trace, settings.options);
  return {settings.json ? to_json(result) : to_table(result)};
}

}  // namespace

Command density_command() {
  const auto settings = std::make_shared<DensitySettings>();
  return {
      .name = "density",
      .summary = "Print the log density of one trace",
      .examples = {"mote density model.mote --given mu=0.3 --given 'z[0]=-1'",
                   "mote density model.mote --trace trace.json --guide --json"},
      .options = settings->inputs.options_and({
          text_option("--trace", "FILE", settings->trace_file,
                      "A JSON object of values by address; --given overrides it"),
          flag_option("--guide", settings->options.guide, "Score the guide instead of the model"),
          flag_option("--gradient", settings->options.gradient, "Add the derivative in each continuous draw"),
          max_iterations_option(settings->options.max_iterations),
          json_option(settings->json),
      }),
      .run = [settings] { return perform(*settings); },
  };
}

}  // namespace mote::cli
