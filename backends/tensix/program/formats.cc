#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/nest/storage.h"
#include "backends/tensix/program/phases.h"
#include "backends/tensix/program/weights.h"
#include "passes/slices.h"

namespace tilewright::tensix {
namespace {

using Format = Options::Format;

// A constant as large as this is taken for a mask. It would flush the values beside it to zero.
constexpr double kLeastMask = 1e4;

bool MayHoldMask(const Instruction& result) {
  std::vector<const Instruction*> pending = {&result};
  absl::flat_hash_set<const Instruction*> seen;
  while (!pending.empty()) {
    const Instruction& value = *pending.back();
    pending.pop_back();
    if (!IsFloat(value.type()) || !seen.insert(&value).second) continue;
    if (const auto* constant = value.attributes_if<ConstantValue>()) {
      if (value.shape().element_count() == 1 &&
          std::abs(constant->literal.GetDouble(0)) >= kLeastMask)
        return true;
    }
    const Opcode opcode = value.opcode();
    if (Forwards(value, 0) || opcode == Opcode::kSelect || opcode == Opcode::kAdd ||
        opcode == Opcode::kSubtract || opcode == Opcode::kMultiply) {
      pending.insert(pending.end(), value.operands().begin(), value.operands().end());
    }
  }
  return false;
}

void WantWeightFormats(const DeviceProgram& program, const std::vector<Weight>& weights,
                       std::vector<Format>& wanted) {
  for (const Weight& weight : weights) {
    Format& widest = wanted[weight.tensor] = Format::kBfp4;
    for (const Instruction* product : weight.products)
      widest = std::min(widest, program.target->precision().OfWeight(*weight.source, *product));
  }
}

void WarnOfWeights(const DeviceProgram& program, const std::vector<Weight>& weights) {
  constexpr size_t kListed = 5;
  std::vector<std::string> guessed;
  for (const Weight& weight : weights) {
    const Tensor& tensor = program.tensors[weight.tensor];
    if (weight.is_guess && IsBlockFloat(tensor.placement.format))
      guessed.push_back(absl::StrCat("%", tensor.name, " ", tensor.shape.ToString()));
  }
  if (guessed.size() > kListed) {
    guessed[kListed] = absl::StrCat("and ", guessed.size() - kListed, " more");
    guessed.resize(kListed + 1);
  }
  const auto warn = [&](absl::string_view finding) {
    program.module->Warn(absl::StrCat("--xla_tensix_weight_format: ", finding));
  };
  if (!guessed.empty()) {
    warn(
        absl::StrCat("took ", absl::StrJoin(guessed, ", "),
                     " for weights; if that is wrong, name the weights with --xla_tensix_weights"));
  } else if (weights.empty()) {
    warn(
        "found no weights; a parameter or constant that feeds only dots and convolutions can be "
        "named "
        "as one with --xla_tensix_weights");
  }
}

// Its scales and slices must stay exact.
bool WorksOnSlices(const Computation& body) {
  return std::ranges::any_of(body.PostOrder(), [](const Instruction* instruction) {
    return SlicingRoleOf(*instruction).has_value();
  });
}

// Each row of a face shares an exponent, in which padding must have no say.
bool SuitsBlockFloat(const DeviceProgram& program, const Step& step, size_t output) {
  const Tensor& tensor = program.tensors[step.outputs[output]];
  return tensor.kind == Tensor::Kind::kScratch && tensor.pages() > 0 && tensor.shape.is_static() &&
         !step.updates_in_place && Storage(tensor.shape).columns() % kFaceSide == 0 &&
         !WorksOnSlices(step.instruction->callee()) &&
         !MayHoldMask(ResultOf(step.instruction->callee(), output));
}

void WantActivationFormats(const DeviceProgram& program, std::vector<Format>& wanted) {
  std::vector<bool> is_written(program.tensors.size());
  for (const Step& step : program.steps) {
    if (step.kind != Step::Kind::kKernel) continue;
    const Computation& body = step.instruction->callee();
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const int number = step.outputs[i];
      const Format format = SuitsBlockFloat(program, step, i)
                                ? program.target->precision().OfResults(body)
                                : Format::kTyped;
      wanted[number] = is_written[number] ? std::min(wanted[number], format) : format;
      is_written[number] = true;
    }
  }
}

// The positions, among a kernel's tensors, of those that it reaches other than by whole pages or
// their halves.
std::vector<int> TensorsTakenApart(const Lowered& lowered, const Resources& resources) {
  const Device& device = *resources.device;
  // Half a page's exponents are a transfer of their own.
  const bool can_halve = std::max({device.l1_alignment, device.dram_read_alignment,
                                   device.dram_write_alignment}) <= kTileSide;
  const auto keeps_exponents = [&](const TileAccess& how) {
    return how.mode == TileAccess::Mode::kPages ||
           (how.mode == TileAccess::Mode::kHalfPages && can_halve);
  };
  std::vector<int> positions;
  for (const auto& [holding, nest] : lowered.nests.variants) {
    const PlacedNest placed(nest, resources);
    for (const Lookup& lookup : nest.graph.lookups) positions.push_back(lookup.access.tensor);
    for (size_t i = 0; i < nest.values.size(); ++i) {
      if (nest.values[i].source != Value::Source::kInput) continue;
      const Access& access = nest.graph.access(nest.values[i].node);
      if (!keeps_exponents(placed.accesses[i]) || access.fill.value_or(0) != 0 ||
          placed.cleared[i] != 0)
        positions.push_back(access.tensor);
    }
    for (const Stage& stage : nest.stages) {
      if (stage.output() != nullptr && !keeps_exponents(stage.output()->access))
        positions.push_back(nest.graph.stores[stage.output()->store].access.tensor);
    }
  }
  return positions;
}

// An element of a block-float page means nothing apart from its page.
void KeepTypesWherePagesAreTakenApart(const DeviceProgram& program, std::vector<Format>& wanted) {
  for (const Step& step : program.steps) {
    const std::vector<int> tensors = step.AllTensors();
    if (std::ranges::all_of(tensors, [&](int t) { return wanted[t] == Format::kTyped; })) continue;
    const absl::StatusOr<std::shared_ptr<const Lowered>> lowered =
        step.kind == Step::Kind::kKernel ? program.target->Lower(step.instruction->callee())
                                         : absl::NotFoundError("the host runs it");
    if (!lowered.ok()) {
      for (const int tensor : tensors) wanted[tensor] = Format::kTyped;
      continue;
    }
    Resources resources = program.target->resources();
    for (const int tensor : tensors) resources.tensors.push_back(program.tensors[tensor].placement);
    for (const int position : TensorsTakenApart(**lowered, resources))
      wanted[tensors[position]] = Format::kTyped;
  }
}

bool IsTiledFloat(const Tensor& tensor) {
  const DataFormat format = tensor.placement.format;
  return (format == DataFormat::kBf16 || format == DataFormat::kF32) &&
         Storage(tensor.shape).is_tiled();
}

void Narrow(DeviceProgram& program) {
  const Options& options = program.target->options();
  std::vector<Format> wanted(program.tensors.size(), Format::kTyped);
  const bool narrows_weights = options.tensix_weight_format != Options().tensix_weight_format;
  const std::vector<Weight> weights =
      narrows_weights ? FindWeights(program) : std::vector<Weight>();
  WantWeightFormats(program, weights, wanted);
  if (options.tensix_activation_format != Options().tensix_activation_format)
    WantActivationFormats(program, wanted);
  KeepTypesWherePagesAreTakenApart(program, wanted);
  for (size_t i = 0; i < wanted.size(); ++i) {
    Tensor& tensor = program.tensors[i];
    if (wanted[i] == Format::kTyped || !IsTiledFloat(tensor)) continue;
    tensor.placement.format = wanted[i] == Format::kBfp8 ? DataFormat::kBfp8 : DataFormat::kBfp4;
  }
  if (narrows_weights) WarnOfWeights(program, weights);
}

}  // namespace

