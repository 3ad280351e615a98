#include <memory>

#include "cli/inputs.hpp"
#include "cli/options.hpp"

namespace mote::cli {
namespace {

struct EmitSettings {
  Inputs inputs;
  RunOptions options;
  Stage stage = Stage::ir;
};

Outcome perform(EmitSettings settings) {
  settings.options.given = settings.inputs.given;
  const Model model = settings.inputs.model();
  return {emit(model, settings.inputs.data(), settings.stage, settings.options)};
}

}  // namespace

Command emit_command() {
  const auto settings = std::make_shared<EmitSettings>();
  return {
      .name = "emit",
      .summary = "Print what the compiler makes of a model",
      .examples = {"mote emit examples/eight_schools.mote --stage ir",
                   "mote emit examples/eight_schools.mote --data examples/eight_schools.json --stage ptx"},
      .options = settings->inputs.options_and({
          choice_option("--stage", settings->stage,
                        {{"cfg", Stage::cfg}, {"ir", Stage::ir}, {"ptx", Stage::ptx}, {"asm", Stage::assembly}},
                        "What to print"),
          precision_option(settings->options.precision),
      }),
      .run = [settings] { return perform(*settings); },
  };
}

}  // namespace mote::cli
