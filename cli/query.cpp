#include <fmt/format.h>

#include <memory>
#include <mote/query.hpp>
#include <stdexcept>

#include "cli/inputs.hpp"
#include "cli/options.hpp"

namespace mote::cli {
namespace {

struct QuerySettings {
  Inputs inputs;
  Query query;
  bool json = false;
};

// In the order of Endpoint.
std::vector<std::string> endpoint_names() {
  return {"model",      "guide",       "random-variables", "call-graph", "data-dependencies", "control-dependencies",
          "provenance", "value-range", "path-condition"};
}

void add_mask(Query& query, const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const std::size_t colon = text.find(':', equals);
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size() ||
      (colon == std::string::npos) != (query.endpoint == Endpoint::path_condition)) {
    throw std::invalid_argument(fmt::format(
        "takes address=low:high for value-range, or address=symbol for path-condition, but has `{}`", text));
  }
  const std::string address = text.substr(0, equals);
  if (colon == std::string::npos) {
    query.symbols[address] = text.substr(equals + 1);
  } else {
    query.ranges[address] = {parse_number(text.substr(equals + 1, colon - equals - 1)),
                             parse_number(text.substr(colon + 1))};
  }
}

Outcome perform(QuerySettings settings) {
  settings.query.given = settings.inputs.given;
  const Model model = settings.inputs.model();
  const QueryResult result = query(model, settings.inputs.data(), settings.query);
  return {settings.json ? to_json(result) : to_text(result)};
}

}  // namespace

Command query_command() {
  const auto settings = std::make_shared<QuerySettings>();
  Query& query = settings->query;
  return {
      .name = "query",
      .summary = "Answer one question about the model's structure",
      .examples = {"mote query model.mote provenance --at y --expr 'a + b'",
                   "mote query model.mote value-range --at 7 --expr '2 * m + 1' --mask mu=-1:0 --json"},
      .options = settings->inputs.options_and({
          {"ENDPOINT", "NAME", alternatives(endpoint_names()),
           [&query](const std::string& text) {
             query.endpoint = static_cast<Endpoint>(parse_choice(text, endpoint_names()));
           }},
          text_option("--at", "PLACE", query.at, "A statement, by its line or by an address"),
          text_option("--expr", "TEXT", query.expression, "An expression, evaluated just before that statement"),
          {"--mask", "ADDRESS=LOW:HIGH",
           "Narrow a draw; for path-condition, name it with ADDRESS=SYMBOL; may be repeated",
           [&query](const std::string& text) { add_mask(query, text); }},
          json_option(settings->json),
      }),
      .run = [settings] { return perform(*settings); },
  };
}

}  // namespace mote::cli
