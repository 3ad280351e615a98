#include <fmt/format.h>

#include <mote/data.hpp>
#include <mote/error.hpp>

#include "io/files.hpp"

namespace mote {
namespace {

std::int64_t length_of(const Values::Items& items) {
  return std::visit([](const auto& vector) { return static_cast<std::int64_t>(vector.size()); }, items);
}

}  // namespace

Values::Values(std::vector<double> items)
    : items_(std::make_shared<Items>(std::move(items))), lengths_{{length_of(*items_)}} {}

Values::Values(std::vector<std::int64_t> items)
    : items_(std::make_shared<Items>(std::move(items))), lengths_{{length_of(*items_)}} {}

Values::Values(std::vector<std::string> labels)
    : items_(std::make_shared<Items>(std::move(labels))), lengths_{{length_of(*items_)}} {}

Values::Values(const std::vector<std::vector<double>>& rows) : lengths_{{std::ssize(rows)}, {}} {
  std::vector<double> items;
  for (const std::vector<double>& row : rows) {
    lengths_[1].push_back(std::ssize(row));
    items.insert(items.end(), row.begin(), row.end());
  }
  items_ = std::make_shared<Items>(std::move(items));
}

Values::Values(Items items, std::vector<std::int64_t> shape) : items_(std::make_shared<Items>(std::move(items))) {
  const std::int64_t length = length_of(*items_);
  std::int64_t count = 1;
  bool valid = true;
  for (const std::int64_t size : shape) valid = valid && size >= 0 && !__builtin_mul_overflow(count, size, &count);
  if (!valid || count != length) {
    throw Error(fmt::format("{} values do not fill the shape [{}]", length, fmt::join(shape, ", ")));
  }
  count = 1;
  for (const std::int64_t size : shape) {
    lengths_.emplace_back(count, size);
    count *= size;
  }
}

Data::Data(std::initializer_list<std::pair<std::string, Values>> values) {
  for (const auto& [name, value] : values) add(name, value);
}

Data Data::from_file(const std::filesystem::path& path) { return Data().add_file(path); }

Data& Data::add_file(const std::filesystem::path& path) {
  files_.push_back(io::read_large_file(path));
  return *this;
}

Data& Data::add_text(std::string text, std::string name) {
  files_.push_back(io::held_text(std::move(name), std::move(text)));
  return *this;
}

Data& Data::add(const std::string& name, Values values) {
  overrides_.insert_or_assign(name, std::move(values));
  return *this;
}

Data& Data::set(const std::string& name, std::string text) {
  overrides_.insert_or_assign(name, std::move(text));
  return *this;
}

}  // namespace mote
