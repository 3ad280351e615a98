#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "loading.hpp"

namespace mote::test {
namespace {

using testing::HasSubstr;

std::string reals(const std::string& text) { return loaded("data y: real[N]", csv(text)); }
std::string integers(const std::string& text) { return loaded("data y: int[N]", csv(text)); }

TEST(Csv, ReadsEveryWayThatATableIsSaved) {
  for (const char* text : {
           "id,y\n1,1.5\n2,\n3,-3\n",
           "id,y\r1,1.5\r2,NaN\r3,-3",
           "\uFEFFReadings, week 3\r\n\r\n\"id\";\" Y \"\r\n1;1,5\r\n2;NA\r\n3;-3,0\r\n\r\n",
           "id\ty\tnote\n1\t1.5\t\n2\t\ta, b\n\t-3\t5\" pipe\n",
           "sep=;\nid;y;\n1;1.5;\n;;\n2;#N/A;\n  \n3;\u22123;\n;;\n",
           "id, y\n1, +15e-1\n\n2, null\n3, \"-3\"\n",
           "note,y\n\"two\nlines\",\"1,5\"\n\"say \"\"hi\"\"\",n/a\nc,-3\n",
           "y\n1,5\n\"\"\n-3\n\n\n",
           "Y, by year\nyear,y\n1,1.5\n2,\n3,-3\n",
           "y\n\nyear|y\n1|1.5\n2|\n3|-3\n",
           "\"Title with one quote\n,y\u00A0\n0,1.5\n1,\n2,-3\n",
       }) {
    EXPECT_EQ(reals(text), "y = [1.5, NA, -3]") << text;
  }
}

TEST(Csv, ThousandsNeedAKnownDecimalMark) {
  EXPECT_EQ(reals("id,y\n1,\"1,234\"\n2,0.5\n"), "y = [1234, 0.5]");
  EXPECT_EQ(reals("id;y\n1;1.234\n2;1.234.567,5\n3;1\u00A0000\n"), "y = [1234, 1234567.5, 1000]");
  EXPECT_EQ(reals("id;y\n1;1,234\n"), "y = [1.234]");
  EXPECT_EQ(reals("id;y\n1;1.234\n2;0.125\n"), "y = [1.234, 0.125]");
  EXPECT_EQ(reals("id,y\n1,1.234\n"), "y = [1.234]");
  EXPECT_THAT(reals("id,y\n1,\"1,234\"\n"), says("d.csv:2", "`1,234`", "ambiguous"));
  EXPECT_THAT(reals("id;y\n1;7\n2;1.234\n"), says("d.csv:3", "`1.234`", "ambiguous"));
  EXPECT_THAT(reals("id;y\n1;1,5\n2;2.5\n"), says("d.csv:3", "`2.5`", "`1,5` on line 2"));
  EXPECT_THAT(reals("id,y\n1,0.5\n2,\"12,34,5\"\n"), says("d.csv:3", "must be a number"));
}

TEST(Csv, IntegersAreExact) {
  EXPECT_EQ(integers("y\n3.0\nTRUE\n1e3\n9007199254740993.0\n-9223372036854775808\n"),
            "y = [3, 1, 1000, 9007199254740993, -9223372036854775808]");
  EXPECT_THAT(integers("y\n1\n2.5\n"), says("d.csv:3", "y[1]", "an integer", "`2.5`"));
  EXPECT_THAT(integers("y\n9223372036854775808\n"), says("64 bits"));
  EXPECT_EQ(loaded("data y: bool[N]", csv("y\ny\nFalse\n1.0\nno\n")), "y = [1, 0, 1, 0]");
  EXPECT_THAT(loaded("data y: bool[N]", csv("y\n2\n")), says("d.csv:2", "true or false"));
}

TEST(Csv, ABadCellIsQuotedWithItsLineColumnAndElement) {
  EXPECT_EQ(reals("note,Y\n\"a\nb\",1\n\nc,two\n"),
            "d.csv:5: error: y[1], in column `Y`, must be a number, but is `two`");
  for (const char* cell :
       {"<5", "12%", "1e999", "0x10", "(2)", "2-", "--2", "+-2", "10\u00B2", "#DIV/0!", "1 2", "-"}) {
    EXPECT_THAT(reals(fmt::format("y\n1\n{}\n", cell)), says("d.csv:3", cell));
  }
  EXPECT_THAT(reals("y\n\x1B[31m\n"), says("`\uFFFD[31m`"));
}

TEST(Csv, RefusesWhatWouldShiftOrLoseRows) {
  EXPECT_THAT(reals("y\n1\n\n3\n"), says("d.csv:3", "blank line"));
  EXPECT_THAT(reals("y,\n1,\n,\n3,\n"), says("d.csv:3", "blank line"));
  EXPECT_THAT(reals("id,y\n1,1,5\n"), says("d.csv:2", "3 cells"));
  EXPECT_THAT(reals("y,id\n1,1\n2\n"), says("d.csv:3", "1 cell,"));
  EXPECT_THAT(reals("y,note\n1,\"a\n2,b\n"), says("d.csv:2", "not closed"));
  EXPECT_THAT(reals("y,note\n1,\"a\n2,b\n3,\"c\"\n"), says("d.csv:2", "not closed"));
  EXPECT_THAT(reals("id,y\n1,1\nid,y\n2,2\n"), says("d.csv:3"));
  EXPECT_THAT(reals("id,y\na,1\nb,2\nTotal,3\n"), says("d.csv:4", "`Total`"));
  EXPECT_EQ(reals("id,y\ntotal,1\nfree,2\ntotal,3\n"), "y = [1, 2, 3]");
  EXPECT_THAT(loaded("data x: real[N]\ndata y: real[N]", csv("x,y\n1,2\n,\n3,4\n")),
              HasSubstr("y = [2, 4]; d.csv:3: warning"));
}

TEST(Csv, RefusesAFileWithoutOneClearTable) {
  EXPECT_THAT(reals(" \n"), says("d.csv:1", "empty"));
  EXPECT_THAT(reals("id,y\n"), says("d.csv:1", "no rows"));
  EXPECT_THAT(reals("y,Y\n1,2\n"), says("d.csv:1", "`y`", "`Y`"));
  EXPECT_THAT(reals({"\xFF\xFEy\0\n\0", 6}), says("UTF-8"));
  EXPECT_THAT(loaded("data flow: real[N]", csv("year;flows\n1;2\n")), says("d.csv:1", "did you mean `flows`"));
  EXPECT_THAT(loaded("data y: real[N]\ndata sigma: real[N]", csv("title\ny,sigam\n1,2\n")),
              says("d.csv:2", "no `sigma`", "did you mean `sigam`"));
}

TEST(Csv, LetterCaseCountsWhereTheModelHasBothNames) {
  EXPECT_EQ(loaded("data n: int[R]\ndata N: int[R]", csv("N,n\n1,2\n")), "n = [2]; N = [1]");
}

TEST(Csv, AColumnIsAScalarIfItsCellsAgree) {
  EXPECT_EQ(loaded("data a: real\ndata b: int", csv("a,b\n,2\n1,2\n")), "a = 1; b = 2");
  EXPECT_THAT(loaded("data a: real", csv("a\n1\n2\n")), says("d.csv:3", "single value"));
}

TEST(Csv, ColumnsMakeMatricesAndRaggedRows) {
  const Data table = csv("id,a,x,c\n1,1,2,\n2,,4,5\n3,,,\n");
  EXPECT_EQ(loaded("data X: real[N, K] from x, a\ndata a: int[N]", table),
            "X = [[2, 1], [4, NA], [NA, NA]]; a = [1, NA, NA]");
  EXPECT_EQ(loaded("data r: real[N, *] from a, x, c", table), "r = [[1, 2], [NA, 4, 5], []]");
  EXPECT_EQ(loaded("data z: real[N] from c", table), "z = [NA, 5, NA]");
  EXPECT_THAT(loaded("data X: real[N, 3] from a, x", table), says("2 columns"));
  EXPECT_THAT(loaded("data X: real[N, K] from a, dose", table), says("d.csv:1", "column `dose` for `X`"));
  EXPECT_THAT(loaded("data X: real[N, K] in [0, 4] from a, c", table), says("d.csv:3", "X[1,1], in column `c`,"));
  EXPECT_THAT(loaded("data x: real[N, K]", table), says("`from`"));
  EXPECT_THAT(load("data a: real[N]", table).ignored_columns, testing::ElementsAre("id", "x", "c"));
}

TEST(Csv, RandomTablesRoundTripInEveryDialect) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const char separator = ",;\t"[random() % 3];
    const char* ending = std::array{"\n", "\r\n", "\r"}[random() % 3];
    const bool comma = random() % 2 == 0;
    const char* quote = (comma && separator == ',') || random() % 2 == 0 ? "\"" : "";
    std::string text = fmt::format("note{}y{}", separator, ending);
    std::vector<double> values(1 + random() % 20);
    for (double& value : values) {
      value = std::bit_cast<double>(random());
      if (std::isnan(value)) value = 0;
      std::string cell = fmt::format("{}", value);
      if (comma) std::ranges::replace(cell, '.', ',');
      text += fmt::format("\"a{0}{1}b\"{0}{2}{3}{2}{1}", separator, ending, quote, cell);
    }
    const DataArray array = load("data y: real[N]", csv(text)).arrays.at(0);
    ASSERT_EQ(array.reals, values) << text;
    ASSERT_EQ(array.lines.back(), 2 * values.size());
  }
}

