#include "laws.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <regex>
#include <stdexcept>

namespace mote::ir::testing {
namespace {

using Words = std::vector<std::string>;

Words matches(const std::string& text, const std::regex& pattern, int part = 0) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, part), {}};
}

Words tokens_of(const std::string& text) {
  static const std::regex token(R"([-+.\w]+|[\[\])])");
  return matches(text, token);
}

bool is_number(const std::string& token) { return std::isupper(token[0]) == 0 && token.find_first_of("[])") != 0; }

bool is_integer(const std::string& token) { return token.find_first_not_of("-0123456789") == std::string::npos; }

Vector emit_vector(Builder& builder, std::int64_t size, const Reader& read) {
  const Buffer buffer(builder, builder.real_type(), size);
  for (std::int64_t i = 0; i < size; ++i) buffer.set(i, to_working(read()));
  return buffer.vector();
}

// Walks the tokens of a law. It makes the arguments if it has a builder, and always notes their shape.
struct Parser {
  Words tokens;
  Builder* builder = nullptr;
  Reader read;
  std::size_t next = 0;
  std::string shape;

  Law law() {
    shape += tokens[next];
    // The size of a matrix is a constant, and so is part of the shape.
    const std::string size = tokens[next].starts_with("LKJ") ? tokens[next + 1] : "";
    shape += size;
    Law result{find_distribution(tokens[next++])};
    if (result.family == nullptr) throw std::invalid_argument("no distribution " + tokens[next - 1]);
    for (const Parameter& parameter : result.family->parameters) result.arguments.push_back(argument(parameter.kind));
    if (builder != nullptr && !size.empty()) result.arguments[0] = builder->integer(std::stoi(size));
    ++next;
    return result;
  }

  Argument argument(Parameter::Kind kind) {
    if (is_number(tokens[next])) {
      const bool whole =
          kind == Parameter::Kind::integer || (kind == Parameter::Kind::number && is_integer(tokens[next]));
      ++next;
      shape += whole ? "i" : "r";
      if (builder == nullptr) return Real();
      return whole ? Argument(to_int(read())) : Argument(to_working(read()));
    }
    if (tokens[next] != "[") return std::vector{law()};
    if (is_number(tokens[++next])) return vector(kind);
    std::vector<Law> laws;
    while (tokens[next] != "]") laws.push_back(law());
    ++next;
    return laws;
  }

  Vector vector(Parameter::Kind kind) {
    std::int64_t size = 0;
    while (tokens[next++] != "]") ++size;
    shape += std::to_string(size);
    if (builder == nullptr) return {};
    Vector result = emit_vector(*builder, size, read);
    if (kind == Parameter::Kind::covariance || kind == Parameter::Kind::factor)
      result.size = builder->integer(std::lround(std::sqrt(size)));
    return result;
  }
};

std::vector<double> numbers_of(const std::string& text) {
  std::vector<double> numbers;
  for (const std::string& token : tokens_of(text)) {
    if (is_number(token)) numbers.push_back(std::strtod(token.c_str(), nullptr));
  }
  return numbers;
}

}  // namespace

Text::Text(const std::string& written) : written(written), numbers(numbers_of(written)) {
  Parser parser{tokens_of(written)};
  parser.law();
  shape = parser.shape;
}

Law emit_law(Builder& builder, const Text& text, const Reader& read) {
  return Parser{tokens_of(text.written), &builder, read}.law();
}

Outcome emit_outcome(Builder& builder, const Law& law, const Reader& read) {
  if (domain_of(law) >= Domain::real_vector) return emit_vector(builder, *dimension_of(law).constant(), read);
  // A count stays a double, so that it can also be a fraction.
  return domain_of(law) == Domain::integer ? read() : to_working(read());
}

std::vector<Group> reference_groups() {
  std::ifstream file(MOTE_SOURCE_DIR "/tests/numerics/references.txt");
  const std::regex separator("; ");
  std::vector<Group> groups;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    const Words fields = matches(line, separator, -1);
    const Text text(fields[0]);
    const auto number = [&](int i) { return numbers_of(fields[i]).front(); };
    for (const Precision precision : {Precision::f64, Precision::f32}) {
      if (precision == Precision::f32 && !fields[1].starts_with("f32")) continue;
      auto group = std::ranges::find_if(groups, [&](const Group& other) {
        return other.precision == precision && other.cases[0].text.shape == text.shape;
      });
      if (group == groups.end()) group = groups.insert(group, {precision, {{text}}});
      if (group->cases.back().text.written != text.written) group->cases.push_back({text});
      group->cases.back().references.push_back({numbers_of(fields[2]), number(3), number(4), number(5)});
    }
  }
  return groups;
}

}  // namespace mote::ir::testing
