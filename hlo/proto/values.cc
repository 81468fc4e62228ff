#include "hlo/proto/values.h"

#include <cstring>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "hlo/shape_inference.h"
#include "xla/layout_extras.h"
#include "xla/status.h"

namespace tilewright {
namespace {

ShapeProto::PrimitiveType ToProto(std::optional<ElementType> type) {
  if (type == ElementType::kOpaque) return ShapeProto::OPAQUE_TYPE;
  if (type == ElementType::kBuffer) return ShapeProto::BUFFER;
  if (type == ElementType::kTuple) return ShapeProto::TUPLE;
  ShapeProto::PrimitiveType value = ShapeProto::PRIMITIVE_TYPE_INVALID;
  if (type.has_value()) ShapeProto::PrimitiveType_Parse(absl::AsciiStrToUpper(Name(*type)), &value);
  return value;
}

std::optional<ElementType> FromProto(ShapeProto::PrimitiveType type) {
  if (type == ShapeProto::OPAQUE_TYPE) return ElementType::kOpaque;
  if (type == ShapeProto::BUFFER) return ElementType::kBuffer;
  if (type == ShapeProto::TUPLE) return ElementType::kTuple;
  return ElementTypeNamed(absl::AsciiStrToLower(ShapeProto::PrimitiveType_Name(type)));
}

void WriteLayout(const Layout& layout, LayoutProto* proto) {
  SetNumbers(layout.minor_to_major, proto->mutable_minor_to_major());
  for (const Dims& tile : layout.tiles) SetNumbers(tile, proto->add_tiles()->mutable_dimensions());
  if (layout.extras == nullptr) return;
  const LayoutExtras& extras = *layout.extras;
  proto->set_tail_padding_alignment_in_elements(extras.tail_padding_alignment);
  proto->set_index_primitive_type(ToProto(extras.index_type));
  proto->set_pointer_primitive_type(ToProto(extras.pointer_type));
  proto->set_element_size_in_bits(extras.element_size_in_bits);
  proto->set_memory_space(extras.memory_space);
  for (const LayoutExtras::Split& split : extras.splits) {
    SplitConfigProto* config = proto->add_split_configs();
    config->set_dimension(split.dimension);
    SetNumbers(split.points, config->mutable_split_indices());
  }
  if (extras.physical_shape.has_value())
    ToProto(*extras.physical_shape, proto->mutable_physical_shape());
  proto->set_dynamic_shape_metadata_prefix_bytes(extras.dynamic_shape_metadata_bytes);
}

absl::StatusOr<Layout> ReadLayout(const LayoutProto& proto) {
  Layout layout;
  layout.minor_to_major = ToDims(proto.minor_to_major());
  for (const TileProto& tile : proto.tiles()) layout.tiles.push_back(ToDims(tile.dimensions()));
  LayoutExtras extras;
  extras.tail_padding_alignment = std::max<int64_t>(proto.tail_padding_alignment_in_elements(), 1);
  extras.index_type = FromProto(proto.index_primitive_type());
  extras.pointer_type = FromProto(proto.pointer_primitive_type());
  if (extras.index_type >= ElementType::kTuple || extras.pointer_type >= ElementType::kTuple)
    return absl::InvalidArgumentError(
        "a layout's indices and pointers cannot be tuples or buffers");
  extras.element_size_in_bits = proto.element_size_in_bits();
  extras.memory_space = proto.memory_space();
  for (const SplitConfigProto& split : proto.split_configs())
    extras.splits.push_back({split.dimension(), ToDims(split.split_indices())});
  if (proto.has_physical_shape()) {
    ASSIGN_OR_RETURN(extras.physical_shape, FromProto(proto.physical_shape()));
  }
  extras.dynamic_shape_metadata_bytes = proto.dynamic_shape_metadata_prefix_bytes();
  if (extras != LayoutExtras{})
    layout.extras = std::make_shared<const LayoutExtras>(std::move(extras));
  return layout;
}

// Calls `use` with the list that holds elements of `type`, unless they are held as bytes.
template <typename Use>
bool WithList(ElementType type, LiteralProto& proto, Use use) {
  switch (type) {
      // clang-format off
    case ElementType::kPred: use(*proto.mutable_preds()); return true;
    case ElementType::kS32: use(*proto.mutable_s32s()); return true;
    case ElementType::kS64: use(*proto.mutable_s64s()); return true;
    case ElementType::kU32: use(*proto.mutable_u32s()); return true;
    case ElementType::kU64: use(*proto.mutable_u64s()); return true;
    case ElementType::kF32: use(*proto.mutable_f32s()); return true;
    case ElementType::kF64: use(*proto.mutable_f64s()); return true;
    case ElementType::kC64: use(*proto.mutable_c64s()); return true;
    case ElementType::kC128: use(*proto.mutable_c128s()); return true;
    default: return false;
      // clang-format on
  }
}

const google::protobuf::FieldDescriptor* BytesField(ElementType type) {
  return LiteralProto::descriptor()->FindFieldByName(absl::StrCat(Name(type), "s"));
}

// Calls copy(row-major offset, offset in the layout's order, bytes) until the array is covered.
void ForEachRun(const Shape& array, absl::FunctionRef<void(int64_t, int64_t, int64_t)> copy) {
  if (array.element_count() == 0) return;
  const Dims& minor_to_major = array.layout().minor_to_major;
  if (minor_to_major == Layout::RowMajor(array.rank()).minor_to_major)
    return copy(0, 0, array.byte_size());
  const Dims strides = RowMajorStrides(array.dims());
  const int64_t width = ByteWidth(array.type());
  const int64_t count = array.element_count();
  for (int64_t physical = 0; physical < count; ++physical) {
    int64_t logical = 0;
    int64_t rest = physical;
    for (const int64_t dimension : minor_to_major) {
      logical += rest % array.dim(dimension) * strides[dimension];
      rest /= array.dim(dimension);
    }
    copy(logical * width, physical * width, width);
  }
}

// Keeps the low bits of each byte of a type that is narrower than one.
void Narrow(ElementType type, bool extend_sign, absl::Span<char> bytes) {
  if (BitWidth(type) >= 8) return;
  const int mask = (1 << BitWidth(type)) - 1;
  const int sign = extend_sign ? (mask + 1) / 2 : 0;
  for (char& byte : bytes) byte = static_cast<char>(((byte & mask) ^ sign) - sign);
}

// `stored` has the array's elements in the order of its layout.
Literal FromStored(const Shape& shape, absl::string_view stored) {
  Literal literal = Literal::Uninitialized(shape);
  const absl::Span<char> bytes = literal.mutable_data<char>();
  ForEachRun(shape, [&](int64_t logical, int64_t physical, int64_t size) {
    std::memcpy(&bytes[logical], &stored[physical], size);
  });
  Narrow(shape.type(), IsSignedInteger(shape.type()), bytes);
  return literal;
}

std::string Unpacked(absl::string_view packed, int bits, int64_t count) {
  std::string bytes(count, 0);
  for (int64_t i = 0; i < count; ++i)
    bytes[i] = static_cast<char>(packed[i * bits / 8] >> (i * bits % 8) & ((1 << bits) - 1));
  return bytes;
}

absl::StatusOr<Literal> ReadArray(const Shape& shape, const LiteralProto& proto) {
  std::string scratch;
  absl::string_view stored;
  const auto view = [&](const auto& list) {
    stored = {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(list[0])};
  };
  // Nothing is written: the cast only lets reading and writing share one table of lists.
  if (!WithList(shape.type(), const_cast<LiteralProto&>(proto), view)) {
    stored = LiteralProto::GetReflection()->GetStringReference(proto, BytesField(shape.type()),
                                                               &scratch);
  }
  if (std::cmp_not_equal(stored.size(), shape.byte_size())) {
    return absl::InvalidArgumentError(absl::StrCat("a literal of ", shape.ToString(), " holds ",
                                                   stored.size() / ByteWidth(shape.type()),
                                                   " values"));
  }
  return FromStored(shape, stored);
}

}  // namespace

void ToProto(const Shape& shape, ShapeProto* proto) {
  proto->set_element_type(ToProto(shape.type()));
  for (const Shape& element : shape.elements()) ToProto(element, proto->add_tuple_shapes());
  if (!shape.is_array()) return;
  SetNumbers(shape.dims(), proto->mutable_dimensions());
  for (int64_t i = 0; i < shape.rank(); ++i) proto->add_is_dynamic_dimension(shape.is_dynamic(i));
  WriteLayout(shape.layout(), proto->mutable_layout());
}

absl::StatusOr<Shape> FromProto(const ShapeProto& proto) {
  const std::optional<ElementType> type = FromProto(proto.element_type());
  if (!type.has_value() || (type == ElementType::kBuffer && proto.tuple_shapes_size() != 1)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a shape cannot have element type ", proto.element_type()));
  }
  Shape shape(*type, ToDims(proto.dimensions()));
  if (type >= ElementType::kTuple) {
    for (const ShapeProto& element : proto.tuple_shapes()) {
      ASSIGN_OR_RETURN(shape.elements().emplace_back(), FromProto(element));
    }
  }
  if (type == ElementType::kBuffer && shape.elements()[0].type() >= ElementType::kTuple)
    return absl::InvalidArgumentError("a buffer cannot hold a tuple or a buffer");
  for (int i = 0; i < std::min(proto.dimensions_size(), proto.is_dynamic_dimension_size()); ++i) {
    if (proto.is_dynamic_dimension(i)) shape.set_dynamic(i, true);
  }
  if (shape.is_array() && proto.has_layout()) {
    ASSIGN_OR_RETURN(shape.layout(), ReadLayout(proto.layout()));
  }
  RETURN_IF_ERROR(ValidateShape(shape));
  return shape;
}

void ToProto(const Literal& literal, const Shape& shape, LiteralProto* proto) {
  ToProto(shape.AsStatic(), proto->mutable_shape());
  for (size_t i = 0; i < literal.elements().size(); ++i)
    ToProto(literal.elements()[i], shape.elements()[i], proto->add_tuple_literals());
  if (shape.element_count() == 0) return;

  std::string stored(literal.bytes().size(), 0);
  ForEachRun(shape, [&](int64_t logical, int64_t physical, int64_t size) {
    std::memcpy(&stored[physical], &literal.bytes()[logical], size);
  });
  Narrow(shape.type(), /*extend_sign=*/false, absl::MakeSpan(stored));
  const auto fill = [&](auto& list) {
    list.Resize(static_cast<int>(stored.size() / sizeof(list[0])), {});
    std::memcpy(list.mutable_data(), stored.data(), list.size() * sizeof(list[0]));
  };
  if (!WithList(shape.type(), *proto, fill))
    LiteralProto::GetReflection()->SetString(proto, BytesField(shape.type()), std::move(stored));
}

absl::StatusOr<Literal> FromProto(const LiteralProto& proto) {
  ASSIGN_OR_RETURN(const Shape shape, FromProto(proto.shape()));
  if (IsUnbounded(shape) || shape.type() == ElementType::kBuffer)
    return absl::InvalidArgumentError(absl::StrCat("a literal cannot be ", shape.ToString()));
  if (shape.is_array()) return ReadArray(shape, proto);
  if (!shape.is_tuple()) return Literal(shape);
  std::vector<Literal> elements;
  for (const LiteralProto& element : proto.tuple_literals()) {
    ASSIGN_OR_RETURN(elements.emplace_back(), FromProto(element));
  }
  return Literal::Tuple(std::move(elements));
}

absl::StatusOr<Literal> ReadRawLiteral(absl::string_view bytes) {
  absl::Status cut_short = absl::InvalidArgumentError("its bytes are damaged or cut short");
  uint64_t length = 0;
  if (bytes.size() < sizeof(length)) return cut_short;
  std::memcpy(&length, bytes.data(), sizeof(length));
  bytes.remove_prefix(sizeof(length));
  ShapeProto proto;
  if (length > bytes.size() || !proto.ParseFromArray(bytes.data(), static_cast<int>(length)))
    return cut_short;
  bytes.remove_prefix(length);
  ASSIGN_OR_RETURN(const Shape shape, FromProto(proto));

  std::vector<Literal> leaves;
  for (const Shape* leaf : shape.Leaves()) {
    if (!leaf->is_array() || !leaf->is_static())
      return absl::InvalidArgumentError(absl::StrCat("we do not read one of ", leaf->ToString()));
    const int bits = leaf->type() == ElementType::kPred ? 1 : BitWidth(leaf->type());
    const int64_t size = bits < 8 ? (leaf->element_count() * bits + 7) / 8 : leaf->byte_size();
    if (std::cmp_greater(size, bytes.size())) return cut_short;
    leaves.push_back(bits < 8 ? FromStored(*leaf, Unpacked(bytes, bits, leaf->element_count()))
                              : FromStored(*leaf, bytes));
    bytes.remove_prefix(size);
  }
  return Literal::FromLeaves(shape, leaves);
}

}  // namespace tilewright
