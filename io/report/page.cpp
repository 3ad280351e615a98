#include "io/report/page.hpp"

#include <fmt/format.h>

#include <mote/output.hpp>

#include "io/report/diagram.hpp"
#include "io/report/markup.hpp"
#include "io/report/posterior.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

constexpr std::size_t most_edges = 5000;

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; background: #fff; max-width: 900px; margin: 2em auto; padding: 0 1em }
h1, figcaption { overflow-wrap: anywhere }
h2 { font-size: 1.2em; margin-top: 1.8em; border-bottom: 1px solid #d8dde5 }
pre { font: 13px/1.35 monospace; background: #f5f6f8; padding: .8em; overflow-x: auto }
.doubt { background: #fff4e0; border-left: 4px solid #b45f06; padding: .8em; white-space: pre-wrap }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(270px, 1fr)); gap: 0 20px; align-items: end }
figure { margin: 1em 0; break-inside: avoid }
small { color: #566072 }
svg { max-width: 100%; display: block }
text { font-size: 11px; fill: #566072 }
.posterior { --ink: #1f62b8 } .filtered { --ink: #d9730d } .predicted { --ink: #55b0a0 } .data { --ink: #1c2330 }
.key::before { content: ""; display: inline-block; width: .8em; height: .8em; margin: 0 .3em 0 .8em; background: var(--ink) }
polygon { fill: var(--ink); opacity: .2 }
polyline, .whisker { fill: none; stroke: var(--ink); stroke-width: 1.5; stroke-linejoin: round }
.dot { stroke: var(--ink); stroke-linecap: round }
.bar { fill: var(--ink) }
.rule { stroke: #e8ebf0 } .axis { stroke: #8b94a3 } .future { fill: #f1f2f5 }
.plate { fill: none; stroke: #b5bcc8 } .node { fill: #fff; stroke: #1c2330 } .observed { fill: #dde1e8 }
.name { font: 12px monospace; fill: #1c2330 }
.edge { fill: none; stroke: #1f62b8 } .back { stroke-dasharray: 4 3 } .tip { fill: #1f62b8 }
</style>
)";

std::string section(std::string_view title, std::string_view note, std::string_view body) {
  if (body.empty()) return "";
  return fmt::format("<section><h2>{}</h2>\n{}{}</section>\n", title,
                     note.empty() ? "" : fmt::format("<p><small>{}</small></p>\n", note), body);
}

std::string verbatim(std::string_view text) { return fmt::format("<pre>{}</pre>\n", escaped(text)); }

std::string figures(const std::vector<Chart>& charts) {
  std::string markup;
  for (const Chart& chart : charts) markup += figure(chart);
  return markup;
}

std::string doubts(const Result& result) {
  std::string markup = result.reliable ? "" : R"(<p class="doubt"><b>This result is not reliable.</b></p>)";
  for (const Diagnostic& warning : result.warnings)
    markup += fmt::format("<pre class=\"doubt\">{}</pre>\n", escaped(warning.render()));
  return markup;
}

std::string effective_sizes(const Result& result) {
  if (result.weighings.empty())
    return fmt::format("<p>{:.0f} of {}.</p>\n", result.ess, counted(result.particles, "particle"));
  const bool staged = result.method == Method::temper;
  Layer layer{staged || result.weighings.size() < 3 ? Layer::Form::whiskers : Layer::Form::band, "posterior"};
  for (const auto& [step, ess] : result.weighings) layer.marks.push_back({static_cast<double>(step), ess});
  return figure({.title = staged ? "By stage" : "By step",
                 .note = "before resampling",
                 .height = 180,
                 .layers = {std::move(layer)},
                 .from_zero = true});
}

std::string dependencies(const Graph& graph) {
  if (graph.edges.size() > most_edges)
    return fmt::format("<p>It has {} edges, too many to draw; <code>mote graph</code> prints them.</p>\n",
                       graph.edges.size());
  return graph.nodes.empty() ? "" : diagram(graph);
}

}  // namespace

std::string report_page(const Source& source, const Result& result, const Graph& graph, const CheckReport& findings) {
  const PosteriorCharts charts = chart_posterior(result);
  std::string page =
      fmt::format("{0}<title>{1}</title></head>\n<body><h1>{1}</h1>\n<p><small>mote {2}, model {3}</small></p>\n", head,
                  escaped(source.name()), MOTE_VERSION, escaped(result.model_hash));
  page += doubts(result);
  page +=
      section("Marginals", "Each covers the central 99% of the draws, or all of a few whole numbers.",
              charts.marginals.empty() ? "" : fmt::format(R"(<div class="cards">{}</div>)", figures(charts.marginals)));
  page += section(
      "Series, arrays and data",
      fmt::format("Medians with 90% intervals, given all the data.{}",
                  result.filtered.empty() ? "" : " A filtered band is the mean ± 1.64 sd, given the data up to there."),
      figures(charts.arrays));
  if (charts.left_out > 0)
    page += fmt::format("<p>Not plotted: {}, which <code>--json</code> lists.</p>\n",
                        counted(charts.left_out, "more value"));
  page += section("Summary", "", verbatim(to_table(result)));
  page += section("Effective sample size", "", effective_sizes(result));
  page += section("Dependency graph",
                  "Shaded variables are observed, a box is a loop, and a dashed arrow comes from an earlier iteration.",
                  dependencies(graph));
  page += section("Checker", "", verbatim(to_text(findings)));
  page += section("Model", "", verbatim(source.text()));
  return page + "</body></html>\n";
}

}  // namespace mote::io
