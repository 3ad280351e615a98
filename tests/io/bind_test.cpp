#include <cmath>

#include "loading.hpp"

namespace mote::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

TEST(Sources, AnOverrideBeatsAFileWhichBeatsADefault) {
  const std::string model = "data a: real = 1\ndata b: real = 1\ndata c: real[3] = [1, NA, 3]";
  const Data data = json(R"({"a": 2, "b": 2, "other": 0})").set("a", " -3 ");
  EXPECT_EQ(loaded(model, data), "a = -3; b = 2; c = [1, NA, 3]");
  EXPECT_THAT(load(model, data).defaults_used, ElementsAre("c"));
  EXPECT_THAT(load(model, data).ignored_columns, ElementsAre("other"));
  EXPECT_EQ(loaded(model, Data().set("c", "[NA, inf, 2]").set("b", "NA")), "a = 1; b = NA; c = [NA, inf, 2]");
}

TEST(Sources, SlipsAreErrors) {
  const std::string model = "data level: int = 1\ndata y: real[N] = [1]";
  EXPECT_THAT(loaded(model, Data().set("levle", "4")), says("`levle`", "did you mean `level`"));
  EXPECT_THAT(loaded(model, Data().set("level", "1.5")), says("an integer", "`1.5`"));
  EXPECT_THAT(loaded(model, Data().set("level", "")), says("nothing"));
  EXPECT_THAT(loaded(model, Data().set("y", "[1, 2")), says("cannot set `y`"));
  EXPECT_THAT(loaded(model, csv("y\n1\n").add_text("\n{\"y\": [1]}", "e.json")), says("e.json:2", "twice", "d.csv:1"));
  EXPECT_THAT(loaded(model, json(R"({"q": 1})")), says("none of the names"));
  EXPECT_THAT(loaded("data y: real[N]"), says("m.mote:1", "--data"));
  EXPECT_THAT(loaded("data k: int[2] = [1, 2.5]"), says("m.mote:1:22", "k[1]"));
  EXPECT_THAT(loaded(model, json(R"({"y": [2], "levle": 4})")), HasSubstr("warning: `levle` is ignored"));
}

TEST(Sources, SeveralFilesFillOneModel) {
  EXPECT_EQ(loaded("data y: real[N]\ndata s: real", csv("id,y\n1,2\n").add_text(R"({"s": 3, "id": 1})")),
            "y = [2]; s = 3");
}

TEST(Sources, UndeclaredObservationsMayBeAbsent) {
  const std::string model = R"(observe("y", Normal(0, 1)))";
  EXPECT_EQ(loaded(model), "");
  EXPECT_EQ(loaded(model, json(R"({"y": 2})")), "y = 2");
}

TEST(Sources, ValuesComeFromMemory) {
  const Data data{{"a", 1120.0}, {"k", 3}, {"v", {1.0, NAN}}, {"r", {{1.0, 2.0}, {3.0}}}, {"g", {"b", "a", ""}}};
  const std::string model = "data a: real\ndata k: int\ndata v: int[2]\ndata r: real[T, *]\ndata g: category[N] of G";
  EXPECT_EQ(loaded(model, data), "a = 1120; k = 3; v = [1, NA]; r = [[1, 2], [3]]; g = [1, 0, NA]; G: a|b");
  EXPECT_EQ(loaded("data m: int[R, C]", {{"m", Values(std::vector{1.0, 2.0}, {2, 1})}}), "m = [[1], [2]]");
  EXPECT_THAT(loaded("data m: int[R, C]", {{"m", {{1.0, 2.0}, {3.5, 4.0}}}}), says("m[1,0]", "3.5"));
  EXPECT_THAT(error_of([] { Values(std::vector{1.0}, {2, 2}); }), says("shape [2, 2]"));
  EXPECT_EQ(loaded("data flow: real", {{"flow", 1120.0}}), "flow = 1120");
  EXPECT_EQ(loaded("data k: int[N]", {{"k", {0, 0}}}), "k = [0, 0]");
  EXPECT_TRUE(Data().empty());
  EXPECT_FALSE(data.empty());
}

TEST(Sizes, ComeFromTheFirstArrayAndMustAgree) {
  const Data data = json("{\"y\": [1, 2, 3],\n\"s\": [1, 1]}");
  EXPECT_EQ(loaded("data y: real[J]\ndata s: real[J]", data),
            "d.json:2: error: `s` has 2 values, but J is 3, from `y`");
  EXPECT_THAT(load("data s: real[J - 1]\ndata y: real[J]", data).sizes, ElementsAre(Pair("J", 3)));
  EXPECT_THAT(loaded("data y: real[4]", data), says("3 values", "declared with 4"));
  EXPECT_THAT(loaded("data J: int = 2\ndata y: real[J]", data), says("J is 2"));
  EXPECT_THAT(loaded("data J: int = NA\ndata y: real[J]", data), says("J is missing"));
  EXPECT_EQ(loaded("data J: int\ndata y: real[J]", data), "J = 3; y = [1, 2, 3]");
}

