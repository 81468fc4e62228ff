#include "backends/tensix/diagnosis/traits.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "backends/tensix/diagnosis/work.h"
#include "backends/tensix/target/precision.h"
#include "hlo/computation.h"
#include "hlo/opcode_table.h"
#include "hlo/products.h"

namespace tilewright::tensix {
namespace {

using Instructions = std::vector<Instruction*>;
using enum Opcode;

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

// What `user` needs of `value`, given what is needed of its own result.
InputReach ReachThrough(const Instruction& user, const Instruction& value, InputReach of_user) {
  if (user.operand_count() == 0 || &user.operand(0) != &value) return {1, 1};
  const double kept = static_cast<double>(ElementsIn(user)) /
                      static_cast<double>(std::max<int64_t>(ElementsIn(value), 1));
  // clang-format off
  switch (user.opcode()) {
    case kBitcast: case kConvert: case kCopy: case kReshape: case kTranspose:
      return of_user;
    case kSlice:
      return {of_user.once * kept, of_user.ever * kept};
    case kDynamicSlice:
      return {of_user.once * kept, of_user.ever};
    case kDynamicUpdateSlice: case kGather: case kScatter:
      return {};
    default:
      return {1, 1};
  }
  // clang-format on
}

}  // namespace

std::vector<InputReach> ReachesOf(const Computation& body) {
  std::vector<InputReach> reaches(body.id_bound());
  reaches[body.root().id()] = {1, 1};
  const Instructions order = body.PostOrder();
  for (const Instruction* value : std::views::reverse(order)) {
    InputReach& own = reaches[value->id()];
    for (const Instruction* user : value->users()) {
      const InputReach more = ReachThrough(*user, *value, reaches[user->id()]);
      own = {std::max(own.once, more.once), std::max(own.ever, more.ever)};
    }
  }
  std::vector<InputReach> of_inputs;
  for (const Instruction* parameter : body.parameters())
    of_inputs.push_back(reaches[parameter->id()]);
  return of_inputs;
}

KernelTraits TraitsOf(const Computation& body) {
  constexpr int kRoundsOfMixing = 8;
  const Instructions order = body.PostOrder();
  KernelTraits traits;
  traits.operation = DescribeOperation(body);
  traits.work = DescribeWork(body);
  traits.functions = CostlyFunctions(order);
  traits.is_attention = std::ranges::count(traits.work, kAttention) > 0;
  traits.mixes_bits = std::ranges::count(order, kXor, &Instruction::opcode) >= kRoundsOfMixing;
  double written_terms = 0;
  double real_terms = 0;
  for (const Instruction* instruction : order) {
    const Opcode opcode = instruction->opcode();
    traits.has_long_function |=
        (opcode == kExponential || opcode == kLogistic || opcode == kErf || opcode == kTanh) &&
        instruction->type() == ElementType::kF32;
    if (!IsProduct(*instruction)) continue;
    const auto [written, real] = TermsOf(*instruction);
    written_terms += written;
    real_terms += real;
    traits.has_product = true;
    traits.has_f32_product |= instruction->operand(0).type() == ElementType::kF32 ||
                              instruction->operand(1).type() == ElementType::kF32;
    traits.has_fixed_precision |= InsistsOnPrecision(*instruction) || !IsFloat(instruction->type());
  }
  if (written_terms > 0) traits.share_of_real_terms = real_terms / written_terms;
  return traits;
}

}  // namespace tilewright::tensix
