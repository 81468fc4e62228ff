#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "backends/tensix/nest/storage.h"
#include "backends/tensix/program/phases.h"

namespace tilewright::tensix {
namespace {

using Format = Options::Format;

// A constant as large as this is taken for a mask. It would flush the values beside it to zero.
constexpr double kLeastMask = 1e4;

// Whether the instruction hands on the elements of its operand number `position` as they are.
bool Forwards(const Instruction& instruction, int64_t position) {
  // clang-format off
  switch (instruction.opcode()) {
    using enum Opcode;
    case kConcatenate: case kTuple:
      return true;
    case kBitcast: case kBroadcast: case kConvert: case kCopy: case kDynamicSlice: case kPad:
    case kReshape: case kReverse: case kSlice: case kTranspose:
      return position == 0;
    default:
      return false;
  }
  // clang-format on
}

// The parameter of a kernel that `value` is a view of, if any. Of joined values, the first counts.
std::optional<int64_t> ViewedParameter(const Instruction* value) {
  while (Forwards(*value, 0)) value = &value->operand(0);
  const auto* parameter = value->attributes_if<ParameterNumber>();
  return parameter == nullptr ? std::nullopt : std::optional(parameter->number);
}

const Instruction& ResultOf(const Computation& body, size_t number) {
  const Instruction& root = body.root();
  return root.opcode() == Opcode::kTuple ? root.operand(static_cast<int64_t>(number)) : root;
}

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

// Finds the arguments that are weights, and the dots and convolutions that each of them feeds.
class WeightFinder {
 public:
  explicit WeightFinder(const DeviceProgram& program)
      : is_given_(program.tensors.size()), uses_(program.tensors.size()) {
    for (const int tensor : program.arguments) is_given_[tensor] = true;
    for (const Step& step : program.steps) NoteGiven(step);
    for (const int tensor : program.results) uses_[tensor].has_others = true;
    // Backwards, since a kernel that only rearranges a weight passes its result's uses on.
    for (const Step& step : std::views::reverse(program.steps)) NoteUses(step);
  }

  // Empty if the tensor is no weight.
  std::vector<const Instruction*> ProductsOf(int tensor) const {
    return uses_[tensor].has_others ? std::vector<const Instruction*>() : uses_[tensor].products;
  }

 private:
  struct Uses {
    void Add(const Uses& more) {
      for (const Instruction* product : more.products) {
        if (std::ranges::count(products, product) == 0) products.push_back(product);
      }
      has_others |= more.has_others;
    }

    std::vector<const Instruction*> products;
    bool has_others = false;
  };

  bool IsGiven(const Step& step, const Instruction& value) const {
    const std::optional<int64_t> parameter = ViewedParameter(&value);
    return parameter && is_given_[step.inputs[*parameter]];
  }

  void NoteGiven(const Step& step) {
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      is_given_[step.outputs[i]] = step.kind == Step::Kind::kKernel &&
                                   IsGiven(step, ResultOf(step.instruction->callee(), i));
    }
  }

  // Front ends put a dot's weights on either side. If both factors are given, it is the right one.
  bool IsWeightSide(const Step& step, const Instruction& product, int64_t side) const {
    return side == 1 || (product.opcode() == Opcode::kDot && !IsGiven(step, product.operand(1)));
  }

  void NoteUses(const Step& step) {
    if (step.kind != Step::Kind::kKernel) {
      for (const int tensor : step.inputs) uses_[tensor].has_others = true;
      return;
    }
    const Computation& body = step.instruction->callee();
    std::vector<Uses> uses(body.id_bound());
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      // A tensor that a loop carries has uses that are still to be seen.
      const Uses& later = uses_[step.outputs[i]];
      uses[ResultOf(body, i).id()].Add(later.products.empty() ? Uses{{}, true} : later);
    }
    const std::vector<Instruction*> order = body.PostOrder();
    for (const Instruction* user : std::views::reverse(order)) {
      for (int64_t i = 0; i < user->operand_count(); ++i) {
        Uses& of_operand = uses[user->operand(i).id()];
        if (Forwards(*user, i)) {
          of_operand.Add(uses[user->id()]);
        } else if (IsProduct(*user) && IsWeightSide(step, *user, i)) {
          of_operand.Add({{user}});
        } else {
          of_operand.has_others = true;
        }
      }
    }
    for (size_t i = 0; i < step.inputs.size(); ++i)
      uses_[step.inputs[i]].Add(uses[body.parameters()[i]->id()]);
  }

  std::vector<bool> is_given_;  // By tensor: whether it only holds elements of arguments.
  std::vector<Uses> uses_;      // By tensor.
};

void WantWeightFormats(const DeviceProgram& program, std::vector<Format>& wanted) {
  const WeightFinder weights(program);
  const int* next = program.arguments.data();
  for (const Instruction* parameter : program.module->entry().parameters()) {
    for (size_t leaves = parameter->shape().Leaves().size(); leaves > 0; --leaves, ++next) {
      std::vector<Format> formats;
      for (const Instruction* product : weights.ProductsOf(*next))
        formats.push_back(program.target->precision().OfWeight(*parameter, *product));
      if (!formats.empty()) wanted[*next] = std::ranges::min(formats);
    }
  }
}

// Each row of a face shares an exponent, in which padding must have no say.
bool SuitsBlockFloat(const DeviceProgram& program, const Step& step, size_t output) {
  const Tensor& tensor = program.tensors[step.outputs[output]];
  return tensor.kind == Tensor::Kind::kScratch && tensor.pages() > 0 && tensor.shape.is_static() &&
         !step.updates_in_place && Storage(tensor.shape).columns() % kFaceSide == 0 &&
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
      if (stage.store >= 0 && !keeps_exponents(stage.store_access))
        positions.push_back(nest.graph.stores[stage.store].access.tensor);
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
  if (options.tensix_weight_format != Options().tensix_weight_format)
    WantWeightFormats(program, wanted);
  if (options.tensix_activation_format != Options().tensix_activation_format)
    WantActivationFormats(program, wanted);
  KeepTypesWherePagesAreTakenApart(program, wanted);
  for (size_t i = 0; i < wanted.size(); ++i) {
    Tensor& tensor = program.tensors[i];
    if (wanted[i] == Format::kTyped || !IsTiledFloat(tensor)) continue;
    tensor.placement.format = wanted[i] == Format::kBfp8 ? DataFormat::kBfp8 : DataFormat::kBfp4;
  }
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
  const WeightFinder weights(program);
  for (const int tensor : program.arguments)
    narrowable[tensor] =
        IsTiledFloat(program.tensors[tensor]) && !weights.ProductsOf(tensor).empty();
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
