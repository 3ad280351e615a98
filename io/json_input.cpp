#include "io/json_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <istream>
#include <nlohmann/json.hpp>
#include <streambuf>
#include <utility>

#include "io/text.hpp"

namespace mote::io {
namespace {

// Stan, Python and R write NaN, Infinity and NA bare, which JSON has no room for.
std::string with_bare_words_quoted(std::string_view text) {
  static constexpr std::array<std::string_view, 4> words{"infinity", "inf", "nan", "na"};
  std::string result;
  result.reserve(text.size());
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t sign = text[i] == '-' || text[i] == '+' ? 1 : 0;
    const std::string_view rest = text.substr(i + sign);
    if (!in_string && !rest.empty() && rest[0] > '9') {
      const auto* word =
          std::ranges::find_if(words, [&](auto word) { return spells(rest.substr(0, word.size()), word); });
      if (word != words.end()) {
        result += fmt::format("\"{}\"", text.substr(i, sign + word->size()));
        i += sign + word->size() - 1;
        continue;
      }
    }
    result += text[i];
    if (text[i] == '"') in_string = !in_string;
    if (text[i] == '\\' && i + 1 < text.size()) result += text[++i];
  }
  return result;
}

// The parser's input, which knows the line of the token that was read last.
class LineCounter : public std::streambuf {
 public:
  explicit LineCounter(std::string text) : text_(std::move(text)), counted_(text_.data()) {
    setg(text_.data(), text_.data(), text_.data() + text_.size());
  }

  std::uint32_t line() {
    // A number ends only when the byte after it has been read, and that may be a line break.
    for (; counted_ + 1 < gptr(); ++counted_) {
      if (*counted_ == '\n' || (*counted_ == '\r' && counted_[1] != '\n')) ++line_;
    }
    return line_;
  }

 private:
  std::string text_;
  const char* counted_;
  std::uint32_t line_ = 1;
};

class MemberReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  MemberReader(const std::string& file, LineCounter& input, const std::set<Request>& requests)
      : input_(input), requests_(requests), contents_{.name = file} {}

  FileContents contents() && { return std::move(contents_); }

  bool null() override { return value("NA"); }
  bool boolean(bool truth) override { return value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) override {
    if (depth_ == 1 && columns_.empty()) contents_.unused.back().integer = number;
    return value(fmt::format_int(number).c_str());
  }
  bool number_unsigned(std::uint64_t number) override {
    if (std::in_range<std::int64_t>(number)) return number_integer(static_cast<std::int64_t>(number));
    return value(fmt::format_int(number).c_str());
  }
  bool number_float(double /*number*/, const std::string& text) override {
    // The parser respells the decimal point for the program's locale.
    return value(text, {.decimal_mark = text.find(',') == std::string::npos ? '.' : ','});
  }
  bool string(std::string& text) override { return value(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(std::size_t /*size*/) override {
    if (!columns_.empty()) throw fault(fmt::format("`{}` must hold values or arrays, but holds an object", name()));
    ++depth_;
    return true;
  }

  bool key(std::string& key) override {
    if (depth_ > 1) return true;
    const auto [earlier, is_new] = key_lines_.emplace(key, input_.line());
    if (!is_new) throw fault(fmt::format("{} is given twice, here and on line {}", cited(key), earlier->second));
    for (auto request = requests_.lower_bound({key, Kind{}}); request != requests_.end() && request->name == key;
         ++request) {
      Column& column = contents_.columns.try_emplace(*request, *request, Origin::json).first->second;
      column.array.file = contents_.name;
      column.line = input_.line();
      columns_.push_back(&column);
    }
    if (columns_.empty()) contents_.unused.push_back({printable(key), input_.line()});
    return true;
  }

  bool end_object() override {
    --depth_;
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    begin_item();
    if (!columns_.empty() && !nesting_.open()) throw fault(fmt::format("`{}` {}", name(), Nesting::refusal));
    ++depth_;
    return true;
  }

  bool end_array() override {
    if (!columns_.empty()) nesting_.close();
    --depth_;
    return end_item();
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    constexpr std::size_t longest = 200;
    // What comes before is the library's name for the error, and its own count of lines.
    std::string_view cause = error.what();
    for (const std::string_view lead : {"] ", " - "}) {
      if (const std::size_t at = cause.find(lead); at != std::string_view::npos) cause.remove_prefix(at + lead.size());
    }
    throw fault("this is not valid JSON: " + printable(cause.substr(0, longest)));
  }

 private:
  Error fault(std::string message) { return Error(in_file(contents_.name, input_.line(), std::move(message))); }

  [[nodiscard]] const std::string& name() const { return columns_[0]->array.name; }

  void begin_item() {
    if (depth_ == 0) throw fault(R"(the file must hold one JSON object, such as {"y": [1, 2]})");
    if (depth_ != 2) return;
    for (Column* column : columns_) column->array.lines.push_back(input_.line());
  }

  bool end_item() {
    if (depth_ > 1) return true;
    for (Column* column : columns_) column->lengths = nesting_.lengths();
    columns_.clear();
    nesting_ = {};
    return true;
  }

  bool value(std::string_view text, Notation notation = {}) {
    begin_item();
    if (!columns_.empty() && !nesting_.value()) throw fault(fmt::format("`{}` {}", name(), Nesting::refusal));
    for (Column* column : columns_) {
      if (!column->add(text, notation)) {
        throw fault(fmt::format("{} {}", address(name(), nesting_.position(), column->array.first_index),
                                column->refusal(text, notation)));
      }
      column->value_lines.push_back(input_.line());
    }
    return end_item();
  }

  LineCounter& input_;
  const std::set<Request>& requests_;
  FileContents contents_;
  std::map<std::string, std::uint32_t> key_lines_;
  // Those that the current member fills.
  std::vector<Column*> columns_;
  Nesting nesting_;
  std::size_t depth_ = 0;
};

}  // namespace

FileContents read_json(const std::string& file, std::string_view text, const std::set<Request>& requests) {
  LineCounter input(with_bare_words_quoted(text));
  std::istream stream(&input);
  MemberReader reader(file, input, requests);
  nlohmann::json::sax_parse(stream, &reader);
  return std::move(reader).contents();
}

}  // namespace mote::io
