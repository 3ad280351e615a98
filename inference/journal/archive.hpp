// Turns state into bytes, or bytes into state. A type says once what it consists of, in a function
// `transfer(Archive&, Type&)`, and that serves both ways. docs/checkpoints.md gives the encoding.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace mote::inference {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they lie in memory");

// The bytes cannot be the state that was asked for.
struct Malformed : std::exception {};

class Archive {
 public:
  using Sink = std::function<void(std::string_view)>;
  explicit Archive(Sink sink) : sink_(std::move(sink)) {}
  explicit Archive(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool loads() const { return !sink_; }
  [[nodiscard]] bool exhausted() const { return rest_.empty(); }
  // For what the code that uses loaded state relies on to stay within its arrays.
  void require(bool holds) const {
    if (loads() && !holds) throw Malformed();
  }

  template <class... Values>
  void operator()(Values&... values) {
    (pass(values), ...);
  }

  // Only when saving.
  void put(std::string_view bytes) const { sink_(bytes); }

  // Numbers whose count both sides know.
  template <class Number>
  void numbers(std::span<Number> values) {
    const std::span<char> bytes(reinterpret_cast<char*>(values.data()), values.size_bytes());
    if (!loads()) return put({bytes.data(), bytes.size()});
    require(bytes.size() <= rest_.size());
    rest_.remove_prefix(rest_.copy(bytes.data(), bytes.size()));
  }

  // Part of a kernels::Array, through a buffer of bounded size.
  template <template <class> class Array, class Number>
  void device(Array<Number>& array, std::int64_t first, std::int64_t count) {
    for (const std::int64_t end = first + count; first < end; first += piece) {
      const std::int64_t size = std::min(piece, end - first);
      std::vector<Number> values = loads() ? std::vector<Number>(size) : array.read(first, size);
      numbers(std::span(values));
      if (loads()) array.write(values, first);
    }
  }

  // How many elements follow, each of at least so many bytes.
  std::size_t count(std::size_t size, std::size_t element_bytes) {
    pass(size);
    require(size <= rest_.size() / element_bytes);
    return size;
  }

 private:
  static constexpr std::int64_t piece = 1 << 17;

  template <class Value>
  void pass(Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      auto word = static_cast<std::int64_t>(value);
      numbers(std::span(&word, 1));
      value = static_cast<Value>(word);
      require(static_cast<std::int64_t>(value) == word);
    } else if constexpr (std::is_floating_point_v<Value>) {
      numbers(std::span(&value, 1));
    } else if constexpr (requires { value.transfer(*this); }) {
      value.transfer(*this);
    } else {
      transfer(*this, value);
    }
  }

  template <class List>
  void pass_list(List& values) {
    using Element = typename List::value_type;
    constexpr bool packed = std::is_arithmetic_v<Element> || std::is_same_v<Element, std::byte>;
    values.resize(count(values.size(), packed ? sizeof(Element) : sizeof(std::int64_t)));
    if constexpr (packed) {
      numbers(std::span(values));
    } else {
      for (Element& value : values) pass(value);
    }
  }
  void pass(std::string& text) { pass_list(text); }
  template <class Element>
  void pass(std::vector<Element>& values) {
    pass_list(values);
  }
  template <class Element, std::size_t Size>
  void pass(std::array<Element, Size>& values) {
    for (Element& value : values) pass(value);
  }
  template <class First, class Second>
  void pass(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class Value>
  void pass(std::optional<Value>& value) {
    bool present = value.has_value();
    pass(present);
    if (!present) return value.reset();
    pass(value ? *value : value.emplace());
  }

  Sink sink_;
  std::string_view rest_;
};

// Passes some state through an archive.
using State = std::function<void(Archive&)>;

// Whether all the values lie in [low, high].
template <class Values>
bool all_within(const Values& values, std::int64_t low, std::int64_t high) {
  return std::ranges::all_of(values, [&](std::int64_t value) { return low <= value && value <= high; });
}

// Whether the values cut [0, size) into consecutive ranges.
template <class Values>
bool are_bounds(const Values& values, std::int64_t size) {
  return values.size() > 1 && std::ranges::is_sorted(values) && values.front() == 0 && values.back() == size;
}

}  // namespace mote::inference
