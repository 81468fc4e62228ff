#include "backends/tensix/runtime/stored_image.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "backends/archive.h"
#include "hlo/spmd/devices.h"

namespace tilewright::tensix {

// The archive finds these by their arguments' namespace.
constexpr bool IsKnown(Op op) { return static_cast<int>(op) < kOpCount; }
constexpr bool IsKnown(VectorOpcode op) { return static_cast<int>(op) < kVectorOpcodeCount; }
constexpr bool IsKnown(DataFormat format) { return static_cast<int>(format) < kDataFormatCount; }
constexpr bool IsKnown(Fidelity f) { return f >= Fidelity::kLoFi && f <= Fidelity::kHiFi4; }
constexpr bool IsKnown(Step::Kind kind) { return kind <= Step::Kind::kCollective; }
constexpr bool IsKnown(Tensor::Kind kind) { return kind <= Tensor::Kind::kConstant; }
constexpr bool IsKnown(Tensor::Pinned pinned) { return pinned <= Tensor::Pinned::kToDistribution; }
constexpr bool IsKnown(MemoryKind memory) { return memory <= MemoryKind::kL1; }
constexpr bool IsKnown(LaunchSymbol::Kind kind) { return kind <= LaunchSymbol::Kind::kElement; }
constexpr bool IsKnown(LaunchExpr::Operation o) { return o <= LaunchExpr::Operation::kCeilDiv; }

namespace {

template <typename List>
bool IsIndex(int64_t index, const List& list) {
  return index >= 0 && index < std::ssize(list);
}

class Checker {
 public:
  Checker(const Image& image, const Resources& resources)
      : image_(image), resources_(resources), device_(*resources.device) {}

  absl::Status Check() const {
    if (image_.dram_bytes_per_bank < 0 || image_.dram_bytes_per_bank > device_.dram_bank_bytes ||
        image_.host->entry().root().opcode() != Opcode::kTuple || !AreInDram(image_.arguments) ||
        !AreInDram(image_.results) ||
        image_.result_shape.Leaves().size() != image_.results.size()) {
      return absl::InvalidArgumentError("its header is malformed");
    }
    RETURN_IF_ERROR(CheckEach("tensor", image_.tensors));
    RETURN_IF_ERROR(CheckEach("kernel", image_.kernels));
    return CheckEach("step", image_.steps);
  }

 private:
  template <typename T>
  absl::Status CheckEach(absl::string_view kind, const std::vector<T>& parts) const {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!IsSound(parts[i]))
        return absl::InvalidArgumentError(absl::StrCat(kind, " ", i, " is malformed"));
    }
    return absl::OkStatus();
  }

  bool AreTensors(const std::vector<int>& numbers) const {
    return std::ranges::all_of(numbers, [&](int t) { return IsIndex(t, image_.tensors); });
  }
  bool AreInDram(const std::vector<int>& numbers) const {
    return AreTensors(numbers) && std::ranges::none_of(numbers, [&](int t) {
             return image_.tensors[t].placement.in_l1();
           });
  }
  const Shape& ShapeOf(int tensor) const { return image_.tensors[tensor].shape; }

  bool IsSound(const Tensor& tensor) const {
    const Shape& shape = tensor.shape;
    const Distribution& distribution = tensor.placement.distribution;
    if (!shape.is_array())
      return !shape.is_tuple() && distribution == Distribution::InDram({}, device_.dram_banks);
    const DataFormat format = tensor.placement.format;
    const DataFormat word = WordFormat(shape.type());
    if (format != word && !(IsBlockFloat(format) && IsFloat(word))) return false;
    // First in floating point, in which no padding can overflow.
    double elements = 1;
    for (const int64_t size : shape.dims()) elements *= std::max(static_cast<double>(size), 1.0);
    if (std::ranges::count(shape.dims(), Shape::kUnbounded) > 0 ||
        (shape.element_count() > 0 && elements > kMostElements)) {
      return false;
    }
    if (distribution.pages != PagesOf(shape) ||
        !distribution.Objection(resources_.grid_x, resources_.grid_y, device_.dram_banks).empty())
      return false;
    const bool in_l1 = tensor.placement.in_l1();
    const int64_t bytes = tensor.bytes_in_each_place();
    return tensor.address >= 0 &&
           bytes <= (in_l1 ? device_.l1_bytes : image_.dram_bytes_per_bank) - tensor.address;
  }

  bool IsSound(const ImageKernel& kernel) const {
    const auto is_well_formed = [](const LaunchExprList& list) { return list.Count().has_value(); };
    return !kernel.kernel.workers.empty() && !kernel.kernel.buffers.empty() &&
           is_well_formed(kernel.arguments) &&
           std::ranges::all_of(kernel.contractions, is_well_formed) &&
           std::ranges::all_of(kernel.outputs, is_well_formed, &ImageKernel::Output::sizes);
  }

