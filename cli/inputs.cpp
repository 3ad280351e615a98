#include "cli/inputs.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "cli/options.hpp"

namespace mote::cli {
namespace {

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

std::pair<std::string, std::string> split_at(const std::string& text, std::size_t equals, std::string_view form) {
  const std::string name = trimmed(text.substr(0, equals));
  if (equals == std::string::npos || name.empty()) {
    throw std::invalid_argument(fmt::format("takes {}, but has `{}`", form, text));
  }
  return {name, trimmed(text.substr(equals + 1))};
}

template <typename Value>
void add_once(std::map<std::string, Value>& values, const std::string& name, const Value& value) {
  if (const Value& kept = values.try_emplace(name, value).first->second; kept != value) {
    throw std::invalid_argument(fmt::format("gives `{}` two values, {} and {}", name, kept, value));
  }
}

// A label may hold `=`, and a name may not.
void add_override(std::map<std::string, std::string>& overrides, const std::string& text) {
  const auto [name, value] = split_at(text, text.find('='), "name=value");
  add_once(overrides, name, value);
}

// An address may hold `=`, and a number may not.
void add_given(Trace& given, const std::string& text) {
  const auto [address, value] = split_at(text, text.rfind('='), "address=value");
  if (value.starts_with('[')) {
    throw std::invalid_argument(
        fmt::format("takes one element at a time, as in `{}[0]=1`, but has `{}`", address, text));
  }
  try {
    add_once(given, address, value == "true" ? 1.0 : value == "false" ? 0.0 : parse_number(value));
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(fmt::format("{} {}", text, fault.what()));
  }
}

}  // namespace

std::vector<Option> Inputs::options_and(const std::vector<Option>& own) {
  std::vector<Option> options{text_option("MODEL", "FILE", model_file, "A .mote or .stan file"),
                              {"--data", "FILE", "A JSON or CSV file of data; may be repeated",
                               [this](const std::string& file) { data_files.push_back(file); }},
                              {"--set", "NAME=VALUE", "Override one piece of data; may be repeated",
                               [this](const std::string& text) { add_override(overrides, text); }},
                              {"--given", "ADDRESS=VALUE", "The value of the draw at an address; may be repeated",
                               [this](const std::string& text) { add_given(given, text); }}};
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

Data Inputs::data() const {
  Data data;
  for (const std::string& file : data_files) data.add_file(file);
  for (const auto& [name, text] : overrides) data.set(name, text);
  return data;
}

}  // namespace mote::cli
