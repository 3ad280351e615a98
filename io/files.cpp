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

File open_to_read(const std::filesystem::path& path) {
  File file(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!file) throw unreadable(path, std::generic_category().message(errno));
  return file;
}

void check_size(const std::filesystem::path& path, std::uintmax_t size) {
  if (size >= largest_file) throw unreadable(path, "it passes the limit of 4 GiB");
}

// 0 for a pipe.
std::size_t size_of(const std::filesystem::path& path) {
  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  if (no_size) return 0;
  check_size(path, size);
  return size;
}

// Returns less than `count` only at the end of the file.
std::size_t read_into(char* place, std::size_t count, const File& file, const std::filesystem::path& path) {
  count = std::fread(place, 1, count, file.get());
  if (std::ferror(file.get()) != 0) throw unreadable(path, std::generic_category().message(errno));
  return count;
}

// weakly_canonical stops at a link to a file that is not there yet.
std::filesystem::path end_of_links(const std::filesystem::path& path, std::error_code& fault) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;
  fs::path place = fs::absolute(path, fault);
  for (int links = 0; links <= most_links; ++links) {
    place = fs::weakly_canonical(place, fault);
    std::error_code no_link;
    const fs::path next = fs::read_symlink(place, no_link);
    if (fault || no_link) return place;
    place = place.parent_path() / next;
  }
  fault = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  return {};
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t most) {
  const File file = open_to_read(path);
  std::string text;
  for (std::size_t step = size_of(path) + 1;; step = text.size()) {
    const std::size_t filled = text.size();
    check_size(path, filled);
    step = std::min(step, most - filled);
    text.resize(filled + step);
    text.resize(filled + read_into(text.data() + filled, step, file, path));
    if (text.size() < filled + step || text.size() == most) return text;
  }
}

Data::File read_large_file(const std::filesystem::path& path) {
  const std::size_t size = size_of(path);
  const std::size_t parts = parts_for(size);
  if (parts == 1) return held_text(path.string(), read_file(path));

  const auto bytes = std::make_shared_for_overwrite<char[]>(size);
  populate(bytes.get(), size);
  in_parallel(parts, [&](std::size_t part) {
    const std::size_t start = size * part / parts;
    const std::size_t count = size * (part + 1) / parts - start;
    const File file = open_to_read(path);
    if (fseeko(file.get(), static_cast<off_t>(start), SEEK_SET) != 0 ||
        read_into(bytes.get() + start, count, file, path) < count) {
      throw unreadable(path, "it changed while it was being read");
    }
  });
  return {path.string(), {bytes.get(), size}, bytes};
}

Data::File held_text(std::string name, std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {std::move(name), *owner, owner};
}

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code unknown;
  return end_of_links(path, unknown);
}

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)) {
  namespace fs = std::filesystem;
  std::error_code fault;
  // Following links first replaces the file that a link points at, and keeps the link.
  target_ = end_of_links(path_, fault);
  if (fault) throw failure(fault.message());
  const fs::file_status earlier = fs::status(target_, fault);
  if (fs::exists(earlier)) {
    if (!fs::is_regular_file(earlier)) throw failure("it is not a plain file");
    require(access(target_.c_str(), W_OK) == 0);
  }
  draft_prefix_ = fmt::format(".mote-{:016x}-", fs::hash_value(target_.filename()));
  draft_ = target_.parent_path() / fmt::format("{}{:08x}.partial", draft_prefix_, std::random_device()());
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

void AtomicFile::remove_older_drafts() const {
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(target_.parent_path(), unreadable)) {
    if (entry.path() != draft_ && entry.path().filename().string().starts_with(draft_prefix_))
      unlink(entry.path().c_str());
  }
}

Error AtomicFile::failure(std::string_view cause) const {
  return Error(fmt::format("cannot write `{}`: {}", path_.string(), cause));
}

void AtomicFile::require(bool succeeded) const {
  if (!succeeded) throw failure(std::generic_category().message(errno));
}

}  // namespace mote::io
