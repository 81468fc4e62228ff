#ifndef TILEWRIGHT_HLO_INFERENCE_CHECKS_H_
#define TILEWRIGHT_HLO_INFERENCE_CHECKS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "hlo/computation.h"
#include "hlo/opcode_table.h"
#include "xla/shape.h"
#include "xla/status.h"

// Returns the formatted cause as an error unless `condition` holds.
#define REQUIRE(condition, ...)                                      \
  do {                                                               \
    if (condition) [[likely]]                                        \
      break;                                                         \
    return absl::InvalidArgumentError(absl::StrFormat(__VA_ARGS__)); \
  } while (false)

namespace tilewright::infer {

// Puts a row-major array together, a dimension at a time.
class ArrayBuilder {
 public:
  void Add(int64_t size, bool dynamic = false);
  // Takes over dimensions of `source`, dynamic ones as such.
  void Take(const Shape& source, int64_t dimension);
  void Take(const Shape& source, DimSpan dimensions);
  Shape Build(ElementType type) const;

 private:
  Dims sizes_;
  Dims dynamic_;
};

// A row-major array with other sizes, and the type and dynamic dimensions of `like`.
Shape Resized(const Shape& like, DimSpan sizes);
// One shape is itself; several are a tuple.
Shape TupleIfSeveral(std::vector<Shape> shapes);
std::vector<Shape> ShapesOf(absl::Span<Instruction* const> values);
// "{0,1}".
std::string Braced(DimSpan values);

// The written result shape, where a rule cannot do without it.
absl::Status CheckDeclaredArray(const Operation& op);
absl::Status CheckSame(absl::string_view what, const Shape& actual, const Shape& expected);
absl::Status CheckEqualDims(absl::Span<Instruction* const> values);
absl::Status CheckDimension(absl::string_view what, int64_t dimension, int64_t rank);
// Each is below `rank`, and none comes twice.
absl::Status CheckDimensions(absl::string_view what, DimSpan dimensions, int64_t rank);
absl::Status CheckCount(absl::string_view what, size_t count, int64_t expected);
absl::Status CheckParameters(const Computation& callee, absl::Span<const Shape> arguments);
absl::Status CheckSignature(const Computation& callee, absl::Span<const Shape> arguments,
                            const Shape& result);
// `callee` folds a scalar of each of `arrays` into an accumulator for each, of the same type.
absl::Status CheckCombiner(const Computation& callee, absl::Span<Instruction* const> arrays);

// The only entry of the operation's `dimensions`.
absl::StatusOr<int64_t> OnlyDimension(const Operation& op, int64_t rank);
// The size of a dimension with `padding` around and between its elements. It may be negative.
absl::StatusOr<int64_t> PaddedSize(int64_t size, const PaddingDimension& padding);
// How many places `window` takes in each dimension of `sizes`.
absl::StatusOr<Dims> WindowPositions(DimSpan sizes, const Window& window);

}  // namespace tilewright::infer

#endif  // TILEWRIGHT_HLO_INFERENCE_CHECKS_H_
