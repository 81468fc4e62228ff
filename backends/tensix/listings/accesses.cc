#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/access/footprint.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"
#include "backends/tensix/nest/printer.h"

namespace tilewright::tensix {
namespace {

// Past this the closed form, which is safe, has to do. It is a count, so the output is the same on
// every host.
constexpr uint64_t kMostIslOperations = 200'000;

std::string ToString(const Footprint& footprint) {
  std::vector<std::string> offsets;
  Dims sizes, strides;
  for (const Footprint::Side& side : footprint.sides) {
    offsets.push_back(side.offset);
    sizes.push_back(side.size);
    strides.push_back(side.stride);
  }
  return absl::StrFormat("box [%s] at [%s], strides [%s], reuse %.6g", absl::StrJoin(sizes, ", "),
                         absl::StrJoin(offsets, ", "), absl::StrJoin(strides, ", "),
                         footprint.reuse);
}

class AccessLister {
 public:
  AccessLister(const DeviceProgram& program, const Step& step, Isl& isl)
      : program_(program),
        step_(step),
        placed_(step.kernel->nest(), step.kernel->resources),
        schedule_(placed_, step.kernel->plan()),
        isl_(isl) {}

  std::string List() && {
    for (const std::string& loop : DescribeLoops(placed_.nest))
      absl::StrAppend(&text_, "  loop ", loop, "\n");
    for (int stage = -1; const StageAccess& access : AccessesOf(placed_.nest)) {
      if (std::exchange(stage, access.stage) != access.stage)
        absl::StrAppend(&text_, "  stage ", stage, ": ", Describe(placed_.nest.stages[stage]),
                        "\n");
      ListRelation(access);
      ListFootprints(access);
    }
    return std::move(text_);
  }

 private:
  std::string TensorOf(const Access& access) const {
    return absl::StrCat("%", program_.tensors[step_.TensorAt(access.tensor)].name, " ",
                        schedule_.graph().tensors[access.tensor].ToString(),
                        access.word == 0 ? "" : " (high words)");
  }

  void ListRelation(const StageAccess& use) {
    const Graph& graph = schedule_.graph();
    const VarList lookups = LookupsOf(graph, *use.access);
    absl::StrAppend(&text_, use.value < 0 ? "    write " : "    read ", TensorOf(*use.access),
                    use.value < 0 ? "" : absl::StrCat(" as ", ValueName(placed_.nest, use.value)),
                    lookups.empty() ? "" : ", data-dependent", "\n      ",
                    RelationOf(graph, *use.access, placed_.nest.stages[use.stage].loops()), "\n");
    for (const int number : lookups) {
      const Lookup& lookup = graph.lookups[number];
      absl::StrAppend(&text_, "      ", LoopName(kMaxVariables + number), " is read from ",
                      TensorOf(lookup.access), ", clamped to ", lookup.size, " values from ",
                      lookup.low, "\n        ",
                      RelationOf(graph, lookup.access, graph.VariablesOf(lookup.access)), "\n");
    }
  }

  void ListFootprints(const StageAccess& use) {
    const LoopStack stack = LoopsAround(schedule_, use);
    for (size_t depth = 0; depth <= stack.loops.size(); ++depth) {
      const auto outer = absl::MakeConstSpan(stack.loops).first(depth);
      const Footprint footprint = FootprintOf(schedule_.graph(), *use.access,
                                              placed_.nest.stages[use.stage].loops(), outer, isl_);
      absl::StrAppendFormat(
          &text_, "      %-22s %s%s\n",
          depth == 0 ? "in all:"
                     : absl::StrCat("for ", outer.back().name, " < ", outer.back().trips, ":"),
          ToString(footprint), depth == stack.transfer_depth ? "  <- moved here" : "");
    }
  }

  const DeviceProgram& program_;
  const Step& step_;
  PlacedNest placed_;
  Schedule schedule_;
  Isl& isl_;
  std::string text_;
};

}  // namespace

absl::StatusOr<std::string> ListAccesses(const DeviceProgram& program) {
  Isl isl(kMostIslOperations);
  return ListEachKernel(program,
                        [&](const Step& step) { return AccessLister(program, step, isl).List(); });
}

}  // namespace tilewright::tensix
