// Values as the bytes that go between ranks, all of which run one build of mote.
//
// A type is copied bit by bit if it can be. Any other has a `transfer`, which lists its fields for both directions.
#pragma once

#include <cstring>
#include <mote/result.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/address.hpp"

namespace mote::inference {

class Packet {
 public:
  template <class T>
  [[nodiscard]] static std::string pack(T& value) {
    Packet packet;
    packet(value);
    return std::move(packet.bytes_);
  }

  template <class T>
  [[nodiscard]] static T unpack(std::string bytes) {
    Packet packet;
    packet.bytes_ = std::move(bytes);
    packet.reads_ = true;
    T value{};
    packet(value);
    return value;
  }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (field(fields), ...);
  }
  [[nodiscard]] bool reads() const { return reads_; }

 private:
  template <class T>
  void field(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      copy(&value, sizeof(T));
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      field(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        copy(value.data(), size * sizeof(typename T::value_type));
      } else {
        for (auto& item : value) field(item);
      }
    } else {
      transfer(*this, value);
    }
  }
  void copy(void* data, std::size_t size);

  std::string bytes_;
  std::size_t read_ = 0;
  bool reads_ = false;
};

void transfer(Packet& packet, kernels::Address& address);
void transfer(Packet& packet, Diagnostic& diagnostic);
// All but the draws.
void transfer(Packet& packet, Summary& summary);
// What a method fills in.
void transfer(Packet& packet, Result& result);

}  // namespace mote::inference
