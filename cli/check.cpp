#include <memory>
#include <mote/check.hpp>

#include "cli/inputs.hpp"
#include "cli/options.hpp"

namespace mote::cli {
namespace {

using Writer = std::string (*)(const CheckReport&);

struct CheckSettings {
  Inputs inputs;
  CheckOptions options;
  Writer write = to_text;
  bool json = false;
};

Outcome perform(CheckSettings settings) {
  settings.options.given = settings.inputs.given;
  const Model model = settings.inputs.model();
  const CheckReport report = check(model, settings.inputs.data(), settings.options);
  const Writer text = to_text;
  Outcome outcome{.status = report.findings.empty() ? Status::done : Status::findings};
  outcome.text = settings.json && settings.write == text ? to_json(report) : settings.write(report);
  // Output for a program leaves people the messages on standard error.
  for (const Finding& finding : settings.json || settings.write != text ? report.findings : std::vector<Finding>()) {
    outcome.warnings.push_back(finding.diagnostic().render());
  }
  return outcome;
}

}  // namespace

Command check_command() {
  const auto settings = std::make_shared<CheckSettings>();
  return {
      .name = "check",
      .summary = "Prove that the model cannot go wrong, or show a trace in which it does",
      .examples = {"mote check examples/eight_schools.mote",
                   "mote check model.mote --data data.csv --hmc --format sarif"},
      .options = settings->inputs.options_and({
          flag_option("--reverse", settings->options.reverse,
                      "Ask that the model cover the guide, as variational inference needs"),
          flag_option("--hmc", settings->options.hmc, "Also find what breaks gradient-based samplers"),
          choice_option<Writer>("--format", settings->write,
                                {{"text", to_text}, {"json", to_json}, {"sarif", to_sarif}}, "The output"),
          json_option(settings->json),
      }),
      .run = [settings] { return perform(*settings); },
  };
}

}  // namespace mote::cli
