#include <algorithm>
#include <optional>

#include "hlo/builder.h"
#include "hlo/evaluator/evaluator.h"
#include "passes/rules/queries.h"
#include "passes/simplify/passes.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using rules::ConstantOf;

// A result may be larger than the constants that it comes from only up to this many elements.
constexpr int64_t kSmallTable = 4096;
// Operations on elements. Work is counted and not timed, so that every host folds alike.
constexpr double kMaxWorkForOne = 1 << 24;
constexpr double kMaxWorkForAll = 1 << 27;

// A broadcast or an iota is cheaper to generate than to read.
bool IsGenerated(const Instruction& value) {
  return value.opcode() == Opcode::kIota ||
         (value.opcode() == Opcode::kBroadcast && ConstantOf(value.operand(0)) != nullptr);
}

bool IsKnown(const Instruction* value) {
  return ConstantOf(*value) != nullptr || IsGenerated(*value);
}

// Whether folding would store what is in effect a broadcast or an iota.
bool WouldSpellOut(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  const Operands& operands = instruction.operands();
  if (opcode == Opcode::kBroadcast) return true;
  if (std::ranges::all_of(operands, [](auto* value) { return rules::IsSplat(*value); }))
    return false;
  if (!rules::IsPointwise(instruction) || opcode == Opcode::kConvert) {
    return operands.size() == 1 && IsGenerated(*operands[0]);
  }
  return std::ranges::all_of(operands,
                             [](auto* value) { return value->opcode() == Opcode::kBroadcast; });
}

bool StaysSmall(const Instruction& instruction) {
  int64_t stored = 0;
  int64_t largest = instruction.shape().element_count();
  for (const Instruction* operand : instruction.operands()) {
    const int64_t count = operand->shape().element_count();
    if (operand->opcode() == Opcode::kConstant) stored += count;
    largest = std::max(largest, count);
  }
  return largest <= std::max(stored, kSmallTable);
}

double Volume(const Window& window) {
  double volume = 1;
  for (const WindowDimension& dimension : window.dims) volume *= dimension.size;
  return volume;
}

// An upper bound, within a small factor.
double Work(const Instruction& instruction) {
  constexpr double kCallWork = 16;
  const auto results = static_cast<double>(instruction.shape().element_count());
  double inputs = 0;
  for (const Instruction* operand : instruction.operands()) {
    inputs += operand->shape().element_count();
  }
  if (const auto* dot = instruction.attributes_if<DotDimensions>()) {
    return inputs +
           results * Product(Pick(instruction.operand(0).shape().dims(), dot->lhs_contracting));
  }
  if (const auto* window = instruction.attributes_if<Window>()) {
    return (inputs + results) * Volume(*window) * kCallWork;
  }
  if (const auto* convolution = instruction.attributes_if<ConvolutionConfig>()) {
    const Shape& kernel = instruction.operand(1).shape();
    return inputs + results * Volume(convolution->window) *
                        kernel.dim(convolution->labels.kernel_input_feature);
  }
  switch (instruction.opcode()) {
    case Opcode::kCholesky:
    case Opcode::kFft:
    case Opcode::kRaggedDot:
    case Opcode::kTriangularSolve:
      return inputs * results;
    case Opcode::kSort:
      return inputs * kCallWork * kCallWork;
    default:
      return (inputs + results) * (instruction.callees().empty() ? 1 : kCallWork);
  }
}

absl::StatusOr<Literal> ValueOf(const Instruction& instruction) {
  if (const Literal* constant = ConstantOf(instruction)) return *constant;
  // This goes no deeper than an operation on a broadcast of a constant.
  std::vector<Literal> operands;
  for (const Instruction* operand : instruction.operands()) {
    ASSIGN_OR_RETURN(operands.emplace_back(), ValueOf(*operand));
  }
  return Evaluate(instruction, operands);
}

Instruction& Store(const Literal& value, Builder& builder) {
  const Shape& shape = value.shape();
  if (shape.element_count() > 1 && rules::IsUniform(value)) {
    return builder.Broadcast(builder.Constant(rules::FirstElement(value)), shape.dims(), {});
  }
  return builder.Constant(value.WithShape(Shape(shape.type(), shape.dims())));
}

// The work that folding `instruction` takes, unless it is to stay.
std::optional<double> WorkToFold(const Instruction& instruction, const Rewriter& rewriter) {
  if (instruction.operands().empty() || !instruction.shape().is_array() ||
      !std::ranges::all_of(instruction.operands(), IsKnown) || IsPinned(instruction)) {
    return std::nullopt;
  }
  if (instruction.opcode() == Opcode::kGetTupleElement) return 0;
  if (!rules::IsSelfContained(instruction) || rewriter.IsKeptTranspose(instruction) ||
      WouldSpellOut(instruction) || !StaysSmall(instruction)) {
    return std::nullopt;
  }
  return Work(instruction);
}

class ConstantFolding final : public Pass {
 public:
  absl::string_view name() const override { return "constant_folding"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    double work_left = kMaxWorkForAll;
    for (const Computation* computation : UnfusedComputations(module)) {
      for (Instruction* instruction : computation->PostOrder()) {
        const std::optional<double> work = WorkToFold(*instruction, rewriter);
        if (!work || *work > std::min(work_left, kMaxWorkForOne)) continue;
        work_left -= *work;
        RETURN_IF_ERROR(Fold(*instruction, rewriter));
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Fold(Instruction& instruction, Rewriter& rewriter) const {
    if (!rewriter.WouldPermit(name())) return absl::OkStatus();
    const absl::StatusOr<Literal> value = ValueOf(instruction);
    if (absl::IsInternal(value.status())) return value.status();
    // What the evaluator refuses may still mean something to a backend.
    if (!value.ok()) return absl::OkStatus();
    rewriter.Permit(name(), instruction);
    Builder builder(instruction);
    Instruction& stored = Store(*value, builder);
    RETURN_IF_ERROR(builder.status());
    return rewriter.Replace(instruction, stored);
  }
};

}  // namespace

std::unique_ptr<Pass> MakeConstantFolding() { return std::make_unique<ConstantFolding>(); }

}  // namespace tilewright
