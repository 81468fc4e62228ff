#ifndef TILEWRIGHT_XLA_LITERAL_H_
#define TILEWRIGHT_XLA_LITERAL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/types/span.h"
#include "xla/shape.h"

namespace tilewright {

// A value on the host. Elements are in row-major order whatever the shape's layout says, and the
// shape is static. Copies share their storage, so write only to a literal that you have just made.
class Literal {
 public:
  Literal() = default;            // The empty tuple.
  explicit Literal(Shape shape);  // Zeros.
  // For a caller who writes every element.
  static Literal Uninitialized(Shape shape);
  static Literal Tuple(std::vector<Literal> elements);
  // The inverse of Leaves(): `leaves`, nested as the leaves of `shape` are.
  static Literal FromLeaves(const Shape& shape, absl::Span<const Literal> leaves);
  // Rounds as HLO's convert does.
  static Literal FromDouble(ElementType type, double value);
  static Literal FromInteger(ElementType type, int64_t value);

  const Shape& shape() const { return shape_; }
  const std::vector<Literal>& elements() const { return elements_; }
  // Depth first. Anything but a tuple is its own only leaf.
  std::vector<Literal> Leaves() const;

  // Aligned to 64 bytes.
  absl::Span<const std::byte> bytes() const { return {storage_.get(), size_}; }
  absl::Span<std::byte> mutable_bytes() { return {storage_.get(), size_}; }
  template <typename T>
  absl::Span<const T> data() const {
    return {reinterpret_cast<const T*>(bytes().data()), bytes().size() / sizeof(T)};
  }
  template <typename T>
  absl::Span<T> mutable_data() {
    return {reinterpret_cast<T*>(mutable_bytes().data()), bytes().size() / sizeof(T)};
  }

  // One element of any real type, by its row-major position. Too slow for bulk work. Of a complex
  // element they read the real part, and write a real number. u64 passes as its bits in int64_t.
  double GetDouble(int64_t position) const;
  int64_t GetInteger(int64_t position) const;
  void SetDouble(int64_t position, double value);
  void SetInteger(int64_t position, int64_t value);

  // The same storage under another shape of the same size in bytes.
  Literal WithShape(Shape shape) const;
  // An equal array that may be written to: this one's storage if nothing shares it, else a copy.
  Literal Unshared() &&;

  bool operator==(const Literal& other) const;  // Bit for bit, layouts aside.

 private:
  Shape shape_;
  std::shared_ptr<std::byte> storage_;
  size_t size_ = 0;
  std::vector<Literal> elements_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_LITERAL_H_
