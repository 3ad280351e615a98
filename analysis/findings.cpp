#include "analysis/findings.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>

#include "diagnostics/wording.hpp"

namespace mote::analysis {
namespace {

using ir::Hazard;

// Words for one obligation: what goes wrong, and what was to be proved.
struct Wording {
  Code code;
  std::string violated;
  std::string claim;
};

class Describer {
 public:
  Describer(const Flow& flow, const Names& names, const Obligation& obligation, const Witness* witness, bool reverse)
      : flow_(flow),
        names_(names),
        event_(flow.events[obligation.event]),
        claim_(obligation.claim),
        witness_(witness),
        reverse_(reverse),
        address_(witness != nullptr ? names.address(event_, witness->sighting.indices) : names.address(event_)) {}

  [[nodiscard]] Finding finding() const {
    const Wording words = wording();
    Finding made{.code = words.code, .verdict = Verdict::unknown, .span = place(words.code), .address = address_};
    made.message = witness_ != nullptr ? words.violated : "could not prove that " + words.claim;
    if (witness_ == nullptr) return made;
    made.verdict = Verdict::violated;
    for (const auto& [input, value] : witness_->inputs) {
      (input.source == Input::Source::draw ? made.witness : made.data)[names_.input(input, witness_->inputs)] = value;
    }
    made.causes = causes();
    return made;
  }

 private:
  // An argument is pointed at only where it is written in the statement that uses it.
  [[nodiscard]] Span place(Code code) const {
    const ir::Site& site = *event_.site;
    const bool of_statement = code == Code::invalid_parameter || code == Code::impossible_observation;
    const bool elsewhere = site.statement.source && site.position.span.line() != site.statement.line();
    return of_statement && elsewhere ? site.statement : site.position.span;
  }

  [[nodiscard]] std::string shown(std::size_t i = 0) const {
    const bool known = witness_ != nullptr && i < witness_->sighting.details.size();
    return known ? number_text(witness_->sighting.details[i]) : "";
  }

  [[nodiscard]] std::string with_value() const {
    return shown().empty() ? fmt::format("this value of `{}`", address_) : fmt::format("`{}` = {}", address_, shown());
  }

  [[nodiscard]] std::string check_message() const {
    fmt::dynamic_format_arg_store<fmt::format_context> values;
    for (std::size_t i = 0; i < event_.details.size(); ++i) values.push_back(shown(i));
    return fmt::vformat(event_.site->message, values);
  }

  // The check's message without the values that it would show.
  [[nodiscard]] std::string requirement() const {
    std::string text = event_.site->message.substr(0, event_.site->message.find(", but"));
    if (text.ends_with(", {}")) text.resize(text.size() - 4);
    for (std::size_t at = text.find("{}"); at != std::string::npos; at = text.find("{}")) text.replace(at, 2, "...");
    return text;
  }

  [[nodiscard]] Wording of_check() const {
    const ir::Site& site = *event_.site;
    const std::string_view text = site.position.span.text();
    Wording words{code_of(site.hazard).value_or(Code::invalid_parameter), check_message(), ""};
    switch (site.hazard) {
      case Hazard::index_out_of_range: words.claim = fmt::format("the index `{}` is in range", text); break;
      case Hazard::unassigned_variable: words.claim = fmt::format("`{}` is assigned before it is read", text); break;
      case Hazard::zero_divisor:
        words.claim = fmt::format("`{}` has a value", text);
        if (is_in_an_argument()) words.code = Code::invalid_parameter;
        break;
      case Hazard::shape_mismatch: words.claim = fmt::format("the sizes in `{}` fit", text); break;
      case Hazard::missing_data:
        if (site.data < 0 && !site.address) words.code = Code::unassigned_variable;
        words.claim = fmt::format("`{}` has a value", text);
        if (site.data >= 0) words.violated = fmt::format("`{}` {}", missing_element(), words.violated);
        break;
      default: words.claim = "an argument is valid: " + requirement();
    }
    return words;
  }

  [[nodiscard]] bool is_in_an_argument() const {
    const auto next =
        std::find_if(flow_.events.begin() + flow_.number(event_), flow_.events.end(), std::mem_fn(&Event::has_law));
    return next != flow_.events.end() && next->site->statement.begin == event_.site->statement.begin;
  }

  [[nodiscard]] std::string missing_element() const {
    const DataDeclaration& declaration = flow_.program.declarations[event_.site->data];
    if (declaration.sizes.size() == 1 && !declaration.ragged && declaration.first_index == 0)
      return fmt::format("{}[{}]", declaration.name, shown());
    return declaration.name;
  }

  [[nodiscard]] Wording of_support(std::string_view proposal, std::string_view law, bool fits,
                                   const Event& narrow) const {
    const std::string_view wide = reverse_ ? proposal : law;
    const std::string_view other = reverse_ ? law : proposal;
    std::string violated = fmt::format("{} can give {}, which is outside the support of {}", wide, with_value(), other);
    if (!fits) {
      violated = fmt::format("{} cannot cover the support that {} has for `{}`: one gives {} and the other does not",
                             other, wide, address_, narrow.simplex ? "proportions" : "single values a probability");
    }
    return {Code::guide_support, violated,
            fmt::format("for `{}` the support of {} covers that of {}", address_, other, wide)};
  }

