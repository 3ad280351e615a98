// The state that every part of the lowering shares while one function is emitted, and the sites, constructs
// and tables that it adds to the program.
#pragma once

#include <map>
#include <set>

#include "ir/lower.hpp"
#include "ir/lowering/constants.hpp"
#include "ir/lowering/term.hpp"

namespace mote::ir {

// An address with the values of its indices.
struct Name {
  Address address;
  Indices values;
};

class Context {
 public:
  Context(Program& program, const LowerOptions& options, bool in_guide);

  Program& program;
  const LowerOptions& options;
  Builder builder;
  Constants constants;
  // The statement being lowered.
  Span statement;
  // The given addresses that some site can have.
  std::set<std::string> given_used;
  // Whether an invalid argument gives weight zero here.
  bool rejects;
  // Where it voids the generated quantities instead: whether none has yet.
  std::optional<Cell> intact;

  [[nodiscard]] bool is_stan() const { return program.language == ast::Language::stan; }
  // The index by which the source names an array's first element.
  [[nodiscard]] std::int64_t origin() const { return is_stan() ? 1 : 0; }
  [[nodiscard]] bool in_guide() const { return position_.in_guide; }
  [[nodiscard]] Position position(const Span& span) const;
  int add_construct(Construct::Kind kind, const Span& span, const Span& condition);
  Bool test(int construct, Bool condition);
  // Runs `body` with sites placed inside the construct.
  void within(int construct, bool otherwise, const Builder::Body& body);

  int add_site(Site site, const Span& span);
  // Stops a live particle unless `holds`. The message has a `{}` for each detail.
  void check(Bool holds, Hazard hazard, const Span& span, std::string message, std::vector<Value> details = {},
             const Name* name = nullptr);
  // Gives weight zero unless `holds`.
  void condition(Bool holds, const Span& span);
  // The same as `check` for an element of a declaration's data, whose name goes in front of the message.
  void check_data(Bool holds, Hazard hazard, int declaration, const Span& span, std::string message,
                  std::vector<Value> details, const Name* name = nullptr);
  // Wraps every leaf in the `mote.def` of a new definition.
  Term define(const std::string& variable, const Span& span, const Term& value);
  // Notes on the instruction where it stands in the source.
  static Value locate(Value value, const Span& span);

  // The handle of a table of a declaration's data, which is emitted where it is asked for.
  Value data_table(int declaration, Table::Kind kind, Int size);
  Value literal_table(std::vector<double> values);
  Value literal_table(std::vector<std::int64_t> values);
  // A table of one value, about which nothing is known.
  Value unknown_table(Type type) { return add_table({.kind = Table::Kind::literal, .type = type}, 1); }
  // Null without data, or for an implicit declaration that nothing filled.
  [[nodiscard]] const DataArray* data_array(int declaration) const;

  int new_buffer() { return buffers_++; }
  [[nodiscard]] int buffer_count() const { return buffers_; }

  // Counts one step of lowering and one level of nesting against their limits, for as long as it lives.
  class Step {
   public:
    Step(Context& context, const Span& span);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step() { --context_.depth_; }

   private:
    Context& context_;
  };

 private:
  Value add_table(Table table, Int size);

  Position position_;
  int buffers_ = 0;
  int depth_ = 0;
  std::int64_t steps_ = 0;
};

// Text that stands for itself in a check's message.
std::string literally(std::string_view text);

}  // namespace mote::ir
