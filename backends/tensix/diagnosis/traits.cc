#include "backends/tensix/diagnosis/traits.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/kernel/tile.h"
#include "backends/tensix/target/precision.h"
#include "hlo/computation.h"
#include "hlo/opcode_table.h"

namespace tilewright::tensix {
namespace {

using Instructions = std::vector<Instruction*>;
using enum Opcode;

bool IsCostlyFunction(Opcode opcode) {
  return (opcode >= kExponential && opcode <= kAtanh) || opcode == kDivide ||
         opcode == kRemainder || opcode == kPower || opcode == kAtan2;
}

int64_t ElementsIn(const Instruction& instruction) {
  return instruction.shape().is_array() ? instruction.shape().element_count() : 0;
}

// Of the instruction's result and operands.
int64_t MostElements(const Instruction& instruction) {
  int64_t most = ElementsIn(instruction);
  for (const Instruction* operand : instruction.operands())
    most = std::max(most, ElementsIn(*operand));
  return most;
}

// How much an instruction says about its kernel.
int Interest(const Instruction& instruction) {
  // clang-format off
  switch (instruction.opcode()) {
    case kConvolution: case kDot:
      return 5;
    case kReduceWindow: case kScatter: case kSelectAndScatter: case kSort:
      return 4;
    case kDynamicUpdateSlice: case kGather: case kReduce:
      return 3;
    case kBitcast: case kBroadcast: case kConstant: case kConvert: case kIota: case kReshape:
      return 1;
    case kGetTupleElement: case kParameter: case kTuple:
      return 0;
    default:
      return 2;
  }
  // clang-format on
}

std::string DescribeOperation(const Instructions& body) {
  const Instruction& main = **std::ranges::max_element(
      std::views::reverse(body), {},
      [](const Instruction* i) { return std::pair(Interest(*i), MostElements(*i)); });
  const auto alike = std::ranges::count(body, main.opcode(), &Instruction::opcode);
  const auto shape = [&](int64_t operand) { return main.operand(operand).shape().ToString(); };
  const absl::string_view name = main.opcode() == kConvolution ? "conv" : Name(main.opcode());
  if (IsProduct(main)) {
    return absl::StrCat(name, " ", shape(0), " by ", shape(1),
                        alike > 1 ? absl::StrCat(" (+", alike - 1, ")") : "");
  }
  const bool is_told_by_operand = main.opcode() == kReduce || main.opcode() == kReduceWindow;
  return absl::StrCat(name, " ", is_told_by_operand ? shape(0) : main.shape().ToString());
}

// A function of a row's sum costs little beside one of each element.
std::string CostlyFunctions(const Instructions& body) {
  constexpr int kNegligible = 16;
  int64_t most = 0;
  for (const Instruction* i : body) {
    if (Has(i->opcode(), kElementwise)) most = std::max(most, ElementsIn(*i));
  }
  std::vector<absl::string_view> names;
  for (const Instruction* i : body) {
    if (!IsCostlyFunction(i->opcode()) || ElementsIn(*i) <= most / kNegligible) continue;
    if (std::ranges::count(names, Name(i->opcode())) == 0) names.push_back(Name(i->opcode()));
  }
  return absl::StrJoin(names, ", ");
}

}  // namespace

KernelTraits TraitsOf(const Computation& body) {
  constexpr int kRoundsOfMixing = 8;
  const Instructions order = body.PostOrder();
  KernelTraits traits;
  traits.operation = DescribeOperation(order);
  traits.functions = CostlyFunctions(order);
  const auto count = [&](Opcode opcode) {
    return std::ranges::count(order, opcode, &Instruction::opcode);
  };
  traits.is_attention = count(kDot) >= 2 && count(kExponential) > 0 && count(kReduce) > 0;
  traits.mixes_bits = count(kXor) >= kRoundsOfMixing;
  for (const Instruction* instruction : order) {
    const Opcode opcode = instruction->opcode();
    if (opcode == kConvolution) {
      const int64_t feature = instruction->get<ConvolutionConfig>().labels.input_feature;
      traits.has_convolution = true;
      traits.has_ragged_channels |= instruction->operand(0).shape().dim(feature) % kTileSide != 0;
    }
    traits.has_gather |= opcode == kGather;
    traits.transposes |= opcode == kTranspose || opcode == kCopy;
    traits.has_colliding_scatter |=
        opcode == kScatter && !instruction->get<ScatterDimensions>().unique_indices;
    if (!IsProduct(*instruction)) continue;
    traits.has_product = true;
    traits.has_f32_product |= instruction->operand(0).type() == ElementType::kF32 ||
                              instruction->operand(1).type() == ElementType::kF32;
    traits.has_fixed_precision |= InsistsOnPrecision(*instruction) || !IsFloat(instruction->type());
  }
  return traits;
}

}  // namespace tilewright::tensix
