#include <memory>
#include <mote/query.hpp>

#include "cli/inputs.hpp"
#include "cli/options.hpp"

namespace mote::cli {
namespace {

using Writer = std::string (*)(const Graph&);

struct GraphSettings {
  Inputs inputs;
  Writer write = to_text;
  bool json = false;
};

Outcome perform(const GraphSettings& settings) {
  const Model model = settings.inputs.model();
  const Graph result = graph(model, settings.inputs.data(), settings.inputs.given);
  return {settings.json ? to_json(result) : settings.write(result)};
}

}  // namespace

Command graph_command() {
  const auto settings = std::make_shared<GraphSettings>();
  return {
      .name = "graph",
      .summary = "Print which random variables depend on which",
      .examples = {"mote graph examples/eight_schools.mote --format dot | dot -Tsvg > model.svg"},
      .options = settings->inputs.options_and({
          choice_option<Writer>("--format", settings->write,
                                {{"text", to_text}, {"json", to_json}, {"dot", to_dot}, {"mermaid", to_mermaid}},
                                "The output"),
          json_option(settings->json),
      }),
      .run = [settings] { return perform(*settings); },
  };
}

}  // namespace mote::cli
