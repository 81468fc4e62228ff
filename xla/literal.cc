#include "xla/literal.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <new>
#include <utility>

#include "xla/float_formats.h"

namespace tilewright {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::align_val_t kAlignment{64};
constexpr size_t kHugePage = 2 << 20;

std::shared_ptr<std::byte> Allocate(size_t size) {
  auto* const start = static_cast<std::byte*>(::operator new(size, kAlignment));
#ifdef MADV_HUGEPAGE
  // Faulting in small pages takes longer than most work on a large array.
  if (size >= 2 * kHugePage) {
    const size_t skipped = -reinterpret_cast<uintptr_t>(start) % kHugePage;
    madvise(start + skipped, size - skipped, MADV_HUGEPAGE);
  }
#endif
  return {start, [](std::byte* memory) { ::operator delete(memory, kAlignment); }};
}

// The bits of an element; of its real part, if it is complex.
uint64_t LoadBits(const Literal& literal, int64_t position) {
  const ElementType type = literal.shape().type();
  uint64_t bits = 0;
  std::memcpy(&bits, &literal.bytes()[position * ByteWidth(type)], ByteWidth(RealPartType(type)));
  return bits;
}

void StoreBits(Literal& literal, int64_t position, uint64_t bits) {
  const ElementType type = literal.shape().type();
  std::byte* element = &literal.mutable_bytes()[position * ByteWidth(type)];
  std::memset(element, 0, ByteWidth(type));
  std::memcpy(element, &bits, ByteWidth(RealPartType(type)));
}

int64_t Wrap(ElementType type, uint64_t bits) {
  const int unused = 64 - BitWidth(type);
  if (IsSignedInteger(type)) return static_cast<int64_t>(bits << unused) >> unused;
  return static_cast<int64_t>(bits << unused >> unused);
}

int64_t Saturate(ElementType type, double value) {
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(MinInteger(type))) return MinInteger(type);
  if (value >= static_cast<double>(MaxInteger(type))) return MaxInteger(type);
  return value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value);
}

bool IsInexact(ElementType type) { return IsFloat(type) || IsComplex(type); }

void CollectLeaves(const Literal& literal, std::vector<Literal>& leaves) {
  if (!literal.shape().is_tuple()) return leaves.push_back(literal);
  for (const Literal& element : literal.elements()) CollectLeaves(element, leaves);
}

Literal TakeLeaves(const Shape& shape, absl::Span<const Literal>& leaves) {
  if (!shape.is_tuple()) return std::exchange(leaves, leaves.subspan(1)).front();
  std::vector<Literal> elements;
  elements.reserve(shape.elements().size());
  for (const Shape& element : shape.elements()) elements.push_back(TakeLeaves(element, leaves));
  return Literal::Tuple(std::move(elements));
}

void FillWithZeros(Literal literal) {
  std::ranges::fill(literal.mutable_bytes(), std::byte{0});
  for (const Literal& element : literal.elements()) FillWithZeros(element);
}

}  // namespace

Literal::Literal(Shape shape) : Literal(Uninitialized(std::move(shape))) { FillWithZeros(*this); }

Literal Literal::Uninitialized(Shape shape) {
  Literal literal;
  literal.shape_ = shape.is_static() ? std::move(shape) : shape.AsStatic();
  if (literal.shape_.is_tuple()) {
    for (const Shape& element : literal.shape_.elements()) {
      literal.elements_.push_back(Uninitialized(element));
    }
  } else {
    literal.size_ = literal.shape_.byte_size();
    literal.storage_ = Allocate(literal.size_);
  }
  return literal;
}

Literal Literal::Tuple(std::vector<Literal> elements) {
  Literal tuple;
  tuple.shape_.elements().reserve(elements.size());
  for (const Literal& element : elements) tuple.shape_.elements().push_back(element.shape());
  tuple.elements_ = std::move(elements);
  return tuple;
}

Literal Literal::FromLeaves(const Shape& shape, absl::Span<const Literal> leaves) {
  return TakeLeaves(shape, leaves);
}

Literal Literal::FromDouble(ElementType type, double value) {
  Literal scalar = Uninitialized(Shape(type, {}));
  scalar.SetDouble(0, value);
  return scalar;
}

Literal Literal::FromInteger(ElementType type, int64_t value) {
  Literal scalar = Uninitialized(Shape(type, {}));
  scalar.SetInteger(0, value);
  return scalar;
}

std::vector<Literal> Literal::Leaves() const {
  std::vector<Literal> leaves;
  CollectLeaves(*this, leaves);
  return leaves;
}

double Literal::GetDouble(int64_t position) const {
  const ElementType type = shape_.type();
  if (IsInexact(type)) return DecodeFloat(RealPartType(type), LoadBits(*this, position));
  if (type == ElementType::kU64) return static_cast<double>(LoadBits(*this, position));
  return static_cast<double>(GetInteger(position));
}

int64_t Literal::GetInteger(int64_t position) const {
  if (IsInexact(shape_.type())) return Saturate(ElementType::kS64, GetDouble(position));
  return Wrap(shape_.type(), LoadBits(*this, position));
}

void Literal::SetDouble(int64_t position, double value) {
  const ElementType type = shape_.type();
  if (IsInexact(type)) return StoreBits(*this, position, EncodeFloat(RealPartType(type), value));
  StoreBits(*this, position, type == ElementType::kPred ? value != 0 : Saturate(type, value));
}

void Literal::SetInteger(int64_t position, int64_t value) {
  const ElementType type = shape_.type();
  // By way of double, a large value would be rounded twice.
  if (RealPartType(type) == ElementType::kF32)
    return SetDouble(position, static_cast<float>(value));
  if (IsInexact(type)) return SetDouble(position, static_cast<double>(value));
  StoreBits(*this, position, type == ElementType::kPred ? value != 0 : Wrap(type, value));
}

Literal Literal::WithShape(Shape shape) const {
  Literal result;
  result.shape_ = shape.is_static() ? std::move(shape) : shape.AsStatic();
  result.storage_ = storage_;
  result.size_ = size_;
  for (size_t i = 0; i < elements_.size(); ++i) {
    result.elements_.push_back(elements_[i].WithShape(result.shape_.elements()[i]));
  }
  return result;
}

Literal Literal::Unshared() && {
  if (storage_.use_count() <= 1) return std::move(*this);
  Literal copy = Uninitialized(shape_);
  std::ranges::copy(bytes(), copy.mutable_bytes().begin());
  return copy;
}

bool Literal::operator==(const Literal& other) const {
  return Compatible(shape_, other.shape_) && elements_ == other.elements_ &&
         (size_ == 0 || std::memcmp(storage_.get(), other.storage_.get(), size_) == 0);
}

}  // namespace tilewright
