#include "ir/lowering/carry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/lowering/join.hpp"

namespace mote::ir {
namespace {

using Kind = Layout::Kind;

Kind kind_of(const Term& term) {
  if (term.is_scalar()) return Kind::scalar;
  if (term.is_array()) return Kind::array;
  return term.as<TupleForm>() != nullptr ? Kind::tuple : Kind::alternatives;
}

Term part_of(const Term& term, std::size_t i) {
  return term.as<TupleForm>() != nullptr && i < term.parts().size() ? term[i] : Term();
}

template <class Alternatives>
auto find_alternative(Alternatives& alternatives, const Term& term) {
  return std::ranges::find_if(alternatives,
                              [&](const Layout& alternative) { return same_form(alternative.form, term); });
}

class Absorber {
 public:
  Absorber(Context& context, const Span& span, const std::string& variable)
      : context_(context), span_(span), variable_(variable) {}

  bool grew = false;

  void add(Layout& layout, const Term& term, const Term& before) {
    if (term.unset()) return;
    if (term.as<ChoiceForm>() != nullptr) {
      add(layout, term[1], {});
      add(layout, term[2], {});
      return;
    }
    const bool first = layout.kind == Kind::unset;
    if (first) set(layout.kind, kind_of(term));
    if (layout.kind != kind_of(term)) throw changes(term);
    if (term.is_numeric()) set(layout.type, std::max(layout.type, term.type()));
    if (term.is_array()) add_shape(layout, term, before, first);
    if (layout.kind == Kind::tuple) {
      if (first) layout.parts.resize(term.parts().size());
      if (layout.parts.size() != term.parts().size()) throw changes(term);
      for (std::size_t i = 0; i < layout.parts.size(); ++i) add(layout.parts[i], term[i], part_of(before, i));
    }
    if (layout.kind == Kind::alternatives) add_alternative(layout, term);
  }

 private:
  template <class T>
  void set(T& field, const T& value) {
    grew = grew || field != value;
    field = value;
  }

  [[nodiscard]] Error changes(const Term& term) const {
    return {span_, fmt::format("`{}` must keep its kind and shape from one iteration to the next, but becomes {}",
                               variable_, describe(term))};
  }

  void add_shape(Layout& layout, const Term& term, const Term& before, bool first) {
    require_numeric(term, span_);
    if (!first && layout.dimensions.size() != term.rank()) throw changes(term);
    layout.dimensions.resize(term.rank());
    for (std::size_t d = 0; d < term.rank(); ++d) {
      const Extent& extent = term.shape()[d];
      Layout::Dimension next{extent.size.constant(), extent.capacity.constant(), extent.labels};
      next.varies = before.rank() != term.rank() || !context_.constants.equal(before.shape()[d].size, extent.size);
      if (!first) {
        const Layout::Dimension& old = layout.dimensions[d];
        if (old.size != next.size) next.size.reset();
        next.capacity = old.capacity && next.capacity ? std::max(old.capacity, next.capacity) : std::nullopt;
        next.labels = old.labels;
        next.varies = next.varies || old.varies;
      }
      set(layout.dimensions[d], next);
    }
  }

  void add_alternative(Layout& layout, const Term& term) {
    auto found = find_alternative(layout.parts, term);
    if (found == layout.parts.end()) {
      if (!layout.parts.empty() && layout.parts[0].form.form().index() != term.form().index()) throw changes(term);
      const std::size_t count = term.parts().size();
      layout.parts.push_back(
          {.kind = Kind::tuple, .parts = std::vector<Layout>(count), .form = {term.form(), Terms(count)}});
      found = layout.parts.end() - 1;
      grew = true;
    }
    for (std::size_t i = 0; i < term.parts().size(); ++i) add(found->parts[i], term[i], {});
  }

