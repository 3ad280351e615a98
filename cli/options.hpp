// Makers of the kinds of option that commands share. Each writes to a setting that must outlive it.
#pragma once

#include <cstdint>
#include <limits>
#include <mote/options.hpp>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"

namespace mote::cli {

// These throw as Option::take does. A count may be written `1e6` or `1_000_000`.
std::uint64_t parse_count(const std::string& text, std::uint64_t least, std::uint64_t most);
double parse_number(const std::string& text);
std::size_t parse_choice(const std::string& text, const std::vector<std::string>& words);

// "a, b or c"
std::string alternatives(const std::vector<std::string>& words);

Option flag_option(std::string names, bool& setting, std::string help);
Option text_option(std::string names, std::string value, std::string& setting, std::string help);

template <typename Integer>
Option count_option(std::string names, Integer& setting, std::uint64_t least, std::string help) {
  return {std::move(names), "N", std::move(help), [&setting, least](const std::string& text) {
            setting = static_cast<Integer>(parse_count(text, least, std::numeric_limits<Integer>::max()));
          }};
}

// The help gains the list of words, and the one that `setting` now stands for as the default.
template <typename Choice>
Option choice_option(std::string names, Choice& setting, const std::vector<std::pair<std::string, Choice>>& choices,
                     const std::string& help) {
  std::vector<std::string> words;
  std::string usual;
  for (const auto& [word, choice] : choices) {
    words.push_back(word);
    if (choice == setting) usual = word;
  }
  return {std::move(names), "NAME", help + ": " + alternatives(words) + " (default: " + usual + ")",
          [&setting, choices, words](const std::string& text) { setting = choices[parse_choice(text, words)].second; }};
}

Option json_option(bool& setting);
Option precision_option(Precision& setting);
Option max_iterations_option(std::int64_t& setting);

}  // namespace mote::cli
