#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "flags/command_line.h"
#include "flags/option_table.h"
#include "flags/xla_flags.h"
#include "gflags/gflags.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/file.h"

DEFINE_int32(repeat_count, 1, "A tool's own number.");
DEFINE_bool(verbose, false, "A tool's own switch.");

namespace tilewright {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class FlagsTest : public ::testing::Test {
 protected:
  FlagsTest() { unsetenv("XLA_FLAGS"); }

  // The error, if there is one.
  std::string Apply(absl::string_view flags) {
    return std::string(ApplyFlags(flags, options_, warnings_).message());
  }
  static std::string Refusal(const std::vector<std::string>& words) {
    return std::string(ParseCommandLine(words).status().message());
  }
  static std::string FileWith(absl::string_view contents) {
    std::string path = ::testing::TempDir() + "/flags";
    EXPECT_TRUE(WriteFileAtomically(path, contents).ok());
    return path;
  }

  gflags::FlagSaver saver_;
  Options options_;
  std::vector<std::string> warnings_;
};

TEST_F(FlagsTest, QuotesAsXlaDoes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("a b")", "a b"}, {R"("a\"\n")", "a\"n"},   {R"('a\n b')", R"(a\n b)"}, {R"("a b)", "a b"},
      {R"(a"b)", "a\"b"},  {R"(a="b")", R"(a="b")"}, {"a\r\n\t", "a"},           {"", ""}};
  for (const auto& [written, meant] : cases) {
    EXPECT_EQ(Apply("--xla_dump_to=" + written), "");
    EXPECT_EQ(options_.dump_to, meant);
  }
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(FlagsTest, WarnsWhereXlaDropsTheRest) {
  EXPECT_EQ(Apply("--xla_dump_to=a # --xla_dump_to=b"), "");
  EXPECT_EQ(options_.dump_to, "a");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("'#'")));
}

TEST_F(FlagsTest, LastValueWinsButListsAddUp) {
  EXPECT_EQ(Apply("--xla_tensix_grid=2x3 --xla_tensix_grid=4x5 --xla_tensix_poison "
                  "--xla_tensix_host_fallback=FALSE --xla_disable_hlo_passes=a,b "
                  "--xla_disable_hlo_passes=c"),
            "");
  EXPECT_EQ(options_.tensix_grid, std::pair(4, 5));
  EXPECT_TRUE(options_.tensix_poison);
  EXPECT_FALSE(options_.tensix_host_fallback);
  EXPECT_THAT(options_.disable_hlo_passes, ElementsAre("a", "b", "c"));
}

TEST_F(FlagsTest, RefusesBadValuesAndKeepsTheOld) {
  for (const char* flag :
       {"--xla_tensix_host_fallback=yes", "--xla_tensix_l1_bytes=2x", "--xla_tensix_l1_bytes=-1",
        "--xla_tensix_grid=0x8", "--xla_tensix_grid=8", "--xla_dump_hlo_pass_re=(",
        "--xla_tensix_promotion=best"}) {
    EXPECT_THAT(Apply(flag), HasSubstr("bad value")) << flag;
  }
  EXPECT_THAT(Apply("--xla_dump_to a"), HasSubstr("--xla_dump_to=DIR"));
  EXPECT_EQ(options_, Options());
}

TEST_F(FlagsTest, WarnsOnceOfAFlagForRealXla) {
  EXPECT_EQ(Apply("--xla_cpu_enable_fast_math --xla_cpu_enable_fast_math=1 --xla_dump_hlo_as_url"),
            "");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("fast_math"), HasSubstr("as_url")));
}

TEST_F(FlagsTest, RefusesNearMissesWithTheRealName) {
  EXPECT_THAT(Apply("--xla_dump_too=a"), HasSubstr("--xla_dump_to?"));
  EXPECT_THAT(Apply("--xla-dump-to=a"), HasSubstr("--xla_dump_to?"));
  EXPECT_THAT(Apply("--xla_tensix_grid_size=2x2"), HasSubstr("--xla_tensix_grid?"));
  EXPECT_THAT(Apply("--other"), HasSubstr("unknown flag"));
}