  Context& context_;
  const Span& span_;
  const std::string& variable_;
};

}  // namespace

bool absorb(Context& context, Layout& layout, const Term& term, const Term& before, const Span& span,
            const std::string& variable) {
  Absorber absorber(context, span, variable);
  absorber.add(layout, term, before);
  return absorber.grew;
}

Slot::Slot(Context& context, const Layout& layout, const Term& before, bool adopt, const Span& span)
    : context_(&context), layout_(layout), span_(span) {
  Builder& builder = context.builder;
  for (std::size_t i = 0; i < layout.parts.size(); ++i) {
    parts_.emplace_back(context, layout.parts[i], layout.kind == Kind::tuple ? part_of(before, i) : Term(), false,
                        span);
  }
  if (layout.kind == Kind::scalar || layout.kind == Kind::alternatives) {
    cell_ = Cell(builder, layout.kind == Kind::scalar ? machine_of(layout.type, builder) : Machine::i64);
    cell_.store(builder.zero(cell_.type()));
  }
  if (layout.kind != Kind::array) return;

  for (std::size_t d = 0; d < layout.dimensions.size(); ++d) {
    const Layout::Dimension& dimension = layout.dimensions[d];
    const bool kept = !dimension.varies && before.rank() == layout.dimensions.size();
    // Without data nothing is allocated, so a capacity that is not known may be any large number.
    const Int capacity = builder.integer(dimension.capacity.value_or(1 << 12));
    shape_.push_back(kept ? before.shape()[d]
                          : Extent{builder.integer(dimension.size.value_or(0)), capacity, dimension.labels});
    sizes_.push_back(kept || dimension.size ? Cell() : Cell(builder, Machine::i64));
    if (sizes_.back().type() != Machine::none) sizes_.back().store(builder.integer(0));
  }
  cell_ = Cell(builder, Machine::pointer);
  buffer_ = adopt ? before.array().buffer : context.new_buffer();
  cell_.store(adopt ? before[0].scalar() : allocate(context, layout.type, shape_, span, !before.is_array()));
}

Term Slot::load() const {
  if (layout_.kind == Kind::unset) return {};
  if (layout_.kind == Kind::scalar) return cell_.load();
  if (layout_.kind == Kind::array) {
    Shape shape = shape_;
    for (std::size_t d = 0; d < shape.size(); ++d) {
      if (sizes_[d].type() != Machine::none) shape[d].size = Int(sizes_[d].load());
    }
    return stored_array(layout_.type, shape, cell_.load(), buffer_);
  }
  Terms parts;
  for (const Slot& part : parts_) parts.push_back(part.load());
  if (layout_.kind == Kind::tuple) return {layout_.form.unset() ? TupleForm() : layout_.form.form(), std::move(parts)};
  Term choice = parts[0];
  for (std::size_t i = 1; i < parts.size(); ++i) choice = {ChoiceForm(), {Int(cell_.load()) == i, parts[i], choice}};
  return choice;
}

void Slot::overwritten(const Term& term, std::set<int>& buffers) const {
  const bool in_place = term.is_array() && term.array().fills_buffer && term.array().buffer == buffer_;
  if (buffer_ >= 0 && !in_place) buffers.insert(buffer_);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].overwritten(layout_.kind == Kind::tuple ? part_of(term, i) : Term(), buffers);
  }
}

void Slot::store(const Term& term) const {
  if (term.unset()) return;
  if (layout_.kind == Kind::scalar) cell_.store(widen(term.scalar(), layout_.type));
  if (layout_.kind == Kind::array) {
    const bool in_place = term.array().fills_buffer && term.array().buffer == buffer_;
    cell_.store(in_place ? term[0].scalar() : copy_into(*context_, cell_.load(), layout_.type, term, span_));
    for (std::size_t d = 0; d < sizes_.size(); ++d) {
      if (sizes_[d].type() != Machine::none) sizes_[d].store(term.shape()[d].size);
    }
  }
  if (layout_.kind == Kind::tuple) {
    for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i].store(term[i]);
  }
  if (layout_.kind == Kind::alternatives) {
    const auto store_alternative = [&](const Term& alternative) {
      const auto number = find_alternative(layout_.parts, alternative) - layout_.parts.begin();
      cell_.store(context_->builder.integer(number));
      parts_[number].store(alternative);
      return Term();
    };
    dispatch(*context_, term, store_alternative, span_);
  }
}

}  // namespace mote::ir
