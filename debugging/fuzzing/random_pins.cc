#include "debugging/fuzzing/random_pins.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/tensix/pins/choices.h"
#include "backends/tensix/pins/pins.h"
#include "debugging/fuzzing/random.h"

namespace tilewright::fuzzing {
namespace {

using tensix::Choice;

// It need not suit the plan. Shards that are more than the places are refused.
std::string DistributionOf(const tensix::PageGrid& pages, Random& random) {
  std::string memory = random.OneIn(2) ? "memory: DRAM" : "memory: L1";
  if (pages.count() == 0 || random.OneIn(3)) return memory;
  if (random.OneIn(3))
    return absl::StrCat(memory, " interleaved { run: ", random.Between(1, pages.count()), " }");
  const int64_t rows = random.Between(CeilDivide(pages.rows, 3), pages.rows);
  const int64_t columns = random.Between(CeilDivide(pages.columns, 2), pages.columns);
  return absl::StrCat(memory, " shards { rows: ", rows, " columns: ", columns, " }");
}

std::string PinsFor(const tensix::PlannedKernel& kernel, size_t first_result, Random random) {
  const tensix::PlacedNest placed(kernel.nest(), kernel.resources);
  const std::vector<Choice> choices = ChoicesOf(placed);
  std::string text;
  if (random.OneIn(8)) absl::StrAppend(&text, " grid_x: 1");
  if (random.OneIn(3)) {
    const tensix::PageGrid& pages = kernel.resources.tensors[first_result].distribution.pages;
    absl::StrAppend(&text, " result { number: 0 ", DistributionOf(pages, random), " }");
  }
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
                    PinsFor(*step.kernel, step.inputs.size(), Random(seed)), " }");
  }
  return text;
}

}  // namespace tilewright::fuzzing