// Long enough to be read in parts.
std::string long_table(std::string_view note) {
  std::string text = "g;y;note\n";
  for (int row = 0; row < 40'000; ++row) {
    text += fmt::format("{};{};{}\n\n", 3 - row / 10'000, row % 9'999 == 1 ? "" : fmt::format("{},5", row), note);
  }
  return text;
}

TEST(Csv, ALongTableReadsAsAShortOneDoes) {
  const std::string model = "data g: category[N] of G\ndata y: real[N]";
  // With line breaks in its cells, a cut between parts falls inside one.
  for (const std::string& note : {std::string(60, 'x'), fmt::format("\"{}\"", std::string(60, '\n'))}) {
    const std::string text = long_table(note);
    const std::size_t lines_in_row = 2 + std::ranges::count(note, '\n');
    const Folder folder;
    const Dataset dataset = load(model, Data::from_file(folder.write("long.csv", text)));
    const DataArray& y = dataset.arrays[1];
    ASSERT_EQ(y.size(), 40'000);
    for (int row = 0; row < 40'000; ++row) {
      ASSERT_EQ(dataset.arrays[0].integers[row], 3 - row / 10'000);
      ASSERT_EQ(y.missing[row], row % 9'999 == 1);
      ASSERT_EQ(y.reals[row], y.missing[row] != 0 ? 0 : row + 0.5);
      ASSERT_EQ(y.lines[row], 2 + row * lines_in_row);
    }
    EXPECT_THAT(loaded(model, csv(text + "0;two;\n")),
                says(fmt::format("d.csv:{}:", 2 + 40'000 * lines_in_row), "y[40000]"));
  }
}

TEST(Csv, QuotingEveryCellChangesNothing) {
  const std::array cells{"1", "-2", "0.5", "-1e3", "3.0", "", "NA", "7", "8", "--1", "inf", "1e999", "2x", "-0"};
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 500; ++trial) {
    std::string bare = "x,note,k\n0.5,a,1\n";
    std::string quoted = bare;
    for (int row = 0; row < 3; ++row) {
      const std::array values{cells[random() % cells.size()], "a", cells[random() % 9]};
      const char* ending = random() % 2 == 0 ? "\n" : "\r\n";
      bare += fmt::format("{}{}", fmt::join(values, ","), ending);
      quoted += fmt::format("\"{}\"{}", fmt::join(values, "\",\""), ending);
    }
    const std::string model = "data x: real[N]\ndata k: int[N]";
    ASSERT_EQ(loaded(model, csv(bare)), loaded(model, csv(quoted))) << bare;
  }
}

TEST(Csv, DamagedTextGivesAnErrorOrArraysOfOneLength) {
  const std::string clean = "day,g,y\n2024-01-01,a,1.5\n2024-01-03,\"b, c\",2\n2024-01-02,a,\n";
  const std::string bytes = ",;\"\n\r\t.-09 \xC3";
  std::mt19937_64 random(2);
  int accepted = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = clean;
    text.replace(random() % text.size(), random() % 3, 1, bytes[random() % bytes.size()]);
    error_of([&] {
      const Dataset dataset = load("data day: date[T] every 1\ndata g: category[T] of G\ndata y: real[T]", csv(text));
      for (const DataArray& array : dataset.arrays) EXPECT_EQ(array.size(), dataset.sizes.at("T")) << text;
      ++accepted;
    });
  }
  EXPECT_GT(accepted, 10);
}

}  // namespace
}  // namespace mote::test
