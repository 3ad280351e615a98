#include <gmock/gmock.h>

#include <cmath>
#include <mote/error.hpp>

#include "diagnostics/wording.hpp"

namespace mote {
namespace {

Span span_of(const std::string& text, std::string_view part) {
  const auto source = std::make_shared<Source>("m.mote", text);
  const auto begin = static_cast<std::uint32_t>(source->text().find(part));
  return {source, begin, begin + static_cast<std::uint32_t>(part.size())};
}

TEST(Spans, CountLinesOfEveryKindAndColumnsInCodePoints) {
  EXPECT_EQ(span_of("a\nb\r\nc\rσ = here", "here").place(), "m.mote:4:5");
  EXPECT_EQ(span_of("\uFEFFhere", "here").place(), "m.mote:1:1");
  EXPECT_EQ(Span().place(), "");
}

TEST(Messages, ShowTheLineWithACaretAndNotes) {
  const Diagnostic diagnostic{
      .message = "bad", .span = span_of("skip\r\n\tσ ~ D(a * b)\r\n", "a * b"), .notes = {"at σ"}};
  EXPECT_EQ(diagnostic.render(),
            "m.mote:2:8: error: bad\n"
            "    2 |  σ ~ D(a * b)\n"
            "      |        ^~~~~\n"
            "  at σ");
}

TEST(Messages, StartWithTheirPlaceIfTheyHaveOne) {
  EXPECT_STREQ(Error("bad").what(), "error: bad");
  EXPECT_EQ((Diagnostic{.severity = Severity::warning, .message = "odd", .place = "d.csv:3"}.render()),
            "d.csv:3: warning: odd");
}

TEST(Messages, CutALongLineAroundThePlace) {
  const std::string padding(5000, 'x');
  const std::string text = Error(span_of(padding + "here" + padding, "here"), "bad").what();
  EXPECT_THAT(text, testing::HasSubstr("xherex"));
  EXPECT_LT(text.size(), 500);
}

TEST(Wording, SuggestsOnlyNamesThatAreNear) {
  EXPECT_EQ(suggestion("sgima", {"mu", "sigma"}), "; did you mean `sigma`?");
  EXPECT_EQ(suggestion("NORMAL", {"Normal"}), "; did you mean `Normal`?");
  EXPECT_EQ(suggestion("x", {"y", "sigma"}), "");
}

TEST(Wording, NumbersAreShortAndExact) {
  EXPECT_EQ(number_text(-7), "-7");
  EXPECT_EQ(number_text(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(number_text(-NAN), "nan");
}

}  // namespace
}  // namespace mote
