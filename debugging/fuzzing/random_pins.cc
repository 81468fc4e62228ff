#include "debugging/fuzzing/random_pins.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/tensix/pins/choices.h"
#include "backends/tensix/pins/pins.h"
#include "debugging/fuzzing/random.h"

namespace tilewright::fuzzing {
namespace {

using tensix::Choice;

std::string PinsFor(const tensix::PlannedKernel& kernel, Random random) {
  const tensix::PlacedNest placed(kernel.nest(), kernel.resources);
  const std::vector<Choice> choices = ChoicesOf(placed);
  std::string text;
  if (random.OneIn(8)) absl::StrAppend(&text, " grid_x: 1");
  if (random.OneIn(8)) absl::StrAppend(&text, " result { number: 0 memory: DRAM }");
  for (const Choice choice : choices) {
    const Dims values = Alternatives(placed, kernel.plan(), choice);
    // A narrow DST is often refused, and otherwise leaves the values unchecked.
    if (values.empty() || !random.OneIn(choice.kind == Choice::Kind::kDstBits ? 30 : 4)) continue;
    absl::StrAppend(&text, " ", ToString(placed.nest, choice, random.Among(values)));
  }
  return text;
}

}  // namespace

std::string RandomPins(const tensix::DeviceProgram& program, uint64_t seed) {
  std::string text = absl::StrCat("format_version: ", tensix::kPinFormatVersion);
  for (const tensix::Step& step : program.steps) {
    if (step.kernel == nullptr || step.is_copy) continue;
    absl::StrAppend(&text, " kernel { name: \"", step.instruction->name(), "\"",
                    PinsFor(*step.kernel, Random(seed)), " }");
  }
  return text;
}

}  // namespace tilewright::fuzzing
