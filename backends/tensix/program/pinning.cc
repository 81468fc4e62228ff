#include "backends/tensix/program/pinning.h"

#include <algorithm>
#include <climits>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "backends/tensix/program/phases.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright::tensix {
namespace {

constexpr absl::StatusCode kRefused = absl::StatusCode::kInvalidArgument;
constexpr absl::string_view kUseDram = "the nearest that works is memory: DRAM";

const std::vector<int>& TensorsOf(const Step& step, const KernelPin::Memory& memory) {
  return memory.is_result ? step.outputs : step.inputs;
}

absl::Status UnknownKernel(const KernelPin& pin, std::vector<std::string> names) {
  std::erase(names, "");
  const std::optional<std::string> nearest = NearestName(pin.name, names, INT_MAX);
  return Error(kRefused, pin.place, absl::StrCat("there is no kernel named '", pin.name, "'"),
               nearest ? absl::StrCat("did you mean ", *nearest, "? --stage=plan lists them all")
                       : "remove the pin, since this module has no kernels");
}

absl::Status CheckGrid(const DeviceProgram& program, const KernelPin& pin) {
  const Resources& all = program.target->resources();
  const int x = pin.grid_x.value_or(all.grid_x);
  const int y = pin.grid_y.value_or(all.grid_y);
  if (x > all.grid_x || y > all.grid_y) {
    return Error(kRefused, pin.place,
                 absl::StrCat(pin.name, " is pinned to ", x, "x", y, " cores, and the grid is ",
                              all.grid_x, "x", all.grid_y),
                 absl::StrCat("the nearest that works is grid_x: ", std::min(x, all.grid_x),
                              " grid_y: ", std::min(y, all.grid_y)));
  }
  return absl::OkStatus();
}

absl::Status PinMemory(DeviceProgram& program, const Step& step, const KernelPin& pin,
                       const KernelPin::Memory& memory) {
  const std::vector<int>& tensors = TensorsOf(step, memory);
  if (memory.number < 0 || memory.number >= std::ssize(tensors)) {
    return Error(kRefused, memory.place,
                 absl::StrCat(pin.name, " has no ", memory.is_result ? "result " : "operand ",
                              memory.number),
                 tensors.empty() ? "remove the line"
                                 : absl::StrCat("give a number from 0 to ", tensors.size() - 1));
  }
  Tensor& tensor = program.tensors[tensors[memory.number]];
  const Resources& grid = program.target->resources();
  Distribution& distribution = tensor.placement.distribution;
  const std::optional<Distribution> given = memory.distribution.For(distribution.pages, grid);
  if (tensor.pinned != Tensor::Pinned::kNo &&
      (distribution.memory != memory.distribution.memory ||
       (given && tensor.pinned == Tensor::Pinned::kToDistribution && given != distribution))) {
    const std::string earlier =
        tensor.pinned == Tensor::Pinned::kToL1 ? "memory: L1" : ToPin(distribution, grid);
    return Error(kRefused, memory.place,
                 absl::StrCat("%", tensor.name, " is already pinned, with ", earlier),
                 "give it one distribution in every kernel that writes or reads it");
  }
  if (given) {
    const std::string objection =
        given->Objection(grid.grid_x, grid.grid_y, grid.device->dram_banks);
    if (!objection.empty()) {
      return Error(kRefused, memory.place,
                   absl::StrCat("%", tensor.name, " cannot be distributed so: ", objection),
                   "change those numbers, or give only the memory");
    }
    distribution = *given;
    tensor.pinned = Tensor::Pinned::kToDistribution;
  } else if (tensor.pinned == Tensor::Pinned::kNo) {
    distribution = Distribution::InRuns(distribution.pages, grid.cores(), grid.row_by_row());
    tensor.pinned = Tensor::Pinned::kToL1;
  }
  return absl::OkStatus();
}

// Empty if only room could be lacking.
std::string WhyNeverInL1(const DeviceProgram& program, int number, const Step* on_host) {
  const Tensor& tensor = program.tensors[number];
  if (tensor.kind != Tensor::Kind::kScratch) return "arguments, constants and results are in DRAM";
  if (tensor.pages() == 0) return "it has no elements";
  if (on_host != nullptr)
    return absl::StrCat("the host needs it for %", on_host->instruction->name());
  const int64_t room = program.target->resources().l1_bytes;
  if (tensor.bytes_in_each_place() <= room) return "";
  return absl::StrCat("it takes ", tensor.bytes_in_each_place(), " bytes of each core's ", room);
}

absl::Status CannotStayInL1(const KernelPin::Memory& memory, const Tensor& tensor,
                            absl::string_view cause) {
  return Error(kRefused, memory.place,
               absl::StrCat("%", tensor.name, " cannot stay in L1: ", cause), kUseDram);
}

// Calls `visit` with each pin to L1 and its tensor, up to the first error.
absl::Status ForEachPinToL1(const DeviceProgram& program, const StepPins& pins,
                            absl::FunctionRef<absl::Status(const KernelPin::Memory&, int)> visit) {
  for (size_t s = 0; s < pins.size(); ++s) {
    if (pins[s] == nullptr) continue;
    for (const KernelPin::Memory& memory : pins[s]->memories) {
      if (memory.distribution.memory == MemoryKind::kL1)
        RETURN_IF_ERROR(visit(memory, TensorsOf(program.steps[s], memory)[memory.number]));
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> KernelNames(const DeviceProgram& program) {
  std::vector<absl::string_view> fusions;
  fusions.reserve(program.steps.size());
  for (const Step& step : program.steps) {
    fusions.push_back(step.kind == Step::Kind::kKernel ? step.instruction->name()
                                                       : absl::string_view());
  }
  return NumberRepeats(fusions);
}

std::vector<std::string> NumberRepeats(absl::Span<const absl::string_view> fusions) {
  std::vector<std::string> names;
  absl::flat_hash_map<absl::string_view, int> counts;
  for (const absl::string_view fusion : fusions) {
    std::string& name = names.emplace_back(fusion);
    if (const int count = ++counts[fusion]; count > 1 && !fusion.empty())
      absl::StrAppend(&name, "@", count);
  }
  return names;
}

absl::StatusOr<StepPins> AttachPins(DeviceProgram& program, const Pins& pins) {
  StepPins attached(program.steps.size());
  if (pins.empty()) return attached;
  const std::vector<std::string> names = KernelNames(program);
  absl::flat_hash_map<absl::string_view, size_t> steps;
  for (size_t s = 0; s < names.size(); ++s) {
    if (!names[s].empty()) steps[names[s]] = s;
  }
  for (const KernelPin& pin : pins) {
    const auto step = steps.find(pin.name);
    if (step == steps.end()) return UnknownKernel(pin, names);
    attached[step->second] = &pin;
    RETURN_IF_ERROR(CheckGrid(program, pin));
  }
  for (const KernelPin& pin : pins) {
    for (const KernelPin::Memory& memory : pin.memories)
      RETURN_IF_ERROR(PinMemory(program, program.steps[steps[pin.name]], pin, memory));
  }
  std::vector<const Step*> on_host(program.tensors.size());
  for (const Step& step : program.steps) {
    if (step.kind == Step::Kind::kKernel) continue;
    for (const int tensor : step.AllTensors()) on_host[tensor] = &step;
  }
  RETURN_IF_ERROR(
      ForEachPinToL1(program, attached, [&](const KernelPin::Memory& memory, int number) {
        const std::string cause = WhyNeverInL1(program, number, on_host[number]);
        return cause.empty() ? absl::OkStatus()
                             : CannotStayInL1(memory, program.tensors[number], cause);
      }));
  return attached;
}

absl::Status CheckPinnedToL1(const DeviceProgram& program, const StepPins& pins) {
  return ForEachPinToL1(program, pins, [&](const KernelPin::Memory& memory, int number) {
    const Tensor& tensor = program.tensors[number];
    if (tensor.placement.in_l1()) return absl::OkStatus();
    return CannotStayInL1(memory, tensor, "other pinned tensors leave no room for it");
  });
}

absl::Status CrowdedOut(const DeviceProgram& program, const StepPins& pins, size_t step,
                        int64_t needed, int64_t available) {
  const Instruction& fusion = *program.steps[step].instruction;
  const auto now = 2 * static_cast<int64_t>(step);
  RETURN_IF_ERROR(ForEachPinToL1(program, pins, [&](const KernelPin::Memory& memory, int number) {
    const Tensor& tensor = program.tensors[number];
    if (!tensor.lifetime.Overlaps({now, now + 1})) return absl::OkStatus();
    return CannotStayInL1(
        memory, tensor,
        absl::StrCat("it takes ", tensor.bytes_in_each_place(), " bytes on each core, and ",
                     fusion.name(), " needs ", needed, " where ", available, " are left"));
  }));
  return fusion.Error(absl::StatusCode::kInternal, "no longer fits in L1",
                      "split it with --xla_tensix_split_fusions");
}

}  // namespace tilewright::tensix
