#include "analysis/queries/smtlib.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>

#include "analysis/naming.hpp"
#include "analysis/provenance.hpp"

namespace mote::analysis {
namespace {

// A longer term is bound by `let`, as is a shorter compound one that is used twice.
constexpr std::size_t longest_term = 400;
constexpr std::size_t longest_repeated_term = 40;

std::string quoted(std::string name) {
  static const std::set<std::string_view> reserved{"and",   "or",     "not",   "xor",   "ite",    "let",
                                                   "as",    "par",    "abs",   "div",   "mod",    "true",
                                                   "false", "select", "store", "match", "exists", "forall"};
  const auto plain = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '.'); };
  // Quoting does not set a symbol apart from a built-in one, and cannot hold these two characters.
  if (reserved.contains(name)) name += '_';
  std::ranges::replace_if(name, [](char c) { return c == '|' || c == '\\'; }, '_');
  const bool simple =
      !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, plain);
  return simple ? name : '|' + name + '|';
}

std::string numeral(double value, Kind kind) {
  if (kind == Kind::boolean) return value != 0 ? "true" : "false";
  if (value < 0) return "(- " + numeral(-value, kind) + ")";
  if (!std::isfinite(value)) return std::isnan(value) ? "nan" : "inf";
  std::array<char, 400> digits{};
  std::to_chars(digits.data(), digits.data() + digits.size() - 1, value + 0.0, std::chars_format::fixed);
  const std::string text = digits.data();
  return kind == Kind::real && text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string_view pattern_of(Op op, bool whole) {
  switch (op) {
    case Op::select: return "(ite {} {} {})";
    case Op::both: return "(and {} {})";
    case Op::either: return "(or {} {})";
    case Op::invert: return "(not {})";
    case Op::less: return "(< {} {})";
    case Op::less_equal: return "(<= {} {})";
    case Op::equal: return "(= {} {})";
    case Op::unsigned_less: return "(and (<= 0 {0}) (< {0} {1}))";
    case Op::is_nan: return "false";
    case Op::fits: return "true";
    case Op::add: return "(+ {} {})";
    case Op::subtract: return "(- {} {})";
    case Op::multiply: return "(* {} {})";
    case Op::divide: return "(/ {} {})";
    case Op::negate: return "(- {})";
    case Op::fma: return "(+ (* {} {}) {})";
    case Op::min: return "(ite (< {1} {0}) {1} {0})";
    case Op::max: return "(ite (< {0} {1}) {1} {0})";
    case Op::abs: return whole ? "(abs {})" : "(ite (< {0} 0.0) (- {0}) {0})";
    case Op::floor: return "(to_real (to_int {}))";
    case Op::ceil: return "(- (to_real (to_int (- {}))))";
    case Op::round: return "(to_real (to_int (+ {} 0.5)))";
    case Op::truncate: return "(to_int {})";
    case Op::floor_divide: return whole ? "(to_int (/ (to_real {}) (to_real {})))" : "(to_real (to_int (/ {} {})))";
    case Op::modulo:
      return whole ? "(ite (< {1} 0) (- (mod (- {0}) (- {1}))) (mod {0} {1}))"
                   : "(- {0} (* {1} (to_real (to_int (/ {0} {1})))))";
    case Op::get: return "(select {} {})";
    case Op::set: return "(ite {3} (store {0} {1} {2}) {0})";
    default: return "";
  }
}

class Writer {
 public:
  Writer(const Flow& flow, const std::map<int, std::string>& symbols) : flow_(flow), names_(flow), symbols_(symbols) {}

  std::string write(const std::vector<std::vector<int>>& paths) {
    std::vector<int> pending;
    for (const auto& path : paths) pending.insert(pending.end(), path.begin(), path.end());
    while (!pending.empty()) {
      const int node = pending.back();
      pending.pop_back();
      if (uses_[node]++ == 0) std::ranges::copy(operands(node), std::back_inserter(pending));
    }
    for (const auto& [node, uses] : uses_) bind(node, uses);
    std::vector<std::string> cases;
    for (const auto& path : paths) {
      std::vector<std::string> parts;
      for (const int node : path) parts.push_back(texts_[node]);
      if (std::string text = joined("and", parts, "true"); std::ranges::find(cases, text) == cases.end())
        cases.push_back(text);
    }
    return bindings_ + joined("or", cases, "false") + std::string(bound_, ')');
  }

 private:
  static std::string joined(std::string_view connective, const std::vector<std::string>& parts, const char* neutral) {
    if (parts.size() < 2) return parts.empty() ? neutral : parts[0];
    return fmt::format("({} {})", connective, fmt::join(parts, " "));
  }

  [[nodiscard]] std::vector<int> operands(int node) const {
    const Op op = flow_[node].op;
    const bool leaf = op == Op::phi || op == Op::table || op == Op::array;
    return leaf ? std::vector<int>() : inputs_of(flow_, node);
  }

  void bind(int node, int uses) {
    std::string text = render(node);
    // Some patterns repeat their operands.
    if (text.size() > (uses > 1 ? longest_repeated_term : longest_term)) {
      const std::string name = fmt::format("t!{}", ++bound_);
      bindings_ += fmt::format("(let (({} {})) ", name, std::exchange(text, name));
    }
    texts_[node] = std::move(text);
  }

  // Two values never share a symbol.
  std::string symbol(const std::string& name, int owner) {
    std::vector<int>& owners = owners_[name];
    if (std::ranges::find(owners, owner) == owners.end()) owners.push_back(owner);
    const auto rank = std::ranges::find(owners, owner) - owners.begin();
    return quoted(rank == 0 && !name.empty() ? name : fmt::format("{}#{}", name, rank + 1));
  }

  std::string leaf(int node) {
    const Node& made = flow_[node];
    const ir::Program& program = flow_.program;
    if (const Event* draw = flow_.draw_at(node)) {
      const auto masked = symbols_.find(draw->id);
      return symbol(masked != symbols_.end() ? masked->second : names_.address(*draw), -draw->family - 1);
    }
    if (made.op == Op::size) return quoted(program.sizes[made.id]);
    if (made.op == Op::table && program.tables[made.id].data >= 0 &&
        program.tables[made.id].kind == ir::Table::Kind::values) {
      return quoted(program.declarations[program.tables[made.id].data].name);
    }
    return symbol(names_.variable(node), node);
  }

  std::string render(int node) {
    const Node& made = flow_[node];
    if (made.op == Op::constant) return numeral(made.constant, made.kind);
    std::array<std::string, 4> parts;
    const std::vector<int> inputs = operands(node);
    if (inputs.empty()) return leaf(node);
    for (std::size_t i = 0; i < inputs.size(); ++i) parts[i] = texts_[inputs[i]];
    const Node& first = flow_[made[0]];
    if (passes_on(made.op)) {
      if (first.kind == made.kind) return parts[0];
      return fmt::format(fmt::runtime(first.kind == Kind::boolean ? "(ite {} 1 0)" : "(to_real {})"), parts[0]);
    }
    if (made.op == Op::get && first.storage != none && flow_[first.storage].op == Op::table) {
      const int data = flow_.program.tables[flow_[first.storage].id].data;
      if (data >= 0 && flow_.program.declarations[data].sizes.empty()) return parts[0];
    }
    const std::string_view pattern = pattern_of(made.op, made.kind == Kind::integer);
    if (!pattern.empty()) return fmt::format(fmt::runtime(pattern), parts[0], parts[1], parts[2], parts[3]);
    return fmt::format("({} {})", flow_.function_name(node), fmt::join(std::span(parts).first(inputs.size()), " "));
  }

  const Flow& flow_;
  Names names_;
  const std::map<int, std::string>& symbols_;
  std::map<int, int> uses_;
  std::map<int, std::string> texts_;
  std::map<std::string, std::vector<int>> owners_;
  std::string bindings_;
  std::size_t bound_ = 0;
};

}  // namespace

std::string smtlib_of(const Flow& flow, const std::vector<std::vector<int>>& paths,
                      const std::map<int, std::string>& symbols) {
  return Writer(flow, symbols).write(paths);
}

}  // namespace mote::analysis
