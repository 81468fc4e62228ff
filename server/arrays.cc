#include "server/arrays.h"

#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright {
namespace {

absl::StatusOr<Shape> ArrayShape(const v1::Shape& message, absl::string_view place) {
  const std::optional<ElementType> type = ElementTypeNamed(message.type());
  if (!type || *type > ElementType::kToken) {
    return Error(absl::StatusCode::kInvalidArgument, place,
                 absl::StrCat("'", message.type(), "' is not the type of an array"),
                 "name it as HLO does, such as f32, bf16 or pred");
  }
  Shape shape(*type, Dims(message.dims().begin(), message.dims().end()));
  if (const absl::Status valid = ValidateShape(shape); !valid.ok()) {
    return Error(absl::StatusCode::kInvalidArgument, place, valid.message(),
                 "give the array's own sizes");
  }
  return shape;
}

}  // namespace

v1::Shape ShapeMessage(const Shape& shape) {
  v1::Shape message;
  message.set_type(std::string(Name(shape.type())));
  for (int64_t i = 0; i < shape.rank(); ++i) {
    message.add_dims(shape.dim(i));
    if (shape.is_dynamic(i)) message.add_dynamic(i);
  }
  return message;
}

absl::StatusOr<Literal> ReceiveArgument(const Program& program, int64_t argument,
                                        const v1::Shape& shape, Upload& upload) {
  const std::vector<Shape>& parameters = program.argument_shapes();
  if (argument < 0 || argument >= std::ssize(parameters)) {
    return Error(absl::StatusCode::kInvalidArgument, program.name(),
                 absl::StrCat("has no argument ", argument, ": it takes ", parameters.size()),
                 "count the leaves of its parameters from 0");
  }
  const std::string place = absl::StrCat(program.name(), ": argument ", argument);
  ASSIGN_OR_RETURN(const Shape array, shape.type().empty() ? parameters[argument].AsStatic()
                                                           : ArrayShape(shape, place));
  ASSIGN_OR_RETURN(const std::string bytes, upload.Take(array.byte_size(), place));
  return ArrayFromBytes(Name(array.type()), array.dims(), bytes);
}

absl::string_view BytesOf(const Literal& array) {
  return {array.data<char>().data(), array.bytes().size()};
}

}  // namespace tilewright
