#include "backends/tensix/calibration/calibration.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/file.h"

namespace tilewright::tensix {
namespace {

using ::testing::HasSubstr;

absl::StatusOr<Calibration> Measured(const std::string& name) {
  return Calibrate("backends/tensix/calibration/measured/" + name,
                   {.device = {}, .host_threads = 2});
}

// What the tool would print.
std::string Output(const std::string& text, const std::string& name = "mine.csv") {
  const std::string path = testing::TempDir() + "/" + name;
  EXPECT_TRUE(WriteFileAtomically(path, text).ok());
  const absl::StatusOr<Calibration> calibration = Calibrate(path, {});
  EXPECT_FALSE(absl::IsInternal(calibration.status()));
  return calibration.ok() ? ToString(*calibration, true, false)
                          : std::string(calibration.status().message());
}

TEST(CalibrationTest, EveryChipAgreesWithSiliconOnTheGateRows) {
  const std::pair<const char*, size_t> files[] = {{"matmul.csv", 66},   {"noc.csv", 228},
                                                  {"dram.csv", 19},     {"noc_traces.csv", 35},
                                                  {"ethernet.csv", 28}, {"collectives.csv", 87}};
  for (const auto& [name, count] : files) {
    const Calibration calibration = Measured(name).value();
    EXPECT_EQ(calibration.rows.size(), count);
    for (const char* other_chip : {"wormhole", "blackhole"}) {
      std::vector<RowResult> rows = calibration.rows;
      std::erase_if(rows, [&](const RowResult& row) { return row.chip == other_chip; });
      if (rows.empty()) continue;
      EXPECT_LE(ErrorQuantile(rows, 0.5), 0.10) << name;
      EXPECT_LE(ErrorQuantile(rows, 0.9), 0.25) << name;
    }
  }
}

TEST(CalibrationTest, AFileWithoutGateRowsSaysSo) {
  for (const char* name : {"core_matmul.csv", "core_eltwise.csv"}) {
    EXPECT_THAT(ToString(Measured(name).value(), false, false),
                testing::MatchesRegex(
                    "core_.*csv: .. context rows, median error .*%, p90 .*% .no gate rows.\n"));
  }
}

TEST(CalibrationTest, QuantilesInterpolate) {
  const std::vector<RowResult> rows = {{0, "", 100, 70}, {0, "", 100, 100}, {0, "", 100, 110}};
  EXPECT_NEAR(ErrorQuantile(rows, 0.5), 0.1, 1e-9);
  EXPECT_NEAR(ErrorQuantile(rows, 0.9), 0.26, 1e-9);
}

const char kHeader[] =
    "arch,pattern,peers,rectangle,same_axis,linked,transactions,bytes_each,cycles,use\n";

TEST(CalibrationTest, ReadsASpreadsheetsFileLikeACleanOne) {
  const std::string clean =
      Output(std::string(kHeader) + "wormhole_b0,read,1,,1,0,4,1024,450.5,gate\n");
  EXPECT_THAT(clean, HasSubstr("mine.csv: 1 gate rows, median error "));
  const std::string body =
      "Use;NOTE;Cycles;Arch;pattern;peers;rectangle;same_axis;linked;transactions;bytes_each;;\r\n"
      "\r\n;;;;;\r\n"
      "Gate;\"a \"\"note\"\";\r\nin two lines\"; 450,5 "
      ";Wormhole_B0;READ;1;;TRUE;0;4,0;1,024E+03;;\r\n";
  EXPECT_EQ(Output("\xef\xbb\xbf" + body), clean);
  EXPECT_EQ(Output("sep=;\r\n" + body), clean);
  EXPECT_EQ(Output("My card, Monday\r\n" + body), clean);
  EXPECT_EQ(Output(std::string(kHeader) + "wormhole_b0,read,1,,1.0,0,4,\"1,024\",450.5,gate"),
            clean);
  std::string utf16 = "\xff\xfe";
  for (const char c : body) utf16 += {c == ';' ? '\t' : c, '\0'};
  EXPECT_EQ(Output(utf16), clean);
}

TEST(CalibrationTest, RefusesAnImpossibleValueWithItsRow) {
  const std::pair<const char*, const char*> cases[] = {
      {"grayskull,read,1,,0,0,1,64,300,gate", "mine.csv:3: arch cannot be 'grayskull'"},
      {"blackhole,read,1,,0,0,1,64,0,gate", "mine.csv:3: cycles cannot be '0'"},
      {"blackhole,read,1,,0,0,1,64,nan,gate", "cycles cannot be 'nan'"},
      {"blackhole,read,1,,0,0,1.5,64,300,gate", "give a whole number"},
      {"blackhole,read,1,,0,0,1,9999999,300,gate", "bytes_each cannot be"},
      {"blackhole,multicast,4,20x2,0,0,1,64,300,gate", "rectangle cannot be '20x2'"},
      {"blackhole,read,1,,0,0,1,64", "use cannot be empty"},
      {"blackhole,read,1,,0,0,1,64,300,gate,extra", "the row has 11 cells"},
      {"\"blackhole,read", "never closed"},
      {"", "no gate row and no context row"},
  };
  for (const auto& [row, message] : cases)
    EXPECT_THAT(Output(std::string(kHeader) + "\n" + row), HasSubstr(message));
}

TEST(CalibrationTest, RefusesAFileOfTheWrongForm) {
  EXPECT_THAT(Output(""), HasSubstr("the file is empty"));
  EXPECT_THAT(Output("a,b\n1,2\n"), HasSubstr("not the columns of a measurement file"));
  EXPECT_THAT(Output(kHeader + 5), HasSubstr("mine.csv:1: the column 'arch' is missing"));
  EXPECT_THAT(Output(std::string("use,") + kHeader), HasSubstr("'use' is there twice"));
}

TEST(CalibrationTest, ATraceNeedsItsIssuers) {
  const std::string trace = "trace,arch,issuers,reads,cycles,use\nt,wormhole_b0,1,2,900,gate\n";
  const std::string header =
      "trace,x,y,noc,bytes_each,reads,first_issue_cycle,last_issue_cycle,sequence\n";
  EXPECT_THAT(Output(trace), HasSubstr("noc_trace_issuers.csv"));
  Output(header + "t,1,11,0,2048,2,100,400,0-1 3-99\n", "noc_trace_issuers.csv");
  EXPECT_THAT(Output(trace), HasSubstr("noc_trace_issuers.csv:2: sequence cannot be"));
  Output(header + "t,1,11,0,2048,2,100,400,0-1*2 barrier\n", "noc_trace_issuers.csv");
  EXPECT_THAT(Output(trace), HasSubstr("1 gate rows"));
}

}  // namespace
}  // namespace tilewright::tensix
