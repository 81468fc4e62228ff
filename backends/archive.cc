#include "backends/archive.h"

#include <array>
#include <vector>

#include "backends/labels.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "hlo/module_reader.h"
#include "hlo/proto/writer.h"
#include "xla/limit_table.h"

namespace tilewright {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr size_t kLongestNumber = 10;  // As a varint.

absl::StatusOr<std::string> ArchiveWriter::Finish() && {
  RETURN_IF_ERROR(status_);
  return std::move(bytes_);
}

void ArchiveWriter::WriteNumber(int64_t number) {
  std::array<uint8_t, kLongestNumber> varint;
  bytes_.append(varint.data(), CodedOutputStream::WriteVarint64ToArray(
                                   WireFormatLite::ZigZagEncode64(number), varint.data()));
}

void ArchiveWriter::Write(const std::string& text) {
  Write(text.size());
  bytes_ += text;
}

void ArchiveWriter::Write(const Shape& shape) {
  Write(shape.type());
  if (shape.is_tuple() || shape.type() == ElementType::kBuffer) return Write(shape.elements());
  Write(std::tie(shape.dims(), shape.layout().minor_to_major, shape.layout().tiles));
  for (int64_t d = 0; d < shape.rank(); ++d) Write(shape.is_dynamic(d));
}

void ArchiveWriter::Write(const Literal& array) {
  Write(array.shape());
  Write(array.bytes().size());
  bytes_.append(array.data<char>().begin(), array.data<char>().end());
}

void ArchiveWriter::Write(const std::unique_ptr<Module>& module) {
  const absl::StatusOr<std::string> proto = WriteHloModuleProto(*module, ProtoEncoding::kBinary);
  if (!proto.ok()) return status_.Update(proto.status());
  Write(module->file_name());
  Write(*proto);
  Write(PositionsIn(*module));
}

absl::Status ArchiveReader::Finish() const {
  return is_sound_ && rest_.empty() ? absl::OkStatus()
                                    : absl::InvalidArgumentError("its contents are malformed");
}

void ArchiveReader::Fail() {
  is_sound_ = false;
  rest_ = {};
}

int64_t ArchiveReader::ReadNumber() {
  CodedInputStream input(reinterpret_cast<const uint8_t*>(rest_.data()),
                         static_cast<int>(std::min(rest_.size(), kLongestNumber)));
  if (uint64_t bits = 0; input.ReadVarint64(&bits)) {
    rest_.remove_prefix(input.CurrentPosition());
    return WireFormatLite::ZigZagDecode64(bits);
  }
  Fail();
  return 0;
}

size_t ArchiveReader::ReadCount() {
  const auto count = static_cast<size_t>(ReadNumber());
  if (count <= rest_.size()) return count;
  Fail();
  return 0;
}

absl::string_view ArchiveReader::ReadBytes() {
  const size_t size = ReadCount();
  const absl::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void ArchiveReader::Read(std::string& text) { text = std::string(ReadBytes()); }

void ArchiveReader::Read(Shape& shape) {
  const auto type = static_cast<ElementType>(ReadNumber());
  if (type > ElementType::kBuffer || depth_ > kCeilings.nesting) return Fail();
  if (type >= ElementType::kTuple) {
    std::vector<Shape> elements;
    ++depth_;
    Read(elements);
    --depth_;
    if (type == ElementType::kBuffer && elements.size() != 1) return Fail();
    shape = type == ElementType::kTuple ? Shape::Tuple(std::move(elements))
                                        : Shape::Buffer(elements[0]);
  } else {
    Dims dims;
    Read(dims);
    if (std::ssize(dims) > Shape::kMaxRank) return Fail();
    shape = Shape(type, dims);
    Read(shape.layout().minor_to_major);
    Read(shape.layout().tiles);
    for (int64_t d = 0; d < shape.rank(); ++d) shape.set_dynamic(d, ReadNumber() != 0);
  }
  if (!ValidateShape(shape).ok()) Fail();
}

void ArchiveReader::Read(Literal& array) {
  Shape shape;
  Read(shape);
  const absl::string_view bytes = ReadBytes();
  if (!is_sound_ || shape.type() >= ElementType::kTuple || !shape.is_static() ||
      shape.byte_size() != std::ssize(bytes) ||
      std::ranges::count(shape.dims(), Shape::kUnbounded) > 0) {
    return Fail();
  }
  array = Literal::Uninitialized(std::move(shape));
  std::ranges::copy(bytes, array.mutable_data<char>().begin());
}

void ArchiveReader::Read(std::unique_ptr<Module>& module) {
  const absl::string_view file_name = ReadBytes();
  absl::StatusOr<LoadedModule> loaded =
      ReadModule(ReadBytes(), file_name, ModuleFormat::kBinaryProto, kCeilings);
  std::vector<TextPosition> positions;
  Read(positions);
  if (!loaded.ok()) return Fail();
  module = std::move(loaded->module);
  SetPositions(*module, positions);
}

}  // namespace tilewright
