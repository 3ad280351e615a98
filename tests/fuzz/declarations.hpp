// The kinds of data that a model can ask for. The readers see each input through every one of them.
#pragma once

#include <mote/data.hpp>

#include "frontend/parser.hpp"
#include "fuzz/target.hpp"
#include "io/bind.hpp"

namespace mote::fuzz {

inline void bind_to_each(const Data& data) {
  static const auto models = [] {
    std::vector<std::vector<DataDeclaration>> parsed;
    for (const std::string text : {
             "data y: real[N]\ndata k: int[N] in [0, 100]",
             "data y: real\ndata k: bool = true",
             "data y: int[N]\ndata N: int\ndata k: real[N - 1] in (0, N)",
             "data y: bool[N]",
             "data X: real[N, K] from y, k",
             "data y: real[N, K]",
             "data y: int[A, B, C]",
             "data y: real[N, *]",
             "data k: category[N] of G\ndata y: real[N]",
             "data t: date[N] every 7\ndata y: real[N]",
             "data t: date[N]",
             "data k: int[N] every 1\ndata y: real[N]",
         }) {
      parsed.push_back(frontend::parse_file(std::make_shared<const Source>("model.mote", text + "\nreturn 0\n")).data);
    }
    return parsed;
  }();
  for (const auto& declarations : models) attempt([&] { io::bind(declarations, data); });
}

}  // namespace mote::fuzz
