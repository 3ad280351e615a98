#include "io/files.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <mote/error.hpp>
#include <system_error>

namespace mote::io {
namespace {

constexpr std::size_t largest_file = std::size_t{1} << 32;

Error unreadable(const std::filesystem::path& path, const std::string& cause) {
  return Error(fmt::format("cannot read `{}`: {}", path.string(), cause));
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!file) throw unreadable(path, std::generic_category().message(errno));

  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  std::size_t step = no_size ? 1 << 16 : size + 1;
  std::string text;
  while (true) {
    const std::size_t filled = text.size();
    if (filled + step > largest_file) throw unreadable(path, "it is larger than the limit of 4 GiB");
    text.resize(filled + step);
    const std::size_t count = std::fread(text.data() + filled, 1, step, file.get());
    if (std::ferror(file.get()) != 0) throw unreadable(path, std::generic_category().message(errno));
    text.resize(filled + count);
    if (count < step) return text;
    step = text.size();
  }
}

}  // namespace mote::io
