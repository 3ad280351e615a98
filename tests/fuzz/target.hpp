// What the fuzzers share. A reader may refuse its input with an Error; any other exception, a crash, a hang or a
// sanitizer's report is a finding.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <mote/error.hpp>
#include <string>
#include <string_view>

namespace mote::fuzz {

// Each fuzzer defines it.
void read(const std::string& input);

template <class Reader>
void attempt(const Reader& reader) {
  try {
    reader();
  } catch (const Error& error) {
    if (error.diagnostic().message.empty()) std::abort();
  }
}

// The path of a file in memory, which has these bytes until the next call.
inline std::string file_with(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace mote::fuzz

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer's entry, once in each program.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  mote::fuzz::read(std::string(bytes, size));
  return 0;
}
