// Binds declarations written in the language, and shows the outcome as text that a test can compare.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <mote/data.hpp>
#include <mote/dataset.hpp>
#include <string>

namespace mote::test {

Data csv(std::string text);
Data json(std::string text);

Dataset load(const std::string& declarations, const Data& data = {});

// "y = [1, NA]; n = 3", or the error's message.
std::string loaded(const std::string& declarations, const Data& data = {});

// The message of the Error that `action` throws.
std::string error_of(const std::function<void()>& action);

template <typename... Parts>
auto says(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr("error: "), testing::HasSubstr(parts)...);
}

// A fresh folder that is removed with its contents.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] std::filesystem::path write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::ptrdiff_t count() const;

 private:
  std::filesystem::path path_;
};

}  // namespace mote::test
