#include "passes/slices.h"

#include <algorithm>
#include <string>
#include <utility>

#include "hlo/annotations.h"

namespace tilewright {
namespace {

constexpr char kKey[] = "slicing";
constexpr absl::string_view kNames[] = {"measure", "cut", "sum", "product"};

}  // namespace

std::optional<SlicingRole> SlicingRoleOf(const Instruction& instruction) {
  for (const auto& [key, value] : instruction.annotations().frontend_attributes) {
    const auto* name = std::ranges::find(kNames, value);
    if (key == kKey && name != std::end(kNames)) return static_cast<SlicingRole>(name - kNames);
  }
  return std::nullopt;
}

void SetSlicingRole(Instruction& instruction, std::optional<SlicingRole> role) {
  Annotations annotations = instruction.annotations();
  std::erase_if(annotations.frontend_attributes,
                [](const auto& attribute) { return attribute.first == kKey; });
  if (role) annotations.frontend_attributes.emplace_back(kKey, kNames[static_cast<int>(*role)]);
  instruction.set_annotations(std::move(annotations));
}

bool IsWidenedSlice(const Instruction& instruction) {
  return instruction.opcode() == Opcode::kConvert &&
         instruction.operand(0).type() == ElementType::kBf16 &&
         std::ranges::any_of(instruction.users(), [](const Instruction* user) {
           return SlicingRoleOf(*user) == SlicingRole::kSum;
         });
}

}  // namespace tilewright
