#include "backends/tensix/kernel/kernel.h"

#include <algorithm>

#include "backends/tensix/kernel/op_table.h"

namespace tilewright::tensix {
namespace {

constexpr OpRow<Op> kOps[] = {
    {Op::kAdd, "add", 2},
    {Op::kSubtract, "subtract", 2},
    {Op::kMultiply, "multiply", 2},
    {Op::kFloorDiv, "floor_div", 2},
    {Op::kMod, "mod", 2},
    {Op::kMin, "min", 2},
    {Op::kMax, "max", 2},
    {Op::kAnd, "and", 2},
    {Op::kXor, "xor", 2},
    {Op::kLess, "less", 2},
    {Op::kEqual, "equal", 2},
    {Op::kSelect, "select", 3},
    {Op::kMove, "move", 1},
    {Op::kArgument, "argument", 1},
    {Op::kFor, "for", 3},
    {Op::kIf, "if", 1},
    {Op::kElse, "else", 0},
    {Op::kEnd, "end", 0},
    {Op::kReserveBack, "reserve_back", 2},
    {Op::kPushBack, "push_back", 2},
    {Op::kWaitFront, "wait_front", 2},
    {Op::kPopFront, "pop_front", 2},
    {Op::kWritePointer, "write_pointer", 1},
    {Op::kReadPointer, "read_pointer", 1},
    {Op::kLoad, "load", 4},
    {Op::kFillWords, "fill_words", 3},
    {Op::kCopyElements, "copy_elements", 6},
    {Op::kReadDram, "read_dram", 4},
    {Op::kWriteDram, "write_dram", 4},
    {Op::kReadCore, "read_core", 5},
    {Op::kWriteCore, "write_core", 5},
    {Op::kWriteMulticast, "write_multicast", 8},
    {Op::kReadBarrier, "read_barrier", 0},
    {Op::kWriteBarrier, "write_barrier", 0},
    {Op::kWritesFlushed, "writes_flushed", 0},
    {Op::kSemaphoreSet, "semaphore_set", 2},
    {Op::kSemaphoreWait, "semaphore_wait", 2},
    {Op::kSemaphoreWaitMin, "semaphore_wait_min", 2},
    {Op::kSemaphoreIncrement, "semaphore_increment", 4},
    {Op::kSemaphoreMulticast, "semaphore_multicast", 5},
    {Op::kAcquireDst, "acquire_dst", 0},
    {Op::kCommitDst, "commit_dst", 0},
    {Op::kReleaseDst, "release_dst", 0},
    {Op::kCopyTile, "copy_tile", 6},
    {Op::kMatmulBlock, "matmul_block", 9},
    {Op::kAddTiles, "add_tiles", 6},
    {Op::kSubtractTiles, "subtract_tiles", 6},
    {Op::kMultiplyTiles, "multiply_tiles", 6},
    {Op::kAccumulateSums, "accumulate_sums", 6},
    {Op::kAccumulateProducts, "accumulate_products", 6},
    {Op::kRunRoutine, "run_routine", 1},
    {Op::kNoteExtent, "note_extent", 2},
    {Op::kPackTile, "pack_tile", 4},
};
static_assert(ListsAllInOrder(kOps, kOpCount));

}  // namespace

absl::string_view Name(Op op) { return kOps[static_cast<int>(op)].name; }

int Arity(Op op) { return kOps[static_cast<int>(op)].arity; }

bool HasResult(Op op) {
  return IsArithmetic(op) || op == Op::kFor || op == Op::kWritePointer || op == Op::kReadPointer ||
         op == Op::kLoad;
}

std::vector<CoreSet> CoreSetsOf(const Kernel& kernel) {
  std::vector<CoreSet> sets;
  for (int32_t number = 0; const Worker& worker : kernel.workers) {
    auto set = std::ranges::lower_bound(sets, worker.duty, {}, &CoreSet::duty);
    if (set == sets.end() || set->duty != worker.duty) set = sets.insert(set, {worker.duty, {}});
    set->workers.push_back(number++);
  }
  return sets;
}

}  // namespace tilewright::tensix
