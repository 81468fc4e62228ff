#ifndef TILEWRIGHT_HLO_MLIR_BYTECODE_CURSOR_H_
#define TILEWRIGHT_HLO_MLIR_BYTECODE_CURSOR_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "xla/shape.h"

namespace tilewright::mlir {

// A file of bytecode, and the first fault that was found in it.
struct BytecodeFile {
  absl::string_view name;
  absl::string_view bytes;
  absl::Status status = {};
};

// Reads a stretch of a file. After a failure anywhere in the file, every read gives 0 or nothing.
class Cursor {
 public:
  struct Flagged {
    uint64_t value = 0;
    bool flag = false;
  };

  Cursor(BytecodeFile& file, absl::string_view stretch) : file_(&file), rest_(stretch) {}

  bool ok() const { return file_->status.ok(); }
  bool AtEnd() const { return rest_.empty() || !ok(); }
  void Fail(absl::StatusCode code, absl::string_view cause, absl::string_view remedy);
  void FailDamaged(absl::string_view cause);

  absl::string_view Bytes(uint64_t count);
  uint8_t Byte();
  uint64_t Number();
  int64_t SignedNumber();
  Flagged FlaggedNumber();
  // A number that says how many things follow, each of at least a byte.
  size_t Count();
  // Whether `index` is within a table of `size` rows. Fails if not.
  bool CheckIndex(uint64_t index, size_t size, absl::string_view table);
  // A count, and then `item` that often.
  void Each(absl::FunctionRef<void()> item);
  Dims SignedNumbers();
  // Takes the next bytes out, to be read apart.
  Cursor Part(uint64_t size) { return {*file_, Bytes(size)}; }
  // Likewise the data of a section, whose id it gives.
  Cursor Section(int& id);

 private:
  BytecodeFile* file_;
  absl::string_view rest_;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_BYTECODE_CURSOR_H_
