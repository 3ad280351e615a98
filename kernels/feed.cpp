#include "kernels/feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/steps/chain.hpp"

namespace mote::kernels {
namespace {

using analysis::none;
using Kind = ir::Table::Kind;

const DataArray& array_of(const ir::Program& program, const ir::Table& table) {
  return *std::ranges::find(program.dataset->arrays, program.declarations[table.data].name, &DataArray::name);
}

// Whether a read of a ring finds its element there, whichever step it is.
bool is_within_reach(const Plan& plan, const Chain& chain, int get, const ir::Table& table, std::int64_t first_row,
                     std::int64_t history) {
  const analysis::Flow& flow = plan.flow();
  const DataArray& array = array_of(plan.program(), table);
  // The values of a ragged row are found through its start.
  if (!array.row_starts.empty() && table.kind != Kind::row_starts) return true;
  double width = 1;
  for (std::size_t d = 1; d < array.shape.size() && array.row_starts.empty(); ++d) width *= array.shape[d];
  const double slack = table.kind == Kind::row_starts ? 1 : 0;

  const bool inside = chain.in_series(flow, get);
  const Line line = line_of(plan, flow[get][1], inside ? flow.loops[flow.nest(get).front()].counter : none);
  if (!line.rest.has_numbers()) return true;
  if (!inside) return first_row <= history && line.rest.high < first_row * width + slack;
  return line.slope == width && line.rest.low >= -history * width && line.rest.high < width + slack;
}

}  // namespace

Feed::Feed(Stepper& stepper, std::int64_t first_row, std::int64_t history, std::int64_t longest_row)
    : stepper_(&stepper),
      streams_(stepper.plan().program().declarations.size()),
      scratch_(longest_row * sizeof(double)) {
  const Plan& plan = stepper.plan();
  const ir::Program& program = plan.program();
  const analysis::Flow& flow = plan.flow();
  const Chain chain(plan);
  for (int node = 0; node < flow.size(); ++node) {
    const int storage = flow[node].op == analysis::Op::get ? flow[flow[node][0]].storage : none;
    if (storage == none || flow[storage].op != analysis::Op::table) continue;
    const ir::Table& table = program.tables[flow[storage].id];
    if (table.ring == 0) continue;
    const DataDeclaration& declaration = program.declarations[table.data];
    if (!is_within_reach(plan, chain, node, table, first_row, history)) {
      throw Error(declaration.span, fmt::format("`{}` arrives one row at a time, so the model may read only the row of "
                                                "its loop's counter, and the {} before it",
                                                declaration.name, history));
    }
  }
  for (int number = 0; number < std::ssize(program.tables); ++number) {
    const ir::Table& table = program.tables[number];
    if (table.ring == 0) continue;
    Stream& stream = streams_[table.data];
    if (table.kind == Kind::values) stream.values = number;
    if (table.kind == Kind::missing) stream.missing = number;
    if (table.kind == Kind::row_starts) stream.row_starts = number;
  }
}

// Every read tests the flags of missing values, or looks up the start of a row.
bool Feed::reads(int declaration) const {
  return streams_[declaration].missing >= 0 || streams_[declaration].row_starts >= 0;
}

template <class Element, class Convert>
void Feed::put(int table, std::int64_t first, std::span<const double> values, const Convert& convert) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto element = static_cast<Element>(convert(values[i]));
    std::memcpy(&scratch_[i * sizeof(Element)], &element, sizeof(Element));
  }
  stepper_->tables().write_ring(table, first, sizeof(Element),
                                std::span(scratch_).first(values.size() * sizeof(Element)));
}

void Feed::write(int declaration, std::span<const double> values) {
  const ir::Program& program = stepper_->plan().program();
  Stream& stream = streams_[declaration];
  const auto known = [](double value) { return std::isnan(value) ? 0 : value; };
  if (program.declarations[declaration].type() != Type::real) {
    put<std::int64_t>(stream.values, stream.start, values, known);
  } else if (program.precision == Precision::f32) {
    put<float>(stream.values, stream.start, values, known);
  } else {
    put<double>(stream.values, stream.start, values, known);
  }
  put<std::int64_t>(stream.missing, stream.start, values, [](double value) { return std::isnan(value); });
  stream.end = stream.start + std::ssize(values);
  stepper_->tables().write_ring(stream.row_starts, row_ + 1, sizeof(stream.end),
                                std::as_bytes(std::span(&stream.end, 1)));
}

void Feed::commit() {
  for (Stream& stream : streams_) stream.start = stream.end;
  ++row_;
}

}  // namespace mote::kernels
