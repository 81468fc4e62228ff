#include "backends/tensix/listings/faster_pins.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "backends/tensix/listings/wording.h"
#include "backends/tensix/pins/pins.h"
#include "backends/tensix/program/trials.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

std::string PinFor(const PlannedKernel& kernel, const Plan& plan,
                   const std::vector<NamedKernel>& all) {
  std::string pin = " kernel {";
  const char* field = " name";
  for (const NamedKernel& named : all) {
    if (named.step->kernel.get() == &kernel)
      absl::StrAppend(&pin, std::exchange(field, " also"), ": \"", absl::CEscape(named.name), "\"");
  }
  const PlacedNest placed(kernel.lowered->nests.For(plan.holding), kernel.resources);
  const Plan tight = Tightened(placed, plan);
  if (kernel.lowered->nests.variants.size() > 1) absl::StrAppend(&pin, " ", ToString(plan.holding));
  for (const Choice choice : ChoicesOf(placed))
    absl::StrAppend(&pin, " ", ToString(placed.nest, choice, ValueOf(tight, choice)));
  return pin + " }";
}

}  // namespace

absl::StatusOr<std::string> ListFasterPins(const DeviceProgram& program,
                                           absl::Span<const std::string> names,
                                           const Watch& watch) {
  const std::vector<NamedKernel> all = KernelsOf(program);
  std::set<const PlannedKernel*> tried;
  std::string pins;
  for (const NamedKernel& named : all) {
    const PlannedKernel& kernel = *named.step->kernel;
    if (std::ranges::count(names, named.name) == 0 || !tried.insert(&kernel).second) continue;
    ASSIGN_OR_RETURN(const std::optional<Plan> plan, FindFasterPlan(program, *named.step, watch));
    if (plan) pins += PinFor(kernel, *plan, all);
  }
  return pins.empty() ? "" : absl::StrCat("format_version: ", kPinFormatVersion, pins);
}

}  // namespace tilewright::tensix
