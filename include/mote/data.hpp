// The data given to a model: files, overrides and values in memory. They are matched with the model's
// declarations, and checked, when the model is run.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace mote {

// A scalar or an array in memory. NaN and the empty label are missing values, and dates are labels such as
// "2024-01-31".
class Values {
 public:
  using Items = std::variant<std::vector<double>, std::vector<std::int64_t>, std::vector<std::string>>;

  Values(double scalar) : Values(std::vector<double>{scalar}, {}) {}
  Values(std::integral auto scalar) : Values(std::vector<std::int64_t>{static_cast<std::int64_t>(scalar)}, {}) {}
  Values(std::initializer_list<double> items) : Values(std::vector<double>(items)) {}
  template <std::convertible_to<std::string> Label>
  Values(std::initializer_list<Label> labels) : Values(std::vector<std::string>(labels.begin(), labels.end())) {}
  Values(std::initializer_list<std::vector<double>> rows) : Values(std::vector<std::vector<double>>(rows)) {}
  Values(std::vector<double> items);
  Values(std::vector<std::int64_t> items);
  Values(const std::vector<int>& items) : Values(std::vector<std::int64_t>(items.begin(), items.end())) {}
  Values(std::vector<std::string> labels);
  // A matrix, or ragged rows.
  Values(const std::vector<std::vector<double>>& rows);
  // Items in row-major order. Throws unless they fill `shape`, which is empty for a scalar.
  Values(Items items, std::vector<std::int64_t> shape);

  [[nodiscard]] const Items& items() const { return *items_; }
  // For each level of nesting, outermost first, the length of every list at that level.
  [[nodiscard]] const std::vector<std::vector<std::int64_t>>& lengths() const { return lengths_; }

 private:
  std::shared_ptr<const Items> items_;
  std::vector<std::vector<std::int64_t>> lengths_;
};

// Copies share the files' contents and the values.
class Data {
 public:
  struct File {
    std::string name;
    std::string_view text;
    // Keeps the text alive.
    std::shared_ptr<const void> owner;
  };

  Data() = default;
  // {{"flow", 1120.0}, {"seen", {1.0, 2.0}}}
  Data(std::initializer_list<std::pair<std::string, Values>> values);
  static Data from_file(const std::filesystem::path& path);

  // Reads a JSON or CSV file now. A name may come from one file only.
  Data& add_file(const std::filesystem::path& path);
  // The contents of such a file; `name` stands for it in messages.
  Data& add_text(std::string text, std::string name = "data");
  // Overrides files and defaults, and replaces what was given under `name` before.
  Data& add(const std::string& name, Values values);
  // The same from text, as in `--set name=text`: a number, `NA`, a label, or a list such as `[1, NA, 3]`.
  Data& set(const std::string& name, std::string text);

  [[nodiscard]] bool empty() const { return files_.empty() && overrides_.empty(); }
  [[nodiscard]] const std::vector<File>& files() const { return files_; }
  [[nodiscard]] const std::map<std::string, std::variant<std::string, Values>>& overrides() const { return overrides_; }

 private:
  std::vector<File> files_;
  std::map<std::string, std::variant<std::string, Values>> overrides_;
};

}  // namespace mote
