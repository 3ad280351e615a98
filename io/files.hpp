// Whole files in and out, with errors that name the path and the cause.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <mote/data.hpp>
#include <mote/error.hpp>
#include <string>
#include <string_view>

namespace mote::io {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// The bytes of a file or a pipe, or its first `most`.
std::string read_file(const std::filesystem::path& path, std::size_t most = SIZE_MAX);
// The same, on several threads where the file is worth it.
Data::File read_large_file(const std::filesystem::path& path);

Data::File held_text(std::string name, std::string text);

// The same for all paths that lead to one place, whether or not a file is there.
std::filesystem::path resolved(const std::filesystem::path& path);

// A file that appears whole or not at all: it is written under another name in the same folder, and commit() renames
// it. Until then an earlier file at the path stays as it was.
class AtomicFile {
 public:
  // Throws at once if the path cannot be written.
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void commit();
  // Removes what processes that were killed while they wrote to this path have left in its folder.
  void remove_older_drafts() const;

  [[nodiscard]] Error failure(std::string_view cause) const;

 private:
  void require(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::string draft_prefix_;
  std::filesystem::path draft_;
  File file_{nullptr, &std::fclose};
};

}  // namespace mote::io
