// Calendar dates as days since 1970-01-01.
#pragma once

#include <cstdint>
#include <string>

#include "io/column.hpp"

namespace mote::io {

// Replaces the codes of a column of dates by days. Day-first or month-first order is the one that reads every date;
// where both do and they disagree, the column is refused.
void resolve_dates(Column& column);

// 2024-01-31
std::string date_text(std::int64_t days);

}  // namespace mote::io
