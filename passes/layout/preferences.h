#ifndef TILEWRIGHT_PASSES_LAYOUT_PREFERENCES_H_
#define TILEWRIGHT_PASSES_LAYOUT_PREFERENCES_H_

#include <optional>

#include "hlo/index/tiling.h"
#include "hlo/instruction.h"

namespace tilewright::layout {

// An operand or the result of a dot or a convolution, as the matrices that are multiplied.
struct Matrices {
  static constexpr int64_t kResult = -1;

  // `operand` is 0, 1 or kResult.
  static Matrices Of(const Instruction& product, int64_t operand);

  // The order that it is best made in, if nothing else asks for one.
  Dims PreferredOrder() const;
  // Whether each side of a tile can run along one side of the matrices, in this order.
  bool Suits(DimSpan order) const;
  // The tiling in which it does, if that does not pad too much.
  std::optional<Tiling> PreferredTiling(DimSpan order) const;

  Dims sizes;
  Dims batch;
  Dims rows;
  Dims columns;
  // False where windows move along the rows, in steps that would cut the rows of a face.
  bool may_swap_sides = true;
  // A filter's taps, each of which is a matrix of its own, and so cannot run along the rows of
  // faces.
  Dims never_fastest = {};
};

// Attention's heads are cut from one wide matrix. Where they are no multiple of a face wide, this
// is an order for a batched dot's operand, or its result, in which the cuts fall between rows.
std::optional<Dims> OrderWithHeadsDownRows(const Instruction& product, int64_t operand);

// Whether a convolution's input has too few features for them to run along a tile, as an image has.
bool HasThinInput(const ConvolutionConfig& config, const Shape& input);
// Whether the windows of a convolution or a pool step through an input in this order by single
// rows of features. They would cut every tile into pieces, so the input is best in plain rows.
bool StepsThroughRows(const Instruction& windowed, DimSpan order);

// Whether so many elements can run across a tile without leaving most of a face empty.
bool FillsFaces(int64_t elements);

// Whether the padding is small enough for tiles to beat plain rows.
bool PadsLittle(const Tiling& tiling, DimSpan sizes);

// The tiling that pads least, or none if all pad much.
Tiling DefaultTiling(DimSpan order, DimSpan sizes);

}  // namespace tilewright::layout

#endif  // TILEWRIGHT_PASSES_LAYOUT_PREFERENCES_H_
