#include "api/row_parser.hpp"

#include "io/bind.hpp"

namespace mote::api {
namespace {

// A message about the table's only row gives that row's number in the series.
Dataset bind_as_row(const std::vector<DataDeclaration>& declarations, const Data& data, std::int64_t row) {
  try {
    return io::bind(declarations, data);
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    const std::size_t index = diagnostic.message.find("[0");
    if (index != std::string::npos) diagnostic.message.replace(index + 1, 1, std::to_string(row));
    throw Error(std::move(diagnostic));
  }
}

}  // namespace

// Sizes and bounds are checked when the row is taken, so each size here has a name of its own.
RowParser::RowParser(const Endless& endless) {
  for (const Stream& stream : endless.streams) {
    const DataDeclaration& declared = endless.file.data[stream.declaration];
    DataDeclaration loose{
        .name = declared.name, .span = declared.span, .kind = declared.kind, .columns = declared.columns};
    for (std::size_t d = 0; d < stream.past.shape.size(); ++d)
      loose.sizes.push_back(
          {.kind = Formula::Kind::name, .name = "size " + std::to_string(d) + " of " + declared.name});
    as_table_.push_back(loose);
    loose.sizes.erase(loose.sizes.begin());
    loose.columns.clear();
    as_object_.push_back(std::move(loose));
  }
}

std::optional<std::vector<std::vector<double>>> RowParser::parse(std::string_view line, std::int64_t row) {
  const std::size_t start = line.find_first_not_of(" \t\r\n");
  const bool blank = start == std::string_view::npos;
  if (blank && !header_.empty() && header_.find_first_of(",;\t") == std::string::npos)
    throw Error("a blank line in a single column may be a missing value or nothing; write NA for a missing value");
  if (blank) return std::nullopt;
  const bool object = header_.empty() && line[start] == '{';
  if (!object && header_.empty()) {
    header_ = std::string(line) + '\n';
    return std::nullopt;
  }
  Data data;
  data.add_text(header_ + std::string(line), object ? "input.json" : "input.csv");
  Dataset dataset = object ? io::bind(as_object_, data) : bind_as_row(as_table_, data, row);
  std::vector<std::vector<double>> values;
  for (DataArray& array : dataset.arrays) {
    if (!object && array.shape[0] == 0) return std::nullopt;
    array.shape = {1};
    values.push_back(row_of(array, 0));
  }
  return values;
}

}  // namespace mote::api
