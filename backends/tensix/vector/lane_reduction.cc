#include "backends/tensix/vector/lane_reduction.h"

#include <vector>

#include "backends/tensix/vector/assembler.h"
#include "backends/tensix/vector/library.h"

namespace tilewright::tensix::lanes {
namespace {

using enum VectorOpcode;

// The passes that share the rows of a pass, and those that share its columns.
constexpr int kAlongRows[] = {0, kPassOfOddColumns, kPassOfRightFace,
                              kPassOfRightFace + kPassOfOddColumns};
constexpr int kAlongColumns[] = {0, 2, 4, 6, 16, 18, 20, 22};

// In pairs, so that few results are waited for and few roundings pile up.
Vec Combine(const LaneReduction& reduction, Code& code, int first, absl::Span<const int> passes) {
  if (passes.size() == 1) return code.Load(first + passes[0]).Assuming(reduction.facts);
  const size_t half = passes.size() / 2;
  return Apply(reduction.op, {Combine(reduction, code, first, passes.first(half)),
                              Combine(reduction, code, first, passes.subspan(half))});
}

void Append(const std::vector<VectorInstruction>& code, VectorRoutine& routine) {
  routine.body.insert(routine.body.end(), code.begin(), code.end());
}

// Register i gets row i of each of the passes.
void LoadTransposed(absl::Span<const int> passes, int first, VectorRoutine& routine) {
  for (uint8_t index = 0; const int pass : passes)
    routine.body.push_back({.opcode = kLoad, .d = index++, .immediate = first + pass});
  routine.body.push_back({kTranspose});
}

}  // namespace

VectorRoutine LaneReduction::AcrossColumns() const {
  Code code(architecture);
  const int first = slot * kPassesPerTile;
  Vec x = Combine(*this, code, first, kAlongRows);
  // In this order, all eight lanes of a row round alike.
  for (const int distance : {4, 2, 1}) {
    Vec rotated = x;
    for (int i = 0; i < distance; ++i) rotated = Code::Emit(kRotate, {.c = rotated});
    x = Apply(op, {x, rotated.Assuming(facts)});
  }
  for (const int columns : kAlongRows)
    code.Store(Encoded(x, format), first + columns, StoreFor(format));
  // The other rows take the same code.
  const std::vector<VectorInstruction> of_first_rows = AssembleStraight(code);
  VectorRoutine routine{.setup = {}, .body = {}, .iterations = 1};
  for (const int rows : kAlongColumns) {
    for (VectorInstruction instruction : of_first_rows) {
      if (ReachesDst(instruction.opcode)) instruction.immediate += rows;
      routine.body.push_back(instruction);
    }
  }
  return routine;
}

VectorRoutine LaneReduction::DownRows() const {
  const int first = slot * kPassesPerTile;
  VectorRoutine routine{.setup = {}, .body = {}, .iterations = 1};
  Code to_four_rows(architecture);
  for (const int columns : kAlongRows)
    to_four_rows.Store(Combine(*this, to_four_rows, first + columns, kAlongColumns),
                       first + columns);
  Append(AssembleStraight(to_four_rows), routine);

  LoadTransposed(kAlongRows, first, routine);
  for (uint8_t index = 0; const int pass : kAlongRows)
    routine.body.push_back({.opcode = kStore, .d = index++, .immediate = first + pass});
  Code to_one_row(architecture);
  to_one_row.Store(Encoded(Combine(*this, to_one_row, first, kAlongRows), format), first);
  Append(AssembleStraight(to_one_row), routine);

  LoadTransposed({0, 0, 0, 0}, first, routine);
  for (uint8_t index = 0; const int columns : kAlongRows) {
    for (const int rows : kAlongColumns)
      routine.body.push_back(
          {.opcode = StoreFor(format), .d = index, .immediate = first + columns + rows});
    ++index;
  }
  return routine;
}

}  // namespace tilewright::tensix::lanes
