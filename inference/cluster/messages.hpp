// Values as the bytes that go between ranks, in the encoding of checkpoints.
#pragma once

#include <mote/result.hpp>
#include <string>

#include "inference/journal/archive.hpp"

namespace mote::inference {

void transfer(Archive& archive, Diagnostic& diagnostic);
// What a method fills in, but for the draws.
void transfer(Archive& archive, Result& result);

template <class T>
std::string pack(T& value) {
  std::string bytes;
  Archive([&](std::string_view more) { bytes += more; })(value);
  return bytes;
}

template <class T>
T unpack(std::string_view bytes) {
  T value{};
  try {
    Archive{bytes}(value);
  } catch (const Malformed&) {
    throw Error("the ranks do not understand each other; they must all run the same build of mote");
  }
  return value;
}

}  // namespace mote::inference
