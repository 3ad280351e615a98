#include "kernels/expand/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/addresses.hpp"
#include "ir/predictions.hpp"

namespace mote::kernels {
namespace {

using ir::Operation;

// An index whose range only the intervals bound gets that much room up to here, and else starts with a guess.
constexpr double widest_inferred = 512;
constexpr std::int64_t first_guess = 16;
constexpr double farthest = 0x1p60;

struct Room {
  std::int64_t low;
  std::int64_t high;
  bool complete;
};

Room room_for(const ir::AddressIndex& index, const analysis::Interval& values) {
  if (!values.has_numbers()) return {0, -1, true};
  double low = std::max(values.low, -farthest);
  double high = std::min(values.high, farthest);
  if (index.range) {
    low = std::max(low, static_cast<double>(index.range->first));
    high = std::min(high, static_cast<double>(index.range->second - 1));
  }
  if (std::max(-low, high) < 0x1p53 && (index.range || high - low < widest_inferred)) {
    return {static_cast<std::int64_t>(low), static_cast<std::int64_t>(high), true};
  }
  const auto start = static_cast<std::int64_t>(std::clamp(0.0, low, std::max(low, high)));
  return {start, start + first_guess - 1, false};
}

}  // namespace

Plan::Plan(std::shared_ptr<const ir::Program> program, Names names)
    : program_(std::move(program)),
      names_(names),
      flow_(std::make_shared<analysis::Flow>(*program_)),
      provenance_(flow_),
      intervals_(flow_, {}),
      events_(program_->sites.size()),
      family_of_(program_->sites.size(), -1),
      tables_(program_->tables) {
  for (const analysis::Event& event : flow_->events) add_site(event);
  repeatable_[0] = analysis::repeatable_families(*program_, *program_->model, intervals_, false);
  if (program_->guide != nullptr)
    repeatable_[1] = analysis::repeatable_families(*program_, *program_->guide, intervals_, false);
  repeatable_[2] = analysis::repeatable_families(*program_, *program_->model, intervals_, true);

  for (Family& family : families_) {
    const auto is_missing = [&](int site) { return program_->sites[site].data >= 0; };
    if (!family.records || !family.complete || !std::ranges::all_of(family.sites, is_missing)) continue;
    const std::string& name = program_->declarations[program_->sites[family.sites[0]].data].name;
    const DataArray& array = *std::ranges::find(program_->dataset->arrays, name, &DataArray::name);
    if (array.ring == 0) keep_missing_slots(family, array);
  }
  lay_out_columns();
}

void Plan::add_site(const analysis::Event& event) {
  events_[event.id] = &event;
  const bool records = event.is(Operation::record);
  if ((!records && !event.has_law()) || !event.site->address) return;
  const bool vector = event.length != analysis::none;
  const ir::Address address = vector ? event.site->address->element() : *event.site->address;
  const auto [entry, added] = family_numbers_.try_emplace({records, address.family()}, families_.size());
  if (added) families_.push_back({.address = address, .records = records});
  Family& family = families_[entry->second];
  family_of_[event.id] = entry->second;
  family.sites.push_back(event.id);

  std::vector<std::int64_t> low;
  std::vector<std::int64_t> high;
  for (std::size_t d = 0; d < address.indices.size(); ++d) {
    const bool own = d < event.indices.size();
    analysis::Interval values = intervals_.at(own ? event.indices[d] : event.length, event.predicate);
    if (!own && values.has_numbers()) values = {0, values.high - 1};
    const Room room = room_for(address.indices[d], values);
    if (room.low > room.high) return;
    low.push_back(room.low);
    high.push_back(room.high);
    family.complete = family.complete && room.complete;
    if (family.address.indices[d].labels.empty()) family.address.indices[d].labels = address.indices[d].labels;
  }
  family.box.include(low);
  family.box.include(high);
}

void Plan::keep_missing_slots(Family& family, const DataArray& array) {
  std::vector<std::int64_t> columns(family.box.size());
  for (std::int64_t slot = 0; slot < family.box.size(); ++slot) {
    const std::vector<std::int64_t> indices = family.box.indices_at(slot);
    // The first indices of a name such as `y2[3]` may be digits of the name itself.
    const auto at = std::span(indices).last(array.shape.size());
    std::int64_t flat = 0;
    for (std::size_t d = 0; d < at.size(); ++d) flat = flat * array.shape[d] + at[d];
    if (!array.row_starts.empty()) {
      flat = array.row_starts[at[0]] + at[1];
      if (flat >= array.row_starts[at[0] + 1]) continue;
    }
    if (array.missing[flat] == 0) continue;
    columns[slot] = std::ssize(family.slots_kept);
    family.slots_kept.push_back(slot);
  }
  family.column_table = static_cast<int>(tables_.size());
  tables_.push_back({.kind = ir::Table::Kind::literal,
                     .type = Type::integer,
                     .integers = std::make_shared<std::vector<std::int64_t>>(std::move(columns))});
}

void Plan::lay_out_columns() {
  if (names_ == Names::deferred) return;
  columns_.clear();
  for (const bool results : {true, false}) {
    for (Family& family : families_) {
      const ir::Site& site = program_->sites[family.sites[0]];
      if (!family.records || site.result != results) continue;
      family.first_column = std::ssize(columns_);
      if (family.columns() > max_columns - family.first_column) {
        throw Error(site.position.span, fmt::format("the model reports more than {} values", max_columns));
      }
      for (std::int64_t i = 0; i < family.columns(); ++i) {
        const std::int64_t slot = family.column_table >= 0 ? family.slots_kept[i] : i;
        columns_.push_back(family.address.text(family.box.indices_at(slot), program_->dataset.get()));
      }
    }
  }
}

bool Plan::may_repeat(int site) const {
  const ir::Site& one = program_->sites[site];
  const std::size_t kind = one.operation == Operation::record ? 2 : static_cast<std::size_t>(one.position.in_guide);
  return one.address && repeatable_[kind].contains(one.address->family());
}

void Plan::grow(int family, std::span<const std::int64_t> indices) {
  growths_.push_back(address_in(family, indices));
  Family& grown = families_[family];
  grown.box.include(indices);
  ir::Box roomy = grown.box;
  std::vector<std::int64_t> beyond(indices.begin(), indices.end());
  for (std::size_t d = 0; d < beyond.size() && grown.box.size() <= max_family_slots; ++d) {
    const std::int64_t width = grown.box.high()[d] - grown.box.low()[d];
    const bool fixed = grown.address.indices[d].range.has_value();
    if (!fixed && indices[d] == grown.box.high()[d]) beyond[d] += width;
    if (!fixed && indices[d] == grown.box.low()[d] && indices[d] < 0) beyond[d] -= width;
  }
  roomy.include(beyond);
  if (roomy.size() <= std::min(max_columns, max_family_slots)) grown.box = roomy;
  if (grown.box.size() > max_family_slots) {
    throw Error(
        program_->sites[grown.sites[0]].position.span,
        fmt::format("with `{}`, the indices of this address span more than {} values, which is too many to keep",
                    grown.address.text(indices, program_->dataset.get()), max_family_slots));
  }
  lay_out_columns();
}

bool Plan::regrow(const Growths& growths) {
  const auto [own, rest] = std::ranges::mismatch(growths_, growths);
  const auto is_known = [&](const Address& address) { return family_of(address) >= 0; };
  if (own != growths_.end() || !std::all_of(rest, growths.end(), is_known)) return false;
  for (const Address& address : std::span(rest, growths.end())) grow(family_of(address), address.indices);
  return true;
}

int Plan::family_of(const Address& address) const {
  const auto found = family_numbers_.find({address.records, address.family});
  const bool known =
      found != family_numbers_.end() && families_[found->second].address.indices.size() == address.indices.size();
  return known ? found->second : -1;
}

Address Plan::address_in(int family, std::span<const std::int64_t> indices) const {
  return {families_[family].records, families_[family].address.family(), {indices.begin(), indices.end()}};
}

bool Plan::is_random() const {
  return std::ranges::any_of(flow_->events, [&](const analysis::Event& event) {
    if (prediction_of(*event.site) == ir::Prediction::replica) return true;
    return event.draws() && (!event.deterministic() || event.site->proposal) && intervals_.visits(event).reached;
  });
}

LoadedTables::LoadedTables(const Plan& plan, const std::vector<int>& tables, Device& device) {
  // An empty table still has an element for lanes that are off to read.
  const auto bytes = [&](int table) {
    return (plan.tables()[table].size() + plan.tables()[table].ring + 1) * sizeof(double);
  };
  std::size_t total = 0;
  for (const int table : tables) total += bytes(table);
  memory_ = Memory(device, total);
  std::size_t offset = 0;
  for (const int number : tables) {
    const ir::Table& table = plan.tables()[number];
    if (table.ring > 0) {
      rings_[number] = {offset, static_cast<std::size_t>(table.ring)};
    } else if (table.integers) {
      memory_.write(std::as_bytes(std::span(*table.integers)), offset);
    } else if (plan.program().precision == Precision::f32) {
      const std::vector<float> singles(table.reals->begin(), table.reals->end());
      memory_.write(std::as_bytes(std::span(singles)), offset);
    } else {
      memory_.write(std::as_bytes(std::span(*table.reals)), offset);
    }
    addresses_.push_back(word(memory_.data()) + offset);
    offset += bytes(number);
  }
}

void LoadedTables::write_ring(int table, std::int64_t first, std::size_t element_bytes,
                              std::span<const std::byte> values) {
  const auto found = rings_.find(table);
  if (found == rings_.end()) return;
  const auto [offset, length] = found->second;
  const std::size_t start = first % length * element_bytes;
  const std::size_t fitting = std::min(values.size(), length * element_bytes - start);
  memory_.write(values.first(fitting), offset + start);
  memory_.write(values.subspan(fitting), offset);
}

void LoadedTables::copy_rings(const LoadedTables& other) {
  for (const auto& [table, ring] : other.rings_) {
    std::vector<std::byte> bytes(ring.length * sizeof(double));
    other.memory_.read(bytes, ring.offset);
    write_ring(table, 0, sizeof(double), bytes);
  }
}

std::vector<Word> LoadedTables::after(std::vector<Word> words) const {
  words.insert(words.end(), addresses_.begin(), addresses_.end());
  return words;
}

}  // namespace mote::kernels
