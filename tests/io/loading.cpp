#include "loading.hpp"

#include <fmt/format.h>

#include <fstream>
#include <random>

#include "frontend/parser.hpp"
#include "io/bind.hpp"

namespace mote::test {
namespace {

std::string shown(const DataArray& array, std::size_t axis, std::size_t& next) {
  if (axis == array.shape.size()) {
    const std::size_t i = next++;
    if (!array.missing.empty() && array.missing.at(i) != 0) return "NA";
    return array.type == Type::real ? fmt::format("{}", array.reals.at(i)) : std::to_string(array.integers.at(i));
  }
  std::vector<std::string> items;
  for (std::int64_t i = 0; i < array.shape[axis]; ++i) {
    if (array.row_starts.empty()) {
      items.push_back(shown(array, axis + 1, next));
      continue;
    }
    std::vector<std::string> row(array.row_starts.at(i + 1) - array.row_starts.at(i));
    for (std::string& item : row) item = shown(array, 2, next);
    items.push_back(fmt::format("[{}]", fmt::join(row, ", ")));
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

Data csv(std::string text) { return Data().add_text(std::move(text), "d.csv"); }
Data json(std::string text) { return Data().add_text(std::move(text), "d.json"); }

Dataset load(const std::string& declarations, const Data& data) {
  return io::bind(frontend::parse_file(std::make_shared<Source>("m.mote", declarations + "\nskip\n")).data, data);
}

std::string loaded(const std::string& declarations, const Data& data) {
  try {
    const Dataset dataset = load(declarations, data);
    std::vector<std::string> parts;
    for (const DataArray& array : dataset.arrays) {
      std::size_t next = 0;
      parts.push_back(fmt::format("{} = {}", array.name, shown(array, 0, next)));
    }
    for (const auto& [count, labels] : dataset.labels)
      parts.push_back(fmt::format("{}: {}", count, fmt::join(labels, "|")));
    for (const Diagnostic& warning : dataset.warnings) parts.push_back(warning.render());
    return fmt::format("{}", fmt::join(parts, "; "));
  } catch (const Error& error) {
    return error.what();
  }
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

Folder::Folder() : path_(fmt::format("{}mote-{:x}", testing::TempDir(), std::random_device()())) {
  std::filesystem::create_directory(path_);
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Folder::write(const std::string& name, const std::string& text) const {
  std::ofstream(path_ / name, std::ios::binary) << text;
  return path_ / name;
}

std::ptrdiff_t Folder::count() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

}  // namespace mote::test
