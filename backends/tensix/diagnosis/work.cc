#include "backends/tensix/diagnosis/work.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "backends/tensix/target/precision.h"
#include "hlo/opcode_table.h"
#include "hlo/products.h"

namespace tilewright::tensix {
namespace {

using enum Opcode;

// How much an instruction says about its kernel, the least first.
enum class Interest : uint8_t { kNone, kHandsOn, kPlain, kLooksAround, kOrders, kProduct };

Interest InterestOf(const Instruction& instruction) {
  // clang-format off
  switch (instruction.opcode()) {
    case kConvolution: case kDot:
      return Interest::kProduct;
    case kReduceWindow: case kScatter: case kSelectAndScatter: case kSort:
      return Interest::kOrders;
    case kDynamicUpdateSlice: case kGather: case kReduce:
      return Interest::kLooksAround;
    case kBitcast: case kBroadcast: case kConstant: case kConvert: case kIota: case kReshape:
      return Interest::kHandsOn;
    case kGetTupleElement: case kParameter: case kTuple:
      return Interest::kNone;
    default:
      return Interest::kPlain;
  }
  // clang-format on
}

// The terms of a product. For the others, the elements of their result or of an operand.
double SizeOf(const Instruction& instruction) {
  if (IsProduct(instruction)) return TermsOf(instruction).written;
  int64_t most = ElementsIn(instruction);
  for (const Instruction* operand : instruction.operands())
    most = std::max(most, ElementsIn(*operand));
  return static_cast<double>(most);
}

// The functions that JAX writes as several instructions. Each is known by a chain of steps, in
// which every one depends on the one before.
struct Idioms {
  static Idioms In(const Computation& body);

  bool has_softmax = false;
  bool has_norm = false;
  // In attention, the product whose softmax goes into another.
  const Instruction* scores = nullptr;
};

Idioms Idioms::In(const Computation& body) {
  enum Step : uint8_t { kMaximumOfRow = 1, kExponent = 2, kSum = 4 };
  std::vector<uint8_t> steps_before(body.id_bound());
  const Instruction* last_dot = nullptr;
  const Instruction* scores = nullptr;
  bool multiplies_exponents = false;
  Idioms idioms;
  for (const Instruction* instruction : body.PostOrder()) {
    uint8_t& steps = steps_before[instruction->id()];
    for (const Instruction* operand : instruction->operands()) steps |= steps_before[operand->id()];
    const Opcode opcode = instruction->opcode();
    const Opcode reducer = opcode == kReduce ? instruction->callee().root().opcode() : kParameter;
    if (opcode == kDot) last_dot = instruction;
    if (reducer == kMaximum && scores == nullptr) scores = last_dot;
    if (reducer == kMaximum) steps |= kMaximumOfRow;
    if (reducer == kAdd) steps |= kSum;
    if (opcode == kExponential && (steps & kMaximumOfRow) != 0) steps |= kExponent;
    multiplies_exponents |= opcode == kDot && (steps & kExponent) != 0;
    idioms.has_softmax |= reducer == kAdd && (steps & kExponent) != 0;
    idioms.has_norm |= (opcode == kRsqrt || opcode == kSqrt) && (steps & kSum) != 0;
  }
  if (idioms.has_softmax && multiplies_exponents) idioms.scores = scores;
  return idioms;
}

// Of equals, the last.
const Instruction& MainInstruction(const Computation& body) {
  if (const Instruction* scores = Idioms::In(body).scores) return *scores;
  const std::vector<Instruction*> order = body.PostOrder();
  return **std::ranges::max_element(std::views::reverse(order), {}, [](const Instruction* i) {
    return std::tuple(InterestOf(*i), SizeOf(*i), IsCostlyFunction(i->opcode()));
  });
}

std::vector<std::string> NamesOf(const Idioms& idioms) {
  std::vector<std::string> names;
  if (idioms.scores != nullptr) names.emplace_back(kAttention);
  if (idioms.has_softmax) names.emplace_back("softmax");
  if (idioms.has_norm) names.emplace_back("norm");
  return names;
}

}  // namespace

std::vector<const Instruction*> WorkingInstructions(const Computation& body) {
  std::vector<const Instruction*> working = {&MainInstruction(body)};
  for (const Instruction* instruction : body.PostOrder()) {
    if (instruction != working[0] && InterestOf(*instruction) > Interest::kHandsOn)
      working.push_back(instruction);
  }
  return working;
}

std::string DescribeOperation(const Computation& body) {
  const Instruction& main = MainInstruction(body);
  const Idioms idioms = Idioms::In(body);
  const auto shape = [&](int64_t operand) { return main.operand(operand).shape().ToString(); };
  if (IsProduct(main)) {
    const bool is_attention = idioms.scores != nullptr;
    const auto others = std::ranges::count(body.PostOrder(), main.opcode(), &Instruction::opcode) -
                        (is_attention ? 2 : 1);
    const char* product = main.opcode() == kDot ? "dot" : "conv";
    return absl::StrCat(is_attention ? kAttention : product, " ", shape(0), " by ", shape(1),
                        others > 0 ? absl::StrCat(" (+", others, ")") : "");
  }
  if (const std::vector<std::string> names = NamesOf(idioms);
      main.opcode() == kReduce && !names.empty())
    return absl::StrCat(names[0], " ", shape(0));
  const bool is_told_by_operand = main.opcode() == kReduce || main.opcode() == kReduceWindow;
  return absl::StrCat(Name(main.opcode()), " ",
                      is_told_by_operand ? shape(0) : main.shape().ToString());
}

std::vector<std::string> DescribeWork(const Computation& body) {
  std::vector<std::string> work = NamesOf(Idioms::In(body));
  for (const Instruction* instruction : WorkingInstructions(body)) {
    const absl::string_view name = Name(instruction->opcode());
    if (std::ranges::count(work, name) == 0) work.emplace_back(name);
  }
  return work;
}

bool IsCostlyFunction(Opcode opcode) {
  return (opcode >= kExponential && opcode <= kAtanh) || opcode == kDivide ||
         opcode == kRemainder || opcode == kPower || opcode == kAtan2;
}

int64_t ElementsIn(const Instruction& instruction) {
  return instruction.shape().is_array() ? instruction.shape().element_count() : 0;
}

Terms TermsOf(const Instruction& product) {
  const Shape& right = product.operand(1).shape();
  const auto results = static_cast<double>(product.shape().element_count());
  if (const auto* dot = product.attributes_if<DotDimensions>()) {
    const double terms =
        results * static_cast<double>(Product(Pick(right.dims(), dot->rhs_contracting)));
    return {terms, terms};
  }
  const auto& config = product.get<ConvolutionConfig>();
  const Dims summed = OtherDims(right.rank(), {config.labels.kernel_output_feature});
  const double written = results * static_cast<double>(Product(Pick(right.dims(), summed)));
  double real = written;
  for (const WindowDimension& window : config.window.dims)
    real /= static_cast<double>(window.base_dilation);
  return {written, real};
}

}  // namespace tilewright::tensix
