// Chooses the source of each declaration: an override, else the one file that has it, else its default.
#pragma once

#include <mote/data.hpp>
#include <optional>
#include <vector>

#include "io/column.hpp"

namespace mote::io {

struct Sources {
  // One for each declaration; nothing where no source has it.
  std::vector<std::optional<Column>> columns;
  // With their columns taken.
  std::vector<FileContents> files;
};

Sources read_sources(const std::vector<DataDeclaration>& declarations, const Data& data);

// Says where a declaration that nothing filled was looked for.
Error absence(const DataDeclaration& declaration, const std::vector<FileContents>& files);

}  // namespace mote::io
