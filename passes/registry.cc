#include "passes/registry.h"

#include <algorithm>

#include "passes/algsimp/algsimp.h"
#include "passes/control_flow/passes.h"
#include "passes/dynamic/dynamic_padder.h"
#include "passes/fusion/fusion.h"
#include "passes/layout/layout_assignment.h"
#include "passes/legalize/legalize.h"
#include "passes/legalize/product_slicer.h"
#include "passes/simplify/passes.h"
#include "passes/spmd/passes.h"

namespace tilewright {
namespace {

template <std::unique_ptr<Pass> (*kMake)()>
std::unique_ptr<Pass> ForAnyTarget(const Target* /*target*/) {
  return kMake();
}

constexpr PassInfo kPasses[] = {
    {"algsimp", ForAnyTarget<MakeAlgebraicSimplifier>,
     "Applies the rules of algebra that are listed below."},
    {"auto-sharding", MakeAutoSharding,
     "On a device of several chips, gives shardings to the arguments of a module that has none.",
     true},
    {"call-inliner", MakeCallInliner,
     "Replaces each call by its callee's body. With no device, a call that is marked "
     "`inlineable=\"false\"` stays."},
    {"collective-combiner", ForAnyTarget<MakeCollectiveCombiner>,
     "Merges small collectives that are alike and do not depend on each other."},
    {"constant_folding", ForAnyTarget<MakeConstantFolding>,
     "Evaluates what depends only on constants, within bounds on size and work. It never spells "
     "out a broadcast or an iota, and a result whose elements are all equal stays a broadcast."},
    {"cse", ForAnyTarget<MakeCse>,
     "Computes equal instructions once, and shares equal reducers and comparators."},
    {"dce", ForAnyTarget<MakeDce>,
     "Removes the instructions and computations that neither a result nor an effect needs."},
    {"defuser", ForAnyTarget<MakeDefuser>,
     "Replaces each fusion by its body, so that a module that was optimized before starts afresh.",
     true},
    {"dot-merger", ForAnyTarget<MakeDotMerger>,
     "Merges independent dots that share an operand, by concatenating their other operands. That "
     "copies weights on every run, so it runs only when --passes names it."},
    {"dynamic_padder", MakeDynamicPadder,
     "Marks the dimensions whose sizes are known only at run time. For a device, it makes the "
     "sizes "
     "of operands agree, and does at the bounds, under a mask, what no kernel can do on such "
     "sizes."},
    {"fusion", MakeFusion,
     "Groups instructions into kernels, in the order of the cycles that the device expects each "
     "merge to save.",
     true},
    {"layout-assignment", MakeLayoutAssignment,
     "Gives every array a dimension order and a tiling, and puts a copy where two of them meet.",
     true},
    {"legalize", MakeLegalize,
     "Rewrites what the device cannot run in terms of what it can, and splits the fusions that are "
     "not one kernel.",
     true},
    {"product-slicer", MakeProductSlicer,
     "Cuts the factors of large f32 dots and convolutions into fixed-point slices, which the "
     "matrix "
     "unit multiplies without loss.",
     true},
    {"reshape-mover", ForAnyTarget<MakeReshapeMover>,
     "Moves reshapes and transposes past elementwise operations, so that they meet and cancel."},
    {"rng-orderer", ForAnyTarget<MakeDrawOrderer>,
     "Keeps the instructions that draw random numbers in their order, so that each gets the "
     "numbers "
     "that it would get without the other passes."},
    {"sharding-propagation", ForAnyTarget<MakeShardingPropagation>,
     "Writes on each instruction the sharding that follows from the others. The partitioner works "
     "these out by itself, so it runs only when --passes names it."},
    {"simplify-conditional", ForAnyTarget<MakeConditionalSimplifier>,
     "Replaces a conditional whose branch is known by that branch."},
    {"simplify-while-loops", ForAnyTarget<MakeWhileLoopSimplifier>,
     "Removes loops that run at most once, and loop state that is constant or unused."},
    {"spmd-partitioner", ForAnyTarget<MakeSpmdPartitioner>,
     "Propagates shardings, and turns the module into the program that each device runs, with "
     "collectives."},
    {"transpose-folding", ForAnyTarget<MakeTransposeFolding>,
     "Folds transposes into the dimension numbers of dots and convolutions."},
    {"tuple-simplifier", ForAnyTarget<MakeTupleSimplifier>,
     "Reads elements straight from where a tuple was built, and drops tuples that rebuild "
     "another."},
    {"while-loop-invariant-code-motion", ForAnyTarget<MakeLoopInvariantCodeMotion>,
     "Computes before a loop what is the same in every iteration, unless it would take more "
     "memory."},
    {"zero_sized_hlo_elimination", ForAnyTarget<MakeZeroSizedElimination>,
     "Replaces each array that has no elements by a constant."},
};

}  // namespace

absl::Span<const PassInfo> PassTable() { return kPasses; }

const PassInfo* FindPass(absl::string_view name) {
  const PassInfo* row = std::ranges::find(kPasses, name, &PassInfo::name);
  return row == std::end(kPasses) ? nullptr : row;
}

}  // namespace tilewright
