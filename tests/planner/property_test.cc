#include <map>

#include "absl/strings/str_cat.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"
#include "tests/planner/harness.h"

namespace tilewright::tensix {
namespace {

constexpr int64_t kScale = 32;

std::string Trace(int seed, const Options& options, absl::string_view text) {
  return absl::StrCat("seed ", seed, ": ", Flags(options), "\n", text);
}

TEST(PropertyTest, AnyKernelFitsAnyGridAndIsRight) {
  for (int seed = 0; seed < SeedCount(60); ++seed) {
    Random random(seed);
    const std::string text = random.Kernel(kScale);
    const Options options = random.Machine();
    SCOPED_TRACE(Trace(seed, options, text));
    const absl::StatusOr<DeviceProgram> program = Compile(text, options);
    EXPECT_TRUE(program.ok()) << program.status();
    if (!program.ok()) continue;
    EXPECT_LE(program->peak_l1_bytes, *options.tensix_l1_bytes);
    for (const NamedKernel& kernel : KernelsOf(*program)) {
      for (const auto& [core, duty] : kernel.step->kernel->emitted.kernel.workers)
        EXPECT_TRUE(core.x < options.tensix_grid->first && core.y < options.tensix_grid->second);
    }
    ExpectRight(*program, text);
  }
}

TEST(PropertyTest, APrintedPlanPinsTheSameKernelsAtTheSameAddresses) {
  for (int seed = 0; seed < SeedCount(30); ++seed) {
    Random random(seed);
    const std::string text = random.Kernel(4 * kScale);
    const Options options = random.Machine();
    SCOPED_TRACE(Trace(seed, options, text));
    const DeviceProgram program = Must(Compile(text, options));
    const std::string plan = Must(ListPlans(program));
    const DeviceProgram pinned =
        Must(Compile(text, options, plan.substr(std::min(plan.find("kernel {"), plan.size()))));
    EXPECT_EQ(Must(ListKernels(pinned)), Must(ListKernels(program)));
    EXPECT_EQ(Must(ListBufferAssignment(pinned)), Must(ListBufferAssignment(program)));
  }
}

// A choice's line in a pin file, less its value.
std::string KeyOf(absl::string_view line) { return std::string(line.substr(0, line.rfind(':'))); }

// Some of a kernel's choices, at random and by their keys.
std::map<std::string, std::string> RandomPin(const PlannedKernel& kernel, Random& random) {
  const PlacedNest placed(kernel.nest(), kernel.resources);
  std::map<std::string, std::string> lines;
  for (const Choice choice : ChoicesOf(placed)) {
    if (random.OneIn(2)) continue;
    const int64_t value = choice.kind == Choice::Kind::kBufferDepth
                              ? random.Between(1, kDeepestBuffer)
                              : random.Among(Alternatives(placed, kernel.plan(), choice));
    const std::string line = ToString(placed.nest, choice, value);
    lines[KeyOf(line)] = line;
  }
  return lines;
}

TEST(PropertyTest, APinIsKeptAndRightOrIsRefusedWithOneThatIs) {
  int refusals = 0;
  for (int seed = 0; seed < SeedCount(60); ++seed) {
    Random random(seed);
    const std::string text = random.Kernel(kScale);
    const Options options = random.Machine();
    const DeviceProgram unpinned = Must(Compile(text, options));
    const NamedKernel kernel = random.Among(KernelsOf(unpinned));
    std::map<std::string, std::string> lines = RandomPin(*kernel.step->kernel, random);
    auto pin = [&] {
      std::string fields = absl::StrCat("kernel { name: \"", kernel.name, "\"\n");
      for (const auto& [key, line] : lines) absl::StrAppend(&fields, line, "\n");
      return fields + "}\n";
    };
    SCOPED_TRACE(Trace(seed, options, text + pin()));
    absl::StatusOr<DeviceProgram> program = Compile(text, options, pin());
    if (!program.ok()) {
      ++refusals;
      const absl::string_view message = program.status().message();
      ASSERT_THAT(std::string(message), testing::HasSubstr("the nearest that works is "));
      for (auto& [key, line] : lines) {
        const size_t start = message.find(" " + key + ": ", message.find("remedy"));
        if (start == absl::string_view::npos) continue;
        const size_t end = message.find(' ', start + key.size() + 3);
        line = absl::StrCat(message.substr(start + 1, end - start - 1),
                            line.ends_with("}") ? " }" : "");
      }
      program = Compile(text, options, pin());
    }
    SCOPED_TRACE(pin());
    ASSERT_TRUE(program.ok()) << program.status();
    const PlannedKernel& planned = *program->steps[kernel.step - unpinned.steps.data()].kernel;
    const PlacedNest placed(planned.nest(), planned.resources);
    for (const Choice choice : ChoicesOf(placed)) {
      const std::string line = ToString(placed.nest, choice, ValueOf(planned.plan(), choice));
      EXPECT_EQ(lines.try_emplace(KeyOf(line), line).first->second, line);
    }
    ExpectRight(*program, text);
  }
  EXPECT_GT(refusals, 0);
  EXPECT_LT(refusals, SeedCount(60));
}

}  // namespace
}  // namespace tilewright::tensix
