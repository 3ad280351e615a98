// The examples in docs/checker.md are true, and the models that ship are proved clean.
#include <gmock/gmock.h>

#include <filesystem>
#include <mote/check.hpp>
#include <sstream>

#include "io/files.hpp"

namespace mote {
namespace {

using Marks = std::vector<std::pair<int, std::string>>;

Marks findings_of(const Model& model, const Data& data = {}, bool hmc = false) {
  Marks found;
  for (const Finding& finding : check(model, data, {.hmc = hmc}).findings) {
    found.emplace_back(finding.span.line(), finding.verdict == Verdict::violated ? name_of(finding.code) : "unknown");
  }
  return found;
}

TEST(Manual, EachCodeHasAnExampleAndAFix) {
  std::istringstream page(io::read_file("docs/checker.md"));
  std::map<std::string, std::vector<bool>> examples;
  std::string heading;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("### ")) heading = line.substr(4);
    if (line != "```mote") continue;
    std::string text;
    Marks marks;
    for (int number = 1; std::getline(page, line) && line != "```"; ++number) {
      text += line + '\n';
      if (line.ends_with("# " + heading)) marks.emplace_back(number, heading);
    }
    EXPECT_EQ(findings_of(Model::from_string(text), {}, heading.starts_with("hmc")), marks) << text;
    examples[heading].push_back(marks.empty());
  }
  for (int code = 0; code <= static_cast<int>(Code::hmc_random_support); ++code) {
    const std::string name(name_of(static_cast<Code>(code)));
    EXPECT_THAT(examples[name], testing::ElementsAre(false, true)) << name;
  }
}

TEST(ShippedModels, EveryExampleIsProvedForAllData) {
  for (const auto& entry : std::filesystem::directory_iterator("examples")) {
    if (entry.path().extension() != ".mote") continue;
    EXPECT_EQ(findings_of(Model::from_file(entry.path())), Marks()) << entry.path();
  }
}

TEST(ShippedModels, AreProvedForTheirDataAndForAll) {
  for (const auto& [model, data] : {std::pair{"examples/coal", "coal.json"},
                                    {"examples/dose", "dose.json"},
                                    {"examples/eight_schools", "eight_schools.json"},
                                    {"bench/speed/branching", ""},
                                    {"bench/speed/pedestrian", ""},
                                    {"bench/speed/dose", "dose.json"},
                                    {"bench/speed/eight_schools", "eight_schools.json"},
                                    {"bench/speed/flu", "flu.json"},
                                    {"bench/speed/nile", "nile.csv"},
                                    {"bench/speed/volatility", "returns.json"}}) {
    const Model parsed = Model::from_file(std::string(model) + ".mote");
    EXPECT_EQ(findings_of(parsed), Marks()) << model;
    if (*data == '\0') continue;
    EXPECT_EQ(findings_of(parsed, Data::from_file(std::string("examples/") + data)), Marks()) << model;
  }
}

}  // namespace
}  // namespace mote
