#include "hlo/mlir/bytecode/cursor.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright::mlir {

void Cursor::Fail(absl::StatusCode code, absl::string_view cause, absl::string_view remedy) {
  if (!ok()) return;
  file_->status =
      Error(code, absl::StrCat(file_->name, ": byte ", rest_.data() - file_->bytes.data()), cause,
            remedy);
}

void Cursor::FailDamaged(absl::string_view cause) {
  Fail(absl::StatusCode::kInvalidArgument, absl::StrCat("the bytecode is damaged: ", cause),
       "save it again in full, in binary mode");
}

absl::string_view Cursor::Bytes(uint64_t count) {
  if (count > rest_.size()) FailDamaged("it ends too soon");
  const absl::string_view bytes = rest_.substr(0, ok() ? count : 0);
  rest_.remove_prefix(bytes.size());
  return bytes;
}

uint8_t Cursor::Byte() {
  const absl::string_view byte = Bytes(1);
  return byte.empty() ? 0 : byte[0];
}

// The first byte has a trailing zero for each byte that follows.
uint64_t Cursor::Number() {
  const uint8_t first = Byte();
  const int more = std::countr_zero(first);
  uint64_t following = 0;
  for (int shift = 0; const char byte : Bytes(more)) {
    following |= uint64_t{static_cast<uint8_t>(byte)} << shift;
    shift += 8;
  }
  return more == 8 ? following : (following << 8 | first) >> (more + 1);
}

int64_t Cursor::SignedNumber() {
  const uint64_t zigzag = Number();
  return static_cast<int64_t>(zigzag >> 1 ^ -(zigzag & 1));
}

Cursor::Flagged Cursor::FlaggedNumber() {
  const uint64_t both = Number();
  return {both >> 1, (both & 1) != 0};
}

size_t Cursor::Count() {
  const uint64_t count = Number();
  if (count > rest_.size()) FailDamaged("a list is longer than what is left");
  return ok() ? count : 0;
}

bool Cursor::CheckIndex(uint64_t index, size_t size, absl::string_view table) {
  if (index >= size) FailDamaged(absl::StrCat("there is no ", table, " ", index));
  return ok();
}

void Cursor::Each(absl::FunctionRef<void()> item) {
  for (size_t left = Count(); left > 0 && ok(); --left) item();
}

Dims Cursor::SignedNumbers() {
  Dims numbers;
  Each([&] { numbers.push_back(SignedNumber()); });
  return numbers;
}

Cursor Cursor::Section(int& id) {
  constexpr uint8_t kIsAligned = 0x80;
  const uint8_t head = Byte();
  id = head & ~kIsAligned;
  const uint64_t size = Number();
  if ((head & kIsAligned) != 0) {
    const uint64_t alignment = Number();
    if (!std::has_single_bit(alignment)) FailDamaged("an alignment is no power of two");
    Bytes((file_->bytes.data() - rest_.data()) & (alignment - 1));
  }
  return Part(size);
}

}  // namespace tilewright::mlir
