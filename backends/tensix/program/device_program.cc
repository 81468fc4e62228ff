#include "backends/tensix/program/device_program.h"

#include <algorithm>
#include <utility>

#include "backends/tensix/nest/storage.h"
#include "backends/tensix/program/phases.h"
#include "backends/tensix/program/pinning.h"
#include "hlo/spmd/devices.h"
#include "passes/dynamic/dynamic_padder.h"
#include "passes/fusion/fusion.h"
#include "passes/legalize/legalize.h"
#include "passes/simplify/passes.h"
#include "passes/spmd/passes.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// The passes may have been turned off.
absl::Status MakeLegal(Module& module, const TensixTarget& target, const Watch& watch) {
  Options options = target.options();
  options.tensix_split_fusions.clear();
  Rewriter rewriter(options, watch);
  RETURN_IF_ERROR(MakeDrawOrderer()->Run(module, rewriter));
  RETURN_IF_ERROR(MakeSpmdPartitioner()->Run(module, rewriter));
  if (NeedsDynamicPadder(module))
    RETURN_IF_ERROR(MakeDynamicPadder(&target)->Run(module, rewriter));
  const bool is_legal =
      std::ranges::all_of(ExecutedComputations(module), [](const Computation* computation) {
        return std::ranges::all_of(computation->PostOrder(), [](const Instruction* i) {
          return IsStructural(*i) || InvolvesPeers(*i) || i->opcode() == Opcode::kFusion;
        });
      });
  if (is_legal && VerifyLegal(module, target, false).ok()) return absl::OkStatus();
  RETURN_IF_ERROR(MakeLegalize(&target)->Run(module, rewriter));
  for (Computation* computation : ExecutedComputations(module))
    RETURN_IF_ERROR(WrapInFusions(*computation, target, rewriter));
  RETURN_IF_ERROR(rewriter.interruption().status());
  return VerifyLegal(module, target, options.tensix_host_fallback);
}

}  // namespace

std::vector<int> Step::AllTensors() const {
  std::vector<int> tensors = inputs;
  tensors.insert(tensors.end(), outputs.begin(), outputs.end());
  return tensors;
}

absl::StatusOr<DeviceProgram> CompileProgram(std::unique_ptr<Module> module,
                                             std::shared_ptr<const TensixTarget> target,
                                             const Pins& pins, const Watch& watch) {
  RETURN_IF_ERROR(MakeLegal(*module, *target, watch));
  DeviceProgram program;
  program.target = std::move(target);
  program.module = std::move(module);
  ASSIGN_OR_RETURN(Lifetimes lifetimes, ListSteps(program));
  RETURN_IF_ERROR(CheckSizes(program));
  RETURN_IF_ERROR(CoalesceCopies(program, std::move(lifetimes)));
  MakeRoomForOverlaps(program);
  ChooseFormats(program);
  ASSIGN_OR_RETURN(StepPins by_step, AttachPins(program, pins));
  RETURN_IF_ERROR(PlanKernels(program, std::move(by_step), watch));
  RETURN_IF_ERROR(PlaceInDram(program));
  RETURN_IF_ERROR(CheckAddresses(program));
  return program;
}

}  // namespace tilewright::tensix
