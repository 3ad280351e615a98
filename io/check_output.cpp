// A check's findings as compiler messages, as JSON and as SARIF.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mote/check.hpp>

#include "diagnostics/wording.hpp"
#include "io/json_text.hpp"

namespace mote {
namespace {

using io::JsonObject;

constexpr auto codes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"invalid-parameter", "A parameter can leave its constraint, or be NaN."},
    {"impossible-observation", "An observation can be reached, and its density is then always zero."},
    {"index-out-of-range", "An index or a slice can lie outside its array."},
    {"unassigned-variable", "A variable is read on a path that has not assigned it."},
    {"duplicate-address", "One run can use an address twice."},
    {"zero-divisor", "An integer can be divided by zero, or raised to a negative power."},
    {"shape-mismatch", "Arrays that must have one size can differ, or one that needs an element can be empty."},
    {"missing-data", "A missing value is read."},
    {"undefined-value", "A log weight can be NaN or +inf, or an observed, reported or rounded value can be NaN."},
    {"guide-support", "A guide or a `via` proposal has no mass where the model has some."},
    {"guide-missing-address", "The model draws an address that the guide skips."},
    {"guide-extra-address", "The guide draws an address that the model skips."},
    {"hmc-discrete", "A latent variable is discrete."},
    {"hmc-random-control", "A continuous latent decides which draws or densities there are."},
    {"hmc-discontinuity", "A continuous latent reaches a density through a jump."},
    {"hmc-random-support", "A continuous latent moves the edge of an observation's support."},
});
static_assert(codes.size() == static_cast<std::size_t>(Code::hmc_random_support) + 1);

std::string_view name_of(Verdict verdict) { return verdict == Verdict::violated ? "violated" : "unknown"; }

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// "at x, with s = -0.5"
std::string circumstances(const Finding& finding) {
  std::vector<std::string> values;
  for (const std::string& name : finding.causes) {
    const Trace& source = finding.witness.contains(name) ? finding.witness : finding.data;
    values.push_back(fmt::format("{} = {}", name, number_text(source.at(name))));
  }
  const bool named = finding.address.empty() || finding.message.find('`' + finding.address + '`') != std::string::npos;
  const std::string place = named ? "" : "at " + finding.address;
  return values.empty() ? place : fmt::format("{}{}with {}", place, named ? "" : ", ", fmt::join(values, ", "));
}

JsonObject object_of(const Trace& values) {
  JsonObject object;
  for (const auto& [name, value] : values) object.add(name, value);
  return object;
}

JsonObject& add_evidence(JsonObject& object, const Finding& finding) {
  object.add("witness", object_of(finding.witness));
  return finding.data.empty() ? object : object.add("data", object_of(finding.data));
}

// A relative or absolute path as a URI reference (RFC 3986).
std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        byte < 0x80 && (std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos);
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// SARIF takes braces for placeholders, and square brackets for links.
JsonObject sarif_message(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '{' || c == '}') escaped += c;
    if (c == '[' || c == ']' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return JsonObject().add("text", escaped);
}

JsonObject sarif_location(const Span& span) {
  const Span end{span.source, span.end, span.end};
  JsonObject region;
  region.add("startLine", span.line()).add("startColumn", span.column());
  region.add("endLine", end.line()).add("endColumn", end.column());
  JsonObject place;
  place.add("artifactLocation", JsonObject().add("uri", uri_of(span.source->name()))).add("region", region);
  return JsonObject().add("physicalLocation", place);
}

JsonObject sarif_result(const Finding& finding) {
  const std::string more = circumstances(finding);
  JsonObject properties;
  properties.add("verdict", name_of(finding.verdict)).add("address", finding.address);
  JsonObject result(8);
  result.add("ruleId", name_of(finding.code)).add("ruleIndex", static_cast<int>(finding.code));
  result.add("level", finding.verdict == Verdict::violated ? "error" : "warning");
  result.add("message", sarif_message(more.empty() ? finding.message : fmt::format("{} ({})", finding.message, more)));
  if (finding.span.source) result.add("locations", std::vector{sarif_location(finding.span)});
  return result.add("properties", add_evidence(properties, finding));
}

}  // namespace

std::string_view name_of(Code code) { return codes.at(static_cast<std::size_t>(code)).first; }

std::string_view description_of(Code code) { return codes.at(static_cast<std::size_t>(code)).second; }

Diagnostic Finding::diagnostic() const {
  Diagnostic made{.severity = verdict == Verdict::violated ? Severity::error : Severity::warning,
                  .message = fmt::format("{} [{}]", message, name_of(code)),
                  .span = span};
  if (std::string note = circumstances(*this); !note.empty()) made.notes.push_back(std::move(note));
  return made;
}

std::string to_text(const CheckReport& report) {
  std::string text;
  for (const Finding& finding : report.findings) text += finding.diagnostic().render() + '\n';
  const auto violated = std::ranges::count(report.findings, Verdict::violated, &Finding::verdict);
  text += counted(report.proved, "obligation") + " proved" +
          (report.for_all_data ? " for all data within the declared bounds" : "");
  if (report.findings.empty()) return text + ", and no findings\n";
  text += fmt::format(", {} violated, {} unknown", violated, std::ssize(report.findings) - violated);
  return text +
         (report.skipped > 0 ? fmt::format(", {} not looked at after so many findings\n", report.skipped) : "\n");
}

std::string to_json(const CheckReport& report) {
  std::vector<JsonObject> findings;
  for (const Finding& finding : report.findings) {
    JsonObject& object = findings.emplace_back(4);
    object.add("code", name_of(finding.code)).add("verdict", name_of(finding.verdict));
    object.add("line", finding.span.line()).add("column", finding.span.column());
    add_evidence(object.add("address", finding.address).add("message", finding.message), finding);
  }
  JsonObject object(2);
  object.add("proved", report.proved).add("for_all_data", report.for_all_data);
  if (report.skipped > 0) object.add("skipped", report.skipped);
  return json(object.add("findings", findings)) + '\n';
}

std::string to_sarif(const CheckReport& report) {
  std::vector<JsonObject> rules;
  for (const auto& [name, description] : codes) {
    rules.emplace_back(8).add("id", name).add("shortDescription", sarif_message(description));
  }
  std::vector<JsonObject> results;
  std::ranges::transform(report.findings, std::back_inserter(results), sarif_result);
  JsonObject driver(6);
  driver.add("name", "mote").add("version", MOTE_VERSION).add("rules", rules);
  JsonObject run(4);
  run.add("tool", JsonObject().add("driver", driver)).add("columnKind", "unicodeCodePoints").add("results", results);
  JsonObject log(2);
  log.add("$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json");
  return json(log.add("version", "2.1.0").add("runs", std::vector{run})) + '\n';
}

}  // namespace mote
