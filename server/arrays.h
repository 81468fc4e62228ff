#ifndef TILEWRIGHT_SERVER_ARRAYS_H_
#define TILEWRIGHT_SERVER_ARRAYS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jit/program.h"
#include "server/streams.h"
#include "server/tilewright.pb.h"
#include "xla/literal.h"

// Arrays as tilewright.proto carries them.

namespace tilewright {

v1::Shape ShapeMessage(const Shape& shape);

// Takes an argument's elements from `upload`. A `shape` with no type stands for the parameter's.
absl::StatusOr<Literal> ReceiveArgument(const Program& program, int64_t argument,
                                        const v1::Shape& shape, Upload& upload);

absl::string_view BytesOf(const Literal& array);

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_ARRAYS_H_
