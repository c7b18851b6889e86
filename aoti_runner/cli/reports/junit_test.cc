#include "aoti_runner/cli/reports/junit.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"

namespace aoti::cli {
namespace {

TEST(JUnitTest, CountsCasesAndFailures) {
  EXPECT_EQ(FormatJUnit("s", {{.name = "a"}, {.name = "b", .failure = "no", .details = "x\ny"}}),
            R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="s" tests="2" failures="1" errors="0">
    <testcase classname="s" name="a"/>
    <testcase classname="s" name="b">
      <failure message="no">x
y
</failure>
    </testcase>
  </testsuite>
</testsuites>
)");
}

TEST(JUnitTest, EscapesMarkupAndWhatXmlForbids) {
  const std::string xml = FormatJUnit(
      "s", {{.name = "<a&\"b\">\n", .failure = "\x01\xff", .details = "]]>\xef\xbf\xbf é"}});
  EXPECT_TRUE(testing::Mentions(xml, {R"(name="&lt;a&amp;&quot;b&quot;&gt;\x0a")",
                                      R"(message="\x01\xff")", R"(]]&gt;\xef\xbf\xbf é)"}));
}

}  // namespace
}  // namespace aoti::cli