TEST(Bounds, MayNameSizesAndScalars) {
  const std::string model = "data top: real = 2\ndata y: real[N] in (0, top * N]";
  EXPECT_EQ(loaded(model, csv("y\nNA\n4\n")), "top = 2; y = [NA, 4]");
  EXPECT_EQ(loaded(model, csv("y\n1\n0\n")), "d.csv:3: error: y[1] must lie in (0, 4], but is 0");
  EXPECT_THAT(loaded("data y: real in [0, inf)", Data().set("y", "inf")), says("but is inf"));
  EXPECT_THAT(loaded("data r: int[T, *] in [0, 1] = [[1], [], [0, 2]]"), says("m.mote:1", "r[2,1]"));
}

TEST(Labels, AreSortedAndSharedUnderOneCount) {
  const std::string model = "data home: category[N] of G\ndata away: category[N] of G";
  const Data data = csv("home,away\nSt Mary,\u00C5by\n\" Na \",A\u030Aby\nNA,St Mary\n");
  EXPECT_EQ(loaded(model, data), "home = [1, 0, NA]; away = [2, 2, 1]; G: Na|St Mary|\u00C5by");
  EXPECT_EQ(load(model, data).sizes.at("G"), 3);
  EXPECT_EQ(loaded("data m: category[N, 2] of G from a, b", csv("a,b\nz,x\nx,y\n")), "m = [[2, 0], [0, 1]]; G: x|y|z");
  EXPECT_EQ(loaded("data g: category[N] of G", json(R"({"g": [10, 9, "10"]})")), "g = [1, 0, 1]; G: 9|10");
  EXPECT_THAT(loaded("data g: category[N] of G", csv("g\nAa\naa\n")), HasSubstr("G: Aa|aa; d.csv:3: warning: g[1]"));
  EXPECT_THAT(loaded("data g: category[N] of G", csv("g\n\xC5 by\n")), says("d.csv:2", "UTF-8"));
  EXPECT_THAT(loaded("data g: category[N] of G\ndata w: real[G] = [1]", csv("g\na\nb\n")), says("G is 2"));
}

std::string dates(const std::string& cells) { return loaded("data d: date[T]", csv("d\n" + cells)); }

TEST(Dates, AreDaysSince1970InAnyUnambiguousForm) {
  for (const char* cells : {"2024-01-02\n2024-01-31", "2024/1/2\n20240131", "02/01/2024\n31/01/2024", "1/2/24\n1/31/24",
                            "2.1.2024\n31.01.2024", "2 Jan 2024\nJanuary 31, 2024", "2024-01-02 00:00:00\n31-Jan-24"}) {
    EXPECT_EQ(dates(cells), "d = [19724, 19753]") << cells;
  }
  EXPECT_THAT(dates("01/01/2024\n03/04/2024"), says("d.csv:3", "03/04/2024", "day-first"));
  EXPECT_THAT(dates("13/01/2024\n01/14/2024"), says("d.csv:3", "other order"));
  for (const char* cell : {"2023-02-29", "45292", "2024-01", "24-01-31", "2024-01-02 12:30"}) {
    EXPECT_THAT(dates(cell), says("d.csv:2", cell));
  }
}

TEST(Every, OrdersRowsAndFillsTheAbsentOnes) {
  const std::string model = "data y: real[T]\ndata week: date[T] every 7\ndata X: int[T, K] from a, b";
  const Data data = csv("week,y,a,b\n1970-01-22,2,3,4\n1970-01-01,NA,1,2\n1970-01-08,5,5,6\n");
  EXPECT_EQ(loaded(model, data), "y = [NA, 5, NA, 2]; week = [0, 7, 14, 21]; X = [[1, 2], [5, 6], [NA, NA], [3, 4]]");
  EXPECT_THAT(load(model, data).arrays[0].lines, ElementsAre(3, 4, 0, 2));
  EXPECT_EQ(loaded("data t: int[T] every 2\ndata r: int[T, *]\ndata w: int[K]",
                   json(R"({"t": [4, 0], "r": [[1], [2, 3]], "w": [8, 9]})")),
            "t = [0, 2, 4]; r = [[2, 3], [], [1]]; w = [8, 9]");
}

TEST(Every, RefusesRowsWithoutOnePlace) {
  const std::string model = "data year: int[T] every 2\ndata y: real[T] in [0, 9]";
  const auto with = [&](const std::string& rows) { return loaded(model, csv("year,y\n" + rows)); };
  EXPECT_THAT(with("2000,1\n2002,1\n2000,1\n"), says("d.csv:4", "repeats 2000 on line 2"));
  EXPECT_THAT(with("2000,1\n2003,1\n"), says("d.csv:3", "2003", "off the step"));
  EXPECT_THAT(with("2000,1\n,1\n"), says("d.csv:3", "missing"));
  EXPECT_THAT(with("-9223372036854775808,1\n9223372036854775806,1\n"), says("d.csv:3", "limit"));
  EXPECT_THAT(with("2004,10\n2000,1\n"), says("d.csv:2", "y[2]"));
  EXPECT_THAT(loaded(model, csv("year\n2002\n2000\n").set("y", "[1, 2]")), says("ambiguous"));
  EXPECT_THAT(loaded(model, json(R"({"year": [0, 4], "y": [1, 2, 3]})")), says("`y` has 3 rows"));
}

}  // namespace
}  // namespace mote::test
