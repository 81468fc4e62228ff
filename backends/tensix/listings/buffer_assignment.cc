#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"
#include "backends/tensix/program/pinning.h"

namespace tilewright::tensix {
namespace {

// A lifetime counts two moments to a step.
std::string StepAt(int64_t moment) {
  return moment == Lifetime::kBeforeAll  ? "start"
         : moment == Lifetime::kAfterAll ? "end"
                                         : absl::StrCat(moment / 2);
}

// By step, the bytes of the tensors that are alive in one bank, or in one core.
std::vector<int64_t> LiveBytes(const DeviceProgram& program, bool in_l1) {
  const int64_t steps = std::ssize(program.steps);
  std::vector<int64_t> bytes(steps + 1);
  for (const Tensor& tensor : program.tensors) {
    if (tensor.placement.in_l1() != in_l1) continue;
    bytes[std::clamp<int64_t>(tensor.lifetime.first / 2, 0, steps)] += tensor.bytes_in_each_place();
    bytes[std::min(FloorDivide(tensor.lifetime.last, 2) + 1, steps)] -=
        tensor.bytes_in_each_place();
  }
  for (int64_t s = 1; s < steps; ++s) bytes[s] += bytes[s - 1];
  bytes.pop_back();
  return bytes;
}

std::string TensorNumbers(const std::vector<int>& tensors) {
  return absl::StrJoin(tensors, " ", [](std::string* out, int t) { absl::StrAppend(out, "t", t); });
}

std::string Action(const Step& step, const std::string& kernel_name) {
  const std::string flow =
      absl::StrCat(TensorNumbers(step.inputs), step.inputs.empty() ? "-> " : " -> ",
                   TensorNumbers(step.outputs), step.updates_in_place ? ", in place" : "");
  switch (step.kind) {
    case Step::Kind::kJump:
      return absl::StrCat("go to ", step.targets[0]);
    case Step::Kind::kBranch:
      if (step.inputs.empty()) {
        return absl::StrCat(step.trips, " times go to ", step.targets[0], ", and then to ",
                            step.targets[1]);
      }
      return absl::StrCat("by ", TensorNumbers(step.inputs), " go to ",
                          absl::StrJoin(step.targets, " or "));
    case Step::Kind::kKernel:
      return absl::StrCat("kernel ", kernel_name, ": ", flow);
    case Step::Kind::kCollective:
      return absl::StrCat(Name(step.instruction->opcode()), " ", step.instruction->name(), ": ",
                          flow);
    default:
      return absl::StrCat("host ", step.instruction->name(), ": ", flow);
  }
}

std::string TensorTable(const DeviceProgram& program) {
  constexpr absl::string_view kKinds[] = {"scratch", "argument", "result", "constant"};
  std::string text = absl::StrFormat("%-7s %-6s %11s %11s  %-12s %-9s %s\n", "tensor", "memory",
                                     "address", "bytes", "steps", "kind", "value");
  for (int i = 0; const Tensor& tensor : program.tensors) {
    absl::StrAppendFormat(&text, "t%-6d %-6s %11d %11d  %-12s %-9s %%%s %s, %s\n", i++,
                          MemoryName(tensor), tensor.address, tensor.bytes_in_each_place(),
                          StepAt(tensor.lifetime.first) + ".." + StepAt(tensor.lifetime.last),
                          kKinds[static_cast<int>(tensor.kind)], tensor.name,
                          tensor.shape.ToString(true), tensor.placement.distribution.ToString());
  }
  return text;
}

std::string StepTable(const DeviceProgram& program) {
  const std::vector<std::string> names = KernelNames(program);
  const std::vector<int64_t> in_dram = LiveBytes(program, false);
  const std::vector<int64_t> in_l1 = LiveBytes(program, true);
  std::string text = absl::StrFormat("%-7s %12s %11s %11s  %s\n", "step", "DRAM tensors",
                                     "L1 tensors", "L1 buffers", "action");
  for (size_t s = 0; s < program.steps.size(); ++s) {
    const Step& step = program.steps[s];
    absl::StrAppendFormat(&text, "%-7d %12d %11d %11d  %s\n", s, in_dram[s], in_l1[s],
                          step.kernel == nullptr ? 0 : step.kernel->plans[0].l1_bytes,
                          Action(step, names[s]));
  }
  return text;
}

}  // namespace

absl::StatusOr<std::string> ListBufferAssignment(const DeviceProgram& program) {
  const Resources& resources = program.target->resources();
  const Device& device = *resources.device;
  const int64_t firmware = FirstFreeL1Address(device);
  return absl::StrCat(
      absl::StrFormat(
          "Addresses and bytes are those in each DRAM bank or core that holds a tensor.\n"
          "Peak DRAM: %d of %d bytes\n"
          "Peak L1: %d of %d bytes, with %d for firmware\n\n",
          program.dram_bytes_per_bank, device.dram_bank_bytes, program.peak_l1_bytes,
          firmware + resources.l1_bytes, firmware),
      TensorTable(program), "\narguments: ", TensorNumbers(program.arguments),
      "\nresults: ", TensorNumbers(program.results), "\n\n", StepTable(program));
}

}  // namespace tilewright::tensix