  bool IsSound(const ImageStep& step) const {
    if (!AreTensors(step.inputs) || !AreTensors(step.outputs) ||
        !std::ranges::all_of(step.targets,
                             [&](int s) { return s >= 0 && s <= std::ssize(image_.steps); }) ||
        (step.is_copy && (step.inputs.size() != 1 || step.outputs.size() != 1)) ||
        (step.kernel != -1 && !(IsIndex(step.kernel, image_.kernels) && SuitsKernel(step))) ||
        (step.on_host != -1 &&
         !(IsIndex(step.on_host, image_.HostInstructions()) && SuitsInstruction(step)))) {
      return false;
    }
    switch (step.kind) {
      case Step::Kind::kKernel:
        return true;
      case Step::Kind::kCopy:
        return false;
      case Step::Kind::kHost:
        return step.is_copy || step.on_host != -1;
      case Step::Kind::kCollective:
        return step.on_host != -1 && InvolvesPeers(*image_.HostInstructions()[step.on_host]);
      case Step::Kind::kGetSize:
        return step.inputs.size() == 1 && step.outputs.size() == 1 &&
               IsIndex(step.dimension, ShapeOf(step.inputs[0]).dims());
      case Step::Kind::kSetSize:
        return step.inputs.size() == 2 && step.outputs.size() == 1 && IsNumber(step.inputs[1]) &&
               IsIndex(step.dimension, ShapeOf(step.outputs[0]).dims());
      case Step::Kind::kBranch:
        if (step.inputs.empty()) return step.is_loop && step.targets.size() == 2;
        return step.inputs.size() == 1 && IsNumber(step.inputs[0]) &&
               std::ssize(step.targets) >=
                   (step.is_loop || ShapeOf(step.inputs[0]).type() == ElementType::kPred ? 2 : 1);
      case Step::Kind::kJump:
        return step.targets.size() == 1;
    }
    return false;
  }

  bool IsNumber(int tensor) const { return ShapeOf(tensor).is_scalar(); }

  bool SuitsKernel(const ImageStep& step) const {
    const ImageKernel& kernel = image_.kernels[step.kernel];
    const auto is_tensor = [&](int number) {
      return number >= 0 && number < std::ssize(step.inputs) + std::ssize(step.outputs);
    };
    const auto is_known = [&](const LaunchSymbol& symbol) {
      return is_tensor(symbol.tensor) && symbol.position >= 0 &&
             (symbol.kind != LaunchSymbol::Kind::kSize ||
              IsIndex(symbol.position, ShapeOf(step.TensorAt(symbol.tensor)).dims()));
    };
    const auto are_known = [&](const LaunchExprList& list) {
      return std::ranges::all_of(list.code, [&](const LaunchExpr::Term& term) {
        return term.operation != LaunchExpr::Operation::kSymbol || is_known(term.symbol);
      });
    };
    return are_known(kernel.arguments) && std::ranges::all_of(kernel.circumstances, is_known) &&
           std::ranges::all_of(kernel.contractions, are_known) &&
           std::ranges::all_of(kernel.lookups, is_tensor, &ImageKernel::Lookup::tensor) &&
           std::ranges::all_of(kernel.outputs, is_tensor, &ImageKernel::Output::tensor) &&
           std::ranges::all_of(kernel.outputs, are_known, &ImageKernel::Output::sizes);
  }

  bool SuitsInstruction(const ImageStep& step) const {
    const Instruction& instruction = *image_.HostInstructions()[step.on_host];
    std::vector<Shape> operands;
    for (const Instruction* operand : instruction.operands()) operands.push_back(operand->shape());
    const auto has_bounds = [&](int tensor, const Shape* leaf) {
      return ShapeOf(tensor).type() == leaf->type() && ShapeOf(tensor).dims() == leaf->dims();
    };
    const bool is_plain_fusion =
        instruction.opcode() == Opcode::kFusion && std::ranges::none_of(operands, &Shape::is_tuple);
    return std::ranges::equal(step.inputs, Shape::Tuple(operands).Leaves(), has_bounds) &&
           std::ranges::equal(step.outputs, instruction.shape().Leaves(), has_bounds) &&
           instruction.opcode() != Opcode::kParameter &&
           (step.kind != Step::Kind::kKernel || is_plain_fusion);
  }

  static constexpr double kMostElements = 0x1p45;

  const Image& image_;
  const Resources& resources_;
  const Device& device_;
};

}  // namespace

absl::StatusOr<std::string> StoreImage(const Image& image) { return ToArchive(image); }

absl::StatusOr<Image> RestoreImage(absl::string_view bytes, const Resources& resources) {
  ASSIGN_OR_RETURN(Image image, FromArchive<Image>(bytes));
  RETURN_IF_ERROR(Checker(image, resources).Check());
  return image;
}

}  // namespace tilewright::tensix
