#include "io/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "io/bulk.hpp"

namespace mote::io {
namespace {

constexpr std::size_t largest_file = std::size_t{1} << 32;

Error unreadable(const std::filesystem::path& path, const std::string& cause) {
  return Error(fmt::format("cannot read `{}`: {}", path.string(), cause));
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!file) throw unreadable(path, std::generic_category().message(errno));

  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  std::size_t step = no_size ? 1 << 16 : size + 1;
  std::string text;
  while (true) {
    const std::size_t filled = text.size();
    if (filled + step > largest_file) throw unreadable(path, "it is larger than the limit of 4 GiB");
    resize_large(text, filled + step);
    const std::size_t count = std::fread(text.data() + filled, 1, step, file.get());
    if (std::ferror(file.get()) != 0) throw unreadable(path, std::generic_category().message(errno));
    text.resize(filled + count);
    if (count < step) return text;
    step = text.size();
  }
}

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)) {
  namespace fs = std::filesystem;
  std::error_code fault;
  // Following links first replaces the file that a link points at, and keeps the link.
  target_ = fs::weakly_canonical(fs::absolute(path_, fault), fault);
  if (fault) throw failure(fault.message());
  const fs::file_status earlier = fs::status(target_, fault);
  if (fs::exists(earlier)) {
    if (!fs::is_regular_file(earlier)) throw failure("it is not a plain file");
    require(access(target_.c_str(), W_OK) == 0);
  }
  draft_ = target_.parent_path() / fmt::format(".mote-{:08x}.partial", std::random_device()());
  file_.reset(std::fopen(draft_.c_str(), "wbxe"));
  require(file_ != nullptr);
  if (fs::exists(earlier)) fs::permissions(draft_, earlier.permissions(), fault);
}

AtomicFile::~AtomicFile() {
  if (file_) unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  require(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void AtomicFile::commit() {
  require(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0);
  require(std::rename(draft_.c_str(), target_.c_str()) == 0);
  file_.reset();
}

Error AtomicFile::failure(std::string_view cause) const {
  return Error(fmt::format("cannot write `{}`: {}", path_.string(), cause));
}

void AtomicFile::require(bool succeeded) const {
  if (!succeeded) throw failure(std::generic_category().message(errno));
}

}  // namespace mote::io