  [[nodiscard]] Wording wording() const {
    const Event* other = witness_ != nullptr ? witness_->sighting.other : nullptr;
    const std::string_view family = event_.has_law() ? event_.site->law.family->name : "";
    switch (claim_) {
      case Claim::holds: return of_check();
      case Claim::defined: {
        const std::string what = event_.is(ir::Operation::check)
                                     ? fmt::format("the argument of `{}`", event_.site->position.span.text())
                                 : event_.is(ir::Operation::factor) ? "the log weight"
                                 : event_.has_law() ? fmt::format("the value observed at `{}`", address_)
                                                    : fmt::format("the reported value `{}`", address_);
        return {Code::undefined_value, fmt::format("{} is {}", what, shown()), what + " is a number"};
      }
      case Claim::possible:
        return {
            Code::impossible_observation,
            fmt::format("the observation `{}` always has zero density: {} is outside the support{}", address_,
                        shown().empty() ? "its value" : shown(), family.empty() ? "" : fmt::format(" of {}", family)),
            fmt::format("the observation `{}` can have a positive density", address_)};
      case Claim::distinct:
        return {Code::duplicate_address,
                fmt::format("the address `{}` is used twice in one run, first on line {}", address_,
                            other != nullptr ? other->site->position.span.line() : 0),
                fmt::format("the address `{}` is used once at most", address_)};
      case Claim::proposed:
        return of_support(fmt::format("the proposal {}", event_.site->proposal->family->name), family,
                          proposal_can_cover(event_, reverse_), event_);
      case Claim::covered:
        return of_support(fmt::format("the guide's {}", family),
                          other != nullptr ? fmt::format("the model's {}", other->site->law.family->name) : "the model",
                          other == nullptr || (reverse_ ? can_cover(*other, event_) : can_cover(event_, *other)),
                          event_);
      case Claim::matched: break;
    }
    const bool extra = flow_.in_guide(event_.node);
    const auto [drawer, skipper] = extra ? std::pair("guide", "model") : std::pair("model", "guide");
    return {extra ? Code::guide_extra_address : Code::guide_missing_address,
            fmt::format("the {} draws `{}` in a run in which the {} does not", drawer, address_, skipper),
            fmt::format("the {} draws `{}` whenever the {} does", skipper, address_, drawer)};
  }

  // The witness's inputs that the event is computed from, nearest first.
  [[nodiscard]] std::vector<std::string> causes() const {
    constexpr std::size_t most_causes = 8;
    constexpr std::size_t most_of_a_family = 3;
    std::vector<int> roots = event_.indices;
    for (const int node : {event_.value, event_.in_support, event_.in_proposal, event_.predicate}) {
      if (node != none) roots.push_back(node);
    }
    std::vector<std::string> found;
    for (const int node : nearest_inputs(flow_, roots)) {
      const Node& made = flow_[node];
      Input first{Input::Source::size, made.id, {}};
      if (made.op == Op::site) first = {Input::Source::draw, flow_.events[made.id].family, {}};
      if (made.op == Op::get) first = element_input(flow_.program, flow_[flow_[made[0]].storage].id, 0);
      auto end = witness_->inputs.lower_bound({first.source, first.id + 1, {}});
      const auto begin = witness_->inputs.lower_bound({first.source, first.id, {}});
      for (std::size_t i = 0; i < most_of_a_family && end != begin && found.size() < most_causes; ++i) {
        std::string name = names_.input((--end)->first, witness_->inputs);
        if (std::ranges::find(found, name) == found.end()) found.push_back(std::move(name));
      }
    }
    return found;
  }

  const Flow& flow_;
  const Names& names_;
  const Event& event_;
  Claim claim_;
  const Witness* witness_;
  bool reverse_;
  std::string address_;
};

}  // namespace

std::optional<Code> code_of(Hazard hazard) {
  switch (hazard) {
    case Hazard::invalid_parameter: return Code::invalid_parameter;
    case Hazard::index_out_of_range: return Code::index_out_of_range;
    case Hazard::inexplicable_data: return Code::impossible_observation;
    case Hazard::missing_data: return Code::missing_data;
    case Hazard::shape_mismatch: return Code::shape_mismatch;
    case Hazard::zero_divisor: return Code::zero_divisor;
    case Hazard::unassigned_variable: return Code::unassigned_variable;
    default: return std::nullopt;
  }
}

Finding describe(const Flow& flow, const Names& names, const Obligation& obligation, const Witness* witness,
                 bool reverse) {
  return Describer(flow, names, obligation, witness, reverse).finding();
}

void tidy(std::vector<Finding>& findings) {
  const auto order = [](const Finding& finding) {
    return std::tuple(finding.span.line(), finding.code, finding.verdict, finding.span.begin);
  };
  std::ranges::stable_sort(findings, {}, order);
  const auto repeats = std::ranges::unique(findings, [](const Finding& kept, const Finding& next) {
    const bool same_statement = kept.span.begin == next.span.begin || next.verdict != kept.verdict;
    return kept.span.line() == next.span.line() && kept.code == next.code && same_statement;
  });
  findings.erase(repeats.begin(), repeats.end());
}

}  // namespace mote::analysis