void ChooseFormats(DeviceProgram& program) {
  for (Tensor& tensor : program.tensors) {
    tensor.placement.format =
        tensor.shape.is_array() ? WordFormat(tensor.shape.type()) : DataFormat::kU8;
    tensor.placement.zero_padded =
        tensor.kind == Tensor::Kind::kArgument || tensor.kind == Tensor::Kind::kConstant;
  }
  for (const Step& step : program.steps) {
    for (const int output : step.outputs) program.tensors[output].placement.zero_padded = false;
  }
  Narrow(program);
}

std::vector<bool> NarrowableTensors(const DeviceProgram& program) {
  std::vector<bool> narrowable(program.tensors.size());
  for (size_t i = 0; i < narrowable.size(); ++i) {
    const Tensor& tensor = program.tensors[i];
    narrowable[i] = tensor.kind == Tensor::Kind::kScratch && IsTiledFloat(tensor);
  }
  for (const Weight& weight : FindWeights(program))
    narrowable[weight.tensor] = IsTiledFloat(program.tensors[weight.tensor]);
  absl::flat_hash_map<const PlannedKernel*, std::vector<int>> taken_apart;
  for (const Step& step : program.steps) {
    if (step.kernel == nullptr) {
      for (const int tensor : step.AllTensors()) narrowable[tensor] = false;
      continue;
    }
    const auto [positions, is_new] = taken_apart.try_emplace(step.kernel.get());
    if (is_new)
      positions->second = TensorsTakenApart(*step.kernel->lowered, step.kernel->resources);
    for (const int position : positions->second) narrowable[step.TensorAt(position)] = false;
    for (size_t i = 0; i < step.outputs.size(); ++i)
      narrowable[step.outputs[i]] =
          narrowable[step.outputs[i]] && SuitsBlockFloat(program, step, i);
  }
  return narrowable;
}

}  // namespace tilewright::tensix
