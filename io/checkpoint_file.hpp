// The frame of a checkpoint: named sections of bytes, with a version and a checksum. docs/checkpoints.md gives the
// format, which every later release must read.
#pragma once

#include <cstdint>
#include <vector>

#include "io/files.hpp"

namespace mote::io {

// The CRC-32 of the bytes, or of what gave `earlier` and then these.
std::uint32_t checksum(std::string_view bytes, std::uint32_t earlier = 0);

// The sections go straight to the file, which takes the place of an earlier one at commit().
class CheckpointWriter {
 public:
  explicit CheckpointWriter(const std::filesystem::path& path);

  void write(std::string_view bytes);
  void end_section(std::string_view name);
  void commit();

 private:
  AtomicFile file_;
  std::uint32_t checksum_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t section_start_ = 0;
  std::string directory_;
};

struct CheckpointSections {
  std::vector<std::pair<std::string, std::string_view>> sections;
  // Keeps the bytes mapped.
  std::shared_ptr<const void> owner;
};

// The message of the Error is only the cause, such as "it is not a checkpoint".
CheckpointSections read_checkpoint(const std::filesystem::path& path);

}  // namespace mote::io
