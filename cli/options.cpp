#include "cli/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

namespace mote::cli {
namespace {

template <typename Number>
std::optional<Number> read_whole(std::string text) {
  std::erase(text, '_');
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  Number number{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  return fault == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::uint64_t parse_count(const std::string& text, std::uint64_t least, std::uint64_t most) {
  std::optional<std::uint64_t> count = read_whole<std::uint64_t>(text);
  const double real = read_whole<double>(text).value_or(-1);
  if (!count && real >= 0 && real < 0x1p64 && real == std::floor(real)) count = static_cast<std::uint64_t>(real);
  if (count ? *count > most : real >= 0x1p64) {
    throw std::invalid_argument(fmt::format("must be at most {}, but is `{}`", most, text));
  }
  if (!count || *count < least) {
    throw std::invalid_argument(fmt::format("must be a whole number, at least {}, but is `{}`", least, text));
  }
  return *count;
}

double parse_number(const std::string& text) {
  const std::optional<double> number = read_whole<double>(text);
  if (!number || std::isnan(*number)) throw std::invalid_argument(fmt::format("needs a number, but has `{}`", text));
  return *number;
}

std::size_t parse_choice(const std::string& text, const std::vector<std::string>& words) {
  const auto found = std::ranges::find(words, text);
  if (found == words.end()) {
    throw std::invalid_argument(fmt::format("must be {}, but is `{}`", alternatives(words), text));
  }
  return static_cast<std::size_t>(found - words.begin());
}

std::string alternatives(const std::vector<std::string>& words) {
  return fmt::format("{} or {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back());
}

Option flag_option(std::string names, bool& setting, std::string help) {
  return {std::move(names), "", std::move(help), [&setting](const std::string& /*text*/) { setting = true; }};
}

Option text_option(std::string names, std::string value, std::string& setting, std::string help) {
  return {std::move(names), std::move(value), std::move(help), [&setting](const std::string& text) {
            if (text.empty()) throw std::invalid_argument("is empty");
            setting = text;
          }};
}

Option json_option(bool& setting) { return flag_option("--json", setting, "Print one JSON object instead of a table"); }

Option precision_option(Precision& setting) {
  return choice_option("--precision", setting, {{"f64", Precision::f64}, {"f32", Precision::f32}},
                       "The width of a real");
}

Option max_iterations_option(std::int64_t& setting) {
  return count_option("--max-iterations", setting, 1,
                      fmt::format("The limit for each `while` loop (default: {})", setting));
}

}  // namespace mote::cli
