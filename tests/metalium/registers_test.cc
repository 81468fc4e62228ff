#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "backends/tensix/metalium/vector_values.h"
#include "gtest/gtest.h"

namespace tilewright::tensix::metalium {
namespace {

using enum VectorOp;
using Home = VectorValue::Home;
using Slots = std::array<uint32_t, 8>;

// Stands for any operation: it tells apart what was done, and to what.
uint32_t Result(const VectorInstruction& instruction, const std::vector<uint32_t>& operands) {
  uint32_t hash = static_cast<uint32_t>(instruction.op) + instruction.immediate;
  for (const uint32_t operand : operands) hash = (hash ^ operand) * 0x9e3779b1 + 1;
  return hash;
}

// Keeps all eight registers busy, and loads and stores slots as it goes.
VectorRoutine CrowdedRoutine(std::mt19937& random) {
  const auto any = [&] { return static_cast<uint8_t>(random() % 8); };
  VectorRoutine routine;
  for (uint8_t r = 0; r < kGeneralVectorRegisters; ++r)
    routine.body.push_back({r % 3 == 0 ? kConstant : kLoad, r, {}, r});
  for (int i = 0; i < 16; ++i) {
    const VectorOp op =
        std::array{kAdd, kAdd, kIntLess, kMaximum, kSelect, kLoad, kStore}[random() % 7];
    routine.body.push_back({op, any(), {any(), any(), any()}, any()});
  }
  for (uint8_t r = 0; r < kGeneralVectorRegisters; ++r) routine.body.push_back({kStore, 0, {r}, r});
  return routine;
}

Slots After(const VectorRoutine& routine, Slots slots) {
  std::array<uint32_t, kVectorRegisters> registers = {};
  for (const VectorInstruction& step : routine.body) {
    std::vector<uint32_t> operands(Arity(step.op));
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = registers[step.operands[i]];
    (step.op == kStore ? slots[step.immediate] : registers[step.result]) =
        step.op == kStore  ? operands[0]
        : step.op == kLoad ? slots[step.immediate]
                           : Result(step, operands);
  }
  return slots;
}

Slots After(const std::vector<VectorValue>& values, Slots slots) {
  std::vector<uint32_t> held;
  const auto make = [&](const VectorInstruction& step, const std::vector<uint32_t>& operands) {
    return step.op == kLoad ? slots[step.immediate] : Result(step, operands);
  };
  for (const VectorValue& value : values) {
    std::vector<uint32_t> operands;
    for (const int v : value.operands)
      operands.push_back(values[v].home == Home::kWhereUsed ? make(values[v].instruction, {})
                                                            : held[v]);
    if (value.instruction.op == kStore) slots[value.instruction.immediate] = operands[0];
    held.push_back(make(value.instruction, operands));
  }
  return slots;
}

TEST(MetaliumRegistersTest, RemakingAndSpillingKeepTheResults) {
  const Slots before = {11, 22, 33, 44, 55, 66, 77, 88};
  std::mt19937 random(1);
  int spilled = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const VectorRoutine routine = CrowdedRoutine(random);
    const auto values = FitToRegisters(routine, /*wide_dst=*/true);
    if (!values.ok()) continue;
    spilled += values->size() > routine.body.size() + 2 ? 1 : 0;
    ASSERT_EQ(After(*values, before), After(routine, before)) << "trial " << trial;
  }
  EXPECT_GT(spilled, 25);
}

}  // namespace
}  // namespace tilewright::tensix::metalium
