#include <fmt/format.h>

#include <algorithm>
#include <mote/error.hpp>

namespace mote {
namespace {

bool starts_code_point(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

std::size_t code_points(std::string_view text) { return std::ranges::count_if(text, starts_code_point); }

// The span's first line with a caret under it. A long line is cut down to the span's surroundings.
std::string excerpt(const Span& span) {
  constexpr std::size_t context = 100;
  const std::string_view line = span.source->line_text(span.line());
  const auto start = static_cast<std::size_t>(line.data() - span.source->text().data());
  const std::size_t at = std::min(span.begin - start, line.size());
  std::size_t first = at > context ? at - context : 0;
  std::size_t last = std::min(line.size(), at + context);
  while (first > 0 && !starts_code_point(line[first])) --first;
  while (last < line.size() && !starts_code_point(line[last])) ++last;

  std::string shown(line.substr(first, last - first));
  std::ranges::replace_if(shown, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
  const std::size_t indent = code_points(line.substr(first, at - first));
  const std::size_t width = code_points(line.substr(at, std::min<std::size_t>(span.end - span.begin, last - at)));
  return fmt::format("\n{:5} | {}\n      | {}^{}", span.line(), shown, std::string(indent, ' '),
                     std::string(std::max<std::size_t>(width, 1) - 1, '~'));
}

}  // namespace

Source::Source(std::string name, std::string text) : name_(std::move(name)), text_(std::move(text)), line_starts_{0} {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  if (text_.starts_with(byte_order_mark)) text_.erase(0, byte_order_mark.size());
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n')) line_starts_.push_back(i + 1);
  }
}

int Source::line_at(std::size_t offset) const {
  return static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

int Source::column_at(std::size_t offset) const {
  const std::size_t start = line_starts_[line_at(offset) - 1];
  return static_cast<int>(code_points(std::string_view(text_).substr(start, offset - start))) + 1;
}

std::string_view Source::line_text(int line) const {
  const std::string_view rest = std::string_view(text_).substr(line_starts_.at(line - 1));
  return rest.substr(0, rest.find_first_of("\r\n"));
}

std::string_view Span::text() const {
  return source ? std::string_view(source->text()).substr(begin, end - begin) : std::string_view();
}

std::string Span::place() const { return source ? fmt::format("{}:{}:{}", source->name(), line(), column()) : ""; }

std::string Diagnostic::render() const {
  const std::string where = place.empty() ? span.place() : place;
  std::string text = fmt::format("{}{}{}: {}", where, where.empty() ? "" : ": ",
                                 severity == Severity::error ? "error" : "warning", message);
  if (span.source) {
    if (!place.empty()) text += fmt::format("\n  in {}", span.place());
    text += excerpt(span);
  }
  for (const std::string& note : notes) text += "\n  " + note;
  return text;
}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.render()), diagnostic_(std::make_shared<Diagnostic>(std::move(diagnostic))) {}

Error::Error(std::string message) : Error(Diagnostic{.message = std::move(message)}) {}

Error::Error(Span span, std::string message)
    : Error(Diagnostic{.message = std::move(message), .span = std::move(span)}) {}

}  // namespace mote
