#include "aoti_runner/cli/reports/terminal.h"

#include <gtest/gtest.h>

namespace aoti::cli {
namespace {

TEST(TerminalTest, KeepsOrdinaryText) { EXPECT_EQ(Printable("größe 大小 🙂"), "größe 大小 🙂"); }

TEST(TerminalTest, EscapesWhatCouldDriveATerminal) {
  EXPECT_EQ(Printable("\x1b[2J\r\n\x7f"), R"(\x1b[2J\x0d\x0a\x7f)");
  EXPECT_EQ(Printable("\xc2\x9b"), R"(\xc2\x9b)");          // The one-character CSI.
  EXPECT_EQ(Printable("\xe2\x80\xa8"), R"(\xe2\x80\xa8)");  // The line separator.
  EXPECT_EQ(Printable("\xc1\x81"), R"(\xc1\x81)");          // An overlong "A".
  EXPECT_EQ(Printable("\xe5\xa4"), R"(\xe5\xa4)");          // Cut short.
}

TEST(TerminalTest, AlignsColumns) {
  EXPECT_EQ(FormatTable({{"a", "b", ""}, {"long\n", "c"}}, " "), " a         b\n long\\x0a  c\n");
}

TEST(TerminalTest, ChoosesUnits) {
  EXPECT_EQ(FormatBytes(0), "0 B");
  EXPECT_EQ(FormatBytes(1000), "1000 B");
  EXPECT_EQ(FormatBytes(3 << 19), "1.5 MiB");
  EXPECT_EQ(FormatSeconds(1.25e-6), "1.25 us");
  EXPECT_EQ(FormatSeconds(0.9999e-3), "1 ms");
}

}  // namespace
}  // namespace aoti::cli
