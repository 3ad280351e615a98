// Results as text and files, for people and for programs, and traces read from files.
#pragma once

#include <filesystem>
#include <mote/model.hpp>
#include <mote/options.hpp>
#include <mote/result.hpp>
#include <string>

namespace mote {

// One JSON object and a line break. Numbers round-trip; the others are "inf", "-inf" and "nan".
std::string to_json(const Result& result);
std::string to_json(const Density& density);

// Lines for a terminal, with long arrays abridged. Warnings are left to the caller.
std::string to_table(const Result& result);
std::string to_table(const Density& density);

// Writes the equally weighted draws as .csv, .json or ArviZ's .nc, with the seed, the model's hash and mote's version.
// The file appears whole or not at all.
void write_draws(const Result& result, const std::filesystem::path& path);
// Throws what write_draws would for this path, and leaves it as it is. Call it before a long run.
void check_draws_path(const std::filesystem::path& path);

// A JSON object of numbers, booleans and nested arrays of them, which give addresses such as `z[3]` and `m[1,2]`.
// Their indices count from `first_index`, which the model gives.
Trace read_trace(const std::filesystem::path& path, std::int64_t first_index = 0);

}  // namespace mote
