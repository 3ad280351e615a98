// Places in a source text, the messages that point at them, and the exception that carries one.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mote {

// A named text, indexed by line.
class Source {
 public:
  Source(std::string name, std::string text);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  // Lines and columns count from 1, and a column counts code points.
  [[nodiscard]] int line_at(std::size_t offset) const;
  [[nodiscard]] int column_at(std::size_t offset) const;
  [[nodiscard]] std::string_view line_text(int line) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<std::size_t> line_starts_;
};

// The bytes [begin, end) of a source. A span without a source points nowhere.
struct Span {
  std::shared_ptr<const Source> source;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] int line() const { return source ? source->line_at(begin) : 0; }
  [[nodiscard]] int column() const { return source ? source->column_at(begin) : 0; }
  [[nodiscard]] std::string_view text() const;
  // FILE:LINE:COLUMN, or nothing.
  [[nodiscard]] std::string place() const;
};

enum class Severity : std::uint8_t { error, warning };

struct Diagnostic {
  Severity severity = Severity::error;
  std::string message;
  Span span;
  // Where the cause lies if not in the model, such as "flow.csv:12".
  std::string place;
  std::vector<std::string> notes;

  // The message as a compiler prints it: place, cause, source excerpt and notes.
  [[nodiscard]] std::string render() const;
};

// What every part of the library throws for a fault in the model, the data, the options or the run.
class Error : public std::runtime_error {
 public:
  explicit Error(Diagnostic diagnostic);
  explicit Error(std::string message);
  Error(Span span, std::string message);

  [[nodiscard]] const Diagnostic& diagnostic() const { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;
};

}  // namespace mote
