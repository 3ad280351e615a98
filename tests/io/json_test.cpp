#include <mote/output.hpp>

#include "loading.hpp"

namespace mote::test {
namespace {

std::string reals(const std::string& text) { return loaded("data y: real[N]", json(text)); }

TEST(Json, ReadsWhatStanPythonAndRWrite) {
  EXPECT_EQ(reals(R"({"y": [1, null, NaN, "NaN", NA, "inf", -Infinity, "2.5", true]})"),
            "y = [1, NA, NA, NA, NA, inf, -inf, 2.5, 1]");
  EXPECT_EQ(reals("\uFEFF"
                  R"({"about": {"y": ["a \" NaN"]}, "N": 1, "y": [1e-3]})"),
            "y = [0.001]");
  EXPECT_EQ(loaded("data n: int\ndata k: int[2]", json(R"({"n": [3.0], "k": [9007199254740993, 1e18]})")),
            "n = 3; k = [9007199254740993, 1000000000000000000]");
  EXPECT_EQ(loaded("data r: int[T, *]", json(R"({"r": [[1, 2], [], [null]]})")), "r = [[1, 2], [], [NA]]");
  EXPECT_EQ(loaded("data a: int[I, J, K]", json(R"({"a": [[[1], [2]]]})")), "a = [[[1], [2]]]");
  EXPECT_EQ(loaded("data X: real[N, K] from a, b", json(R"({"b": [3, 4], "a": [1, 2]})")), "X = [[1, 3], [2, 4]]");
  EXPECT_EQ(loaded("data X: real[N, K] from a, b", json(R"({"X": [[1, 2]]})")), "X = [[1, 2]]");
}

TEST(Json, AnEmptyListTakesTheOtherSizesFromItsDeclaration) {
  const Dataset dataset = load("data X: real[N, K]\ndata b: real[K]", json(R"({"X": [], "b": [1, 2]})"));
  EXPECT_THAT(dataset.arrays[0].shape, testing::ElementsAre(0, 2));
}

TEST(Json, ErrorsNameTheLineAndTheElement) {
  EXPECT_EQ(reals("{\"y\": [1,\r\n\"two\"\n]}"), "d.json:2: error: y[1] must be a number, but is `two`");
  EXPECT_THAT(loaded("data m: int[R, C] in [0, 5]", json("{\"m\": [[1, 2],\n[3,\n6\n]]}")),
              says("d.json:3", "m[1,1]", "is 6"));
  EXPECT_THAT(loaded("data m: int[R, C]", json("{\"m\": [[1, 2],\n[3]]}")),
              says("d.json:2", "m[1] has 1 value,", "*]"));
  EXPECT_THAT(loaded("data k: int", json(R"({"k": 18446744073709551615})")), says("64 bits"));
  EXPECT_THAT(reals("{\"y\": [1],\n\"y\": [2]}"), says("d.json:2", "twice", "line 1"));
  EXPECT_THAT(reals("{\"y\": [1,\n\n2,]}"), says("d.json:3", "not valid JSON", "']'"));
  EXPECT_THAT(reals(R"({"y": [1, [2]]})"), says("mixes"));
  EXPECT_THAT(reals(R"({"y": [[], 2]})"), says("mixes"));
  EXPECT_THAT(reals(R"({"y": 1})"), says("declared as a list", "given as a single value"));
  EXPECT_THAT(reals(R"({"y": {"0": 1}})"), says("object"));
  EXPECT_THAT(reals(R"([{"y": 1}])"), says("one JSON object"));
  EXPECT_THAT(reals(R"({"Y": [1]})"), says("did you mean `Y`"));
  EXPECT_THAT(reals(R"({"N": 3, "y": [1, 2]})"), says("N is given as 3", "makes it 2"));
  EXPECT_THAT(reals("{\"y\": " + std::string(100'000, '[')), says("32 deep"));
}

TEST(Json, ATraceHasAnAddressForEachElement) {
  const Folder folder;
  EXPECT_EQ(read_trace(folder.write("t.json", R"({"a": true, "z": [1, null, 2.5], "m": [[1], [2, 3]], "w[3]": 4})")),
            (Trace{{"a", 1}, {"z[0]", 1}, {"z[2]", 2.5}, {"m[0,0]", 1}, {"m[1,0]", 2}, {"m[1,1]", 3}, {"w[3]", 4}}));
  EXPECT_THAT(error_of([&] { read_trace(folder.write("t.json", R"({"z": [1], "z[0]": 2})")); }), says("z[0]", "twice"));
  EXPECT_EQ(read_trace(folder.write("t.json", R"({"m": [[4]]})"), 1), (Trace{{"m[1,1]", 4}}));
  EXPECT_THAT(error_of([&] { read_trace(folder / "none.json"); }), says("none.json", "No such file"));
}

}  // namespace
}  // namespace mote::test
