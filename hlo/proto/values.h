#ifndef TILEWRIGHT_HLO_PROTO_VALUES_H_
#define TILEWRIGHT_HLO_PROTO_VALUES_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/proto/hlo.pb.h"
#include "xla/literal.h"
#include "xla/shape.h"

// Errors here and in the other parts of the reader are bare causes, which the reader places.

namespace tilewright {

template <typename Numbers>
Dims ToDims(const Numbers& numbers) {
  return Dims(numbers.begin(), numbers.end());
}

template <typename Number>
void SetNumbers(DimSpan numbers, google::protobuf::RepeatedField<Number>* field) {
  for (const int64_t number : numbers) field->Add(static_cast<Number>(number));
}

void ToProto(const Shape& shape, ShapeProto* proto);
absl::StatusOr<Shape> FromProto(const ShapeProto& proto);

// In the layout of `shape`, which is otherwise the literal's own.
void ToProto(const Literal& literal, const Shape& shape, LiteralProto* proto);
absl::StatusOr<Literal> FromProto(const LiteralProto& proto);

// A literal as it follows an unoptimized snapshot: the size of a ShapeProto in 64 bits, that
// message, and the elements of each leaf. Those narrower than a byte are packed, low bits first.
absl::StatusOr<Literal> ReadRawLiteral(absl::string_view bytes);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_PROTO_VALUES_H_
