// The answer to a query as lines of text and as JSON.
#include <fmt/format.h>

#include <cmath>
#include <mote/query.hpp>

#include "diagnostics/wording.hpp"
#include "io/json_text.hpp"

namespace mote {
namespace {

using io::JsonObject;

std::string lines(const std::string& text) { return text + '\n'; }

std::string lines(const Call& call) { return fmt::format("{} -> {}\n", call.caller, call.callee); }

std::string lines(const Excerpt& excerpt) {
  return fmt::format("{}: {}: {}\n", excerpt.span.place(), excerpt.name, excerpt.span.text());
}

std::string lines(const std::optional<Excerpt>& excerpt) {
  return excerpt ? lines(std::string(excerpt->span.text())) : "";
}

std::string lines(const RandomVariable& variable) {
  std::vector<std::string> parameters;
  for (const auto& [name, text] : variable.parameters)
    parameters.push_back(text.empty() ? name : fmt::format("{} = {}", name, text));
  return fmt::format("{}: {} ~ {}({}){}{}\n", variable.span.place(), variable.address, variable.distribution,
                     fmt::join(parameters, ", "), variable.observed ? ", observed" : "",
                     variable.in_guide ? ", in the guide" : "");
}

std::string lines(const ValueRange& range) {
  if (std::isnan(range.low)) return range.maybe_nan ? "always nan\n" : "never reached\n";
  return fmt::format("[{}, {}]{}\n", number_text(range.low), number_text(range.high), range.maybe_nan ? " or nan" : "");
}

template <class Item>
std::string lines(const std::vector<Item>& items) {
  std::string text;
  for (const Item& item : items) text += lines(item);
  return text;
}

JsonObject placed(const Span& span) { return JsonObject().add("line", span.line()).add("column", span.column()); }

std::string encoded(const std::string& text) { return io::json(text); }

std::string encoded(const Call& call) { return io::json(std::vector{call.caller, call.callee}); }

std::string encoded(const Excerpt& excerpt) {
  return json(placed(excerpt.span).add("name", excerpt.name).add("text", excerpt.span.text()));
}

std::string encoded(const std::optional<Excerpt>& excerpt) { return excerpt ? encoded(*excerpt) : "null"; }

std::string encoded(const RandomVariable& variable) {
  JsonObject parameters;
  for (const auto& [name, text] : variable.parameters)
    parameters.add_text(name, text.empty() ? "null" : io::json(text));
  JsonObject object = placed(variable.span);
  object.add("name", variable.name).add("address", variable.address).add("observed", variable.observed);
  return json(object.add("in_guide", variable.in_guide)
                  .add("distribution", variable.distribution)
                  .add("parameters", parameters));
}

std::string encoded(const ValueRange& range) {
  return json(JsonObject().add("low", range.low).add("high", range.high).add("maybe_nan", range.maybe_nan));
}

template <class Item>
std::string encoded(const std::vector<Item>& items) {
  std::vector<std::string> parts;
  for (const Item& item : items) parts.push_back(encoded(item));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

}  // namespace

std::string to_text(const QueryResult& result) {
  return std::visit([](const auto& answer) { return lines(answer); }, result);
}

std::string to_json(const QueryResult& result) {
  return json(JsonObject().add_text("result", std::visit([](const auto& answer) { return encoded(answer); }, result))) +
         '\n';
}

}  // namespace mote
