#include "io/checkpoint_file.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>

namespace mote::io {
namespace {

constexpr std::string_view magic = "MOTECKPT";
constexpr std::uint64_t version = 1;
constexpr std::size_t header_size = magic.size() + sizeof(version);

template <class Number>
std::string_view bytes_of(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

Error damage() { return Error("it is damaged or cut short"); }

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw damage();
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

template <class Number>
Number take(std::string_view& bytes) {
  Number number = 0;
  take(bytes, sizeof(number)).copy(reinterpret_cast<char*>(&number), sizeof(number));
  return number;
}

template <class Number>
Number take_last(std::string_view& bytes) {
  std::string_view end = bytes;
  bytes = take(end, bytes.size() - sizeof(Number));
  return take<Number>(end);
}

// A checkpoint can be as large as the memory of the run, so it is not copied.
Data::File mapped(const std::filesystem::path& path) {
  const auto failure = [] { return Error(std::generic_category().message(errno)); };
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw failure();
  if (!S_ISREG(status.st_mode)) throw Error("it is not a plain file");
  const File file(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!file || fstat(fileno(file.get()), &status) != 0) throw failure();
  if (status.st_size == 0) throw Error("it is empty");
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (start == MAP_FAILED) throw failure();
  return {path, {static_cast<const char*>(start), size}, {start, [size](void* mapping) { munmap(mapping, size); }}};
}

}  // namespace

// Given a null pointer, zlib would start afresh.
std::uint32_t checksum(std::string_view bytes, std::uint32_t earlier) {
  return bytes.empty() ? earlier : crc32_z(earlier, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

CheckpointWriter::CheckpointWriter(const std::filesystem::path& path) : file_(path), section_start_(header_size) {
  write(magic);
  write(bytes_of(version));
}

void CheckpointWriter::write(std::string_view bytes) {
  if (bytes.empty()) return;
  file_.write(bytes);
  checksum_ = checksum(bytes, checksum_);
  size_ += bytes.size();
}

void CheckpointWriter::end_section(std::string_view name) {
  directory_ += bytes_of(size_ - std::exchange(section_start_, size_));
  directory_ += bytes_of(name.size());
  directory_ += name;
}

void CheckpointWriter::commit() {
  write(directory_);
  write(bytes_of(section_start_));
  file_.write(bytes_of(checksum_));
  file_.commit();
}

CheckpointSections read_checkpoint(const std::filesystem::path& path) {
  const Data::File file = mapped(path);
  std::string_view bytes = file.text;
  if (!magic.starts_with(bytes.substr(0, magic.size()))) throw Error("it is not a checkpoint, or its start is damaged");
  if (const auto stated = take_last<std::uint32_t>(bytes); stated != checksum(bytes))
    throw Error("it is damaged or cut short, for its checksum does not match");
  take(bytes, magic.size());
  if (const auto found = take<std::uint64_t>(bytes); found != version)
    throw Error(fmt::format("its format has version {}, and this mote reads only version {}", found, version));

  const auto directory_start = take_last<std::uint64_t>(bytes);
  std::string_view bodies = take(bytes, directory_start - header_size);
  CheckpointSections contents{.owner = file.owner};
  while (!bytes.empty()) {
    const std::string_view body = take(bodies, take<std::uint64_t>(bytes));
    const auto name_size = take<std::uint64_t>(bytes);
    contents.sections.emplace_back(take(bytes, name_size), body);
  }
  if (!bodies.empty()) throw damage();
  return contents;
}

}  // namespace mote::io
