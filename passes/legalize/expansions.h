#ifndef TILEWRIGHT_PASSES_LEGALIZE_EXPANSIONS_H_
#define TILEWRIGHT_PASSES_LEGALIZE_EXPANSIONS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hlo/builder.h"

// Each expansion builds an instruction's value from simpler instructions and returns it, or returns
// null, having built nothing, if it does not apply.

namespace tilewright::legalize {

// indexing.cc
Instruction* NarrowIndices(Builder& b, Instruction& instruction);
Instruction* ExpandBitcastConvert(Builder& b, Instruction& convert);
Instruction* ScatterAsSelect(Builder& b, Instruction& scatter);
Instruction* SplitConcatenate(Builder& b, Instruction& concatenate);
Instruction* ExpandEmptyGather(Builder& b, Instruction& gather);
// A broadcast of a constant that counts up. A mask that is made of iotas can be judged by blocks.
Instruction* CountByIota(Builder& b, Instruction& broadcast);
// A select that gives a constant where a gather's index is out of range becomes a gather from a
// table that is padded with it. A reader then fills in those rows as it goes.
Instruction* FillByPadding(Builder& b, Instruction& select);
Instruction* GiveScatterAnIndex(Builder& b, Instruction& scatter);
Instruction* ExpandShuffle(Builder& b, Instruction& shuffle);
// Saturates, so that an index that is out of range stays so.
Instruction& AsS32(Builder& b, Instruction& index);
// Position i along `dimension` of the result is position `places[i]` of the array.
Instruction& Take(Builder& b, Instruction& array, int64_t dimension, Instruction& places);

// Element j of a row of the result is element `places[j]` of that row of the matrix.
Instruction& TakeFromRows(Builder& b, Instruction& matrix, Instruction& places);

// scatter.cc
Instruction* SeparateCollisions(Builder& b, Instruction& scatter);

// masked_cache.cc
Instruction* SkipMaskedKeys(Builder& b, Instruction& select);
Instruction* SkipMaskedValues(Builder& b, Instruction& dot);

// products.cc
Instruction* WidenTinyFactors(Builder& b, Instruction& product);
Instruction* MultiplyPartByPart(Builder& b, Instruction& product);
Instruction* ScaleAfterProduct(Builder& b, Instruction& dot);

// convolution.cc
Instruction* SplitIntoPhases(Builder& b, Instruction& convolution);
Instruction* UnfoldThinConvolution(Builder& b, Instruction& convolution);

// integers.cc
Instruction* ExpandLongDivision(Builder& b, Instruction& division);
Instruction* ExpandIntegerPower(Builder& b, Instruction& power);

// random_bits.cc
Instruction* ExpandRandomBits(Builder& b, Instruction& generator);

// many_states.cc
// The vector unit has no room for a reducer of many values, so it is applied to whole arrays.
Instruction* ReduceByHalves(Builder& b, Instruction& reduce);
Instruction* UnrollWindow(Builder& b, Instruction& reduce);

// reductions.cc
Instruction* ExpandCumulativeWindow(Builder& b, Instruction& reduce);
Instruction* ExpandArgmax(Builder& b, Instruction& reduce);
Instruction* ShortenOrderedReduce(Builder& b, Instruction& reduce);

// select_and_scatter.cc
Instruction* ExpandSelectAndScatter(Builder& b, Instruction& instruction);
// An array of which only some elements count.
struct Partial {
  Instruction& values;
  Instruction& counts;
};
// The expansion of `instruction`, on this input and source in place of its own.
Instruction* SelectAndScatterOf(Builder& b, Instruction& instruction, Partial input,
                                Partial source);

// sorting.cc
Instruction* ExpandSort(Builder& b, Instruction& sort);
// An s32 that sorts as `x` does, in the total order if it is a float. `x` has at most 32 bits.
Instruction& SortKey(Builder& b, Instruction& x);
inline constexpr int64_t kLastKey = INT32_MAX;
// For each row of a matrix of such keys, the places of the `count` least in order. Of equal keys,
// the earlier comes first.
Instruction& PlacesOfLeast(Builder& b, Instruction& keys, int64_t count);
// Roughly what that takes on a whole chip.
double CyclesToSort(int64_t rows, int64_t length);

// top_k.cc
Instruction* ExpandTopK(Builder& b, Instruction& topk);
// The comparator that puts the top elements first.
Computation& TopKOrder(Module& module, ElementType type, bool largest);

// composites.cc
Instruction* ExpandBatchNorm(Builder& b, Instruction& norm);
Instruction* ExpandMap(Builder& b, Instruction& map);
Instruction* ExpandCustomCall(Builder& b, Instruction& call);
Instruction* ExpandDeviceId(Builder& b, Instruction& id);

// Shared by them, in formulas.cc.

using Values = std::vector<Instruction*>;

// Whether ApplyToArrays() takes this computation of scalars.
bool IsElementwiseFormula(const Computation& formula);
// The formula's results at each position of equally shaped arrays.
Values ApplyToArrays(Builder& b, const Computation& formula, absl::Span<Instruction* const> arrays);

// A tuple of the values, or the only one.
Instruction& Packed(Builder& b, const Values& values);

// `x` in memory, with its dimensions in the order in which they are numbered.
Instruction& InPlainOrder(Builder& b, Instruction& x);
// `x` with `value` after it along a dimension, up to `size`.
Instruction& PaddedTo(Builder& b, Instruction& x, int64_t dimension, int64_t size,
                      Instruction& value);
Instruction& PaddedTo(Builder& b, Instruction& x, int64_t dimension, int64_t size, int64_t value);
// The last `bits` bits of each integer, back to front.
Instruction& ReversedBits(Builder& b, Instruction& x, int bits);
// `x` combined with an integer of its own type.
Instruction& With(Builder& b, Opcode opcode, Instruction& x, int64_t constant);
Instruction& CompareWith(Builder& b, Comparison::Direction direction, Instruction& x,
                         int64_t constant);

// A while loop. `step` gives the next state, and `goes_on` a scalar pred; the result is the last
// state.
Values While(Builder& b, const Instruction& origin, const Values& initial,
             absl::FunctionRef<Instruction&(Builder&, const Values&)> goes_on,
             absl::FunctionRef<Values(Builder&, const Values&)> step);

}  // namespace tilewright::legalize

#endif  // TILEWRIGHT_PASSES_LEGALIZE_EXPANSIONS_H_