TEST_F(FlagsTest, DebugOptionsRoundTrip) {
  ASSERT_EQ(Apply("--xla_dump_to='a \"b\"' --xla_tensix_grid=2x3 --xla_max_rewrites=7 "
                  "--xla_disable_hlo_passes=a,b --xla_gpu_transpose_to_bitcast=0"),
            "");
  Options read;
  const std::string text = PrintDebugOptions(options_) + "xla_backend_extra {\n key: \"a\"\n}\n";
  EXPECT_TRUE(ApplyDebugOptions(text, read, warnings_).ok());
  EXPECT_EQ(read, options_);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("xla_backend_extra")));
}

TEST_F(FlagsTest, EnvironmentMayNameAFile) {
  setenv("XLA_FLAGS", FileWith("\xEF\xBB\xBF--xla_dump_to=a\r\n--xla_tensix_poison\n").c_str(), 1);
  EXPECT_TRUE(ApplyEnvironment(options_, warnings_).ok());
  EXPECT_EQ(ChangedOptions(options_).size(), 2);
  setenv("XLA_FLAGS", "xla_dump_to=a", 1);
  EXPECT_THAT(Refusal({}), HasSubstr("names a file"));
}

TEST_F(FlagsTest, CommandLineBeatsEnvironmentWhichBeatsTheFile) {
  const std::string file =
      FileWith("xla_dump_to: \"file\"\nxla_tensix_device: \"file\"\nxla_tensix_pin_file: \"file\"");
  setenv("XLA_FLAGS", "--xla_dump_to=shell --xla_tensix_device=shell", 1);
  const auto line = ParseCommandLine({"--xla_dump_to=line", "--debug_options_file=" + file});
  ASSERT_TRUE(line.ok()) << line.status();
  EXPECT_EQ(line->options.dump_to, "line");
  EXPECT_EQ(line->options.tensix_device, "shell");
  EXPECT_EQ(line->options.tensix_pin_file, "file");
}

TEST_F(FlagsTest, AFileOfOptionsComesBetweenTheEnvironmentAndTheCommandLine) {
  const std::string file = FileWith("--xla_dump_to=file\n--xla_tensix_device='a file'\n");
  setenv("XLA_FLAGS", "--xla_tensix_device=shell --xla_tensix_pin_file=shell", 1);
  const auto line = ParseCommandLine({"--xla_dump_to=line", "--options_file=" + file});
  ASSERT_TRUE(line.ok()) << line.status();
  EXPECT_EQ(line->options.dump_to, "line");
  EXPECT_EQ(line->options.tensix_device, "a file");
  EXPECT_EQ(line->options.tensix_pin_file, "shell");
}

TEST_F(FlagsTest, SetsTheToolsOwnFlags) {
  EXPECT_FALSE(FlagWasGiven("repeat_count"));
  const auto line = ParseCommandLine({"a", "--repeat-count", "3", "--verbose", "-", "--", "--b"});
  ASSERT_TRUE(line.ok()) << line.status();
  EXPECT_THAT(line->arguments, ElementsAre("a", "-", "--b"));
  EXPECT_EQ(FLAGS_repeat_count, 3);
  EXPECT_TRUE(FLAGS_verbose);
  EXPECT_TRUE(FlagWasGiven("repeat_count"));
}

TEST_F(FlagsTest, RefusesBadToolFlags) {
  EXPECT_THAT(Refusal({"--verbos"}), HasSubstr("did you mean --verbose?"));
  EXPECT_THAT(Refusal({"--repeat_count=x"}), HasSubstr("bad value 'x'"));
  EXPECT_THAT(Refusal({"--repeat_count"}), HasSubstr("needs a value"));
  EXPECT_THAT(Refusal({"--flagfile=a"}), HasSubstr("unknown flag"));
  EXPECT_THAT(Refusal({"--helpxml"}), HasSubstr("unknown flag"));
}

TEST_F(FlagsTest, ExitStatusSaysWhoseFaultItIs) {
  const auto run = [](const absl::StatusOr<ExitStatus>& outcome) {
    return RunTool({"tool", "FILE", "Does things."}, 0, nullptr,
                   [&](const CommandLine&) { return outcome; });
  };
  EXPECT_EQ(run(ExitStatus::kResultsDiffer), 1);
  EXPECT_EQ(run(absl::NotFoundError("no file")), 2);
  EXPECT_EQ(run(absl::InternalError("broken")), 3);
}

}  // namespace
}  // namespace tilewright
