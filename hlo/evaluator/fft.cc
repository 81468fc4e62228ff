#include <bit>
#include <numbers>
#include <utility>
#include <vector>

#include "hlo/evaluator/operations.h"
#include "xla/literal_ops.h"

namespace tilewright::evaluator {
namespace {

using Line = std::vector<Complex>;

// The forward transform of lines of one length. A length that is no power of two goes by
// Bluestein's method: a convolution with a chirp, done by transforms that are.
class Transform {
 public:
  explicit Transform(uint64_t length) {
    const uint64_t padded = std::has_single_bit(length) ? length : std::bit_ceil(2 * length - 1);
    for (uint64_t k = 0; k < padded / 2; ++k) roots_.push_back(Turn(k, padded));
    if (padded == length) return;
    filter_.resize(padded);
    for (uint64_t k = 0; k < length; ++k) {
      chirp_.push_back(Turn(k * k % (2 * length), 2 * length));
      filter_[k] = filter_[(padded - k) % padded] = std::conj(chirp_[k]);
    }
    RunPowerOfTwo(filter_);
  }

  void Run(Line& line) const {
    if (chirp_.empty()) return RunPowerOfTwo(line);
    Line padded(filter_.size());
    for (size_t k = 0; k < line.size(); ++k) padded[k] = line[k] * chirp_[k];
    RunPowerOfTwo(padded);
    for (size_t k = 0; k < padded.size(); ++k) padded[k] = std::conj(padded[k] * filter_[k]);
    RunPowerOfTwo(padded);
    const auto scale = static_cast<double>(padded.size());
    for (size_t k = 0; k < line.size(); ++k) line[k] = std::conj(padded[k]) / scale * chirp_[k];
  }

 private:
  // exp(-2 pi i k / n), exact at a quarter turn.
  static Complex Turn(uint64_t k, uint64_t n) {
    if (4 * k == n) return {0, -1};
    return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
  }

  // Stockham's form, which needs no reordering.
  void RunPowerOfTwo(Line& line) const {
    const size_t half = line.size() / 2;
    Line next(line.size());
    for (size_t span = 1; span <= half; span *= 2, line.swap(next)) {
      for (size_t i = 0; i < half; ++i) {
        const size_t start = i / span * span;
        next[i + start] = line[i] + line[i + half];
        next[i + start + span] = (line[i] - line[i + half]) * roots_[start];
      }
    }
  }

  Line roots_;
  Line chirp_;
  Line filter_;
};

// Transforms a c128 array along one dimension, to `length` points of which the first `kept` stay.
// Points that the array lacks follow from the symmetry of a real signal's spectrum.
Literal TransformDimension(const Invocation& call, const Literal& array, int64_t dimension,
                           int64_t length, int64_t kept, bool inverse) {
  Dims dims = array.shape().dims();
  const int64_t given = std::exchange(dims[dimension], kept);
  const int64_t stride = RowMajorStrides(dims)[dimension];
  Literal result(Shape(ElementType::kC128, dims));
  const Transform transform(length);
  Line line(length);
  for (int64_t n = 0; n < Product(dims) / kept; ++n) {
    const Complex* from = &array.data<Complex>()[n / stride * stride * given + n % stride];
    Complex* to = &result.mutable_data<Complex>()[n / stride * stride * kept + n % stride];
    for (int64_t k = 0; k < length; ++k) {
      line[k] = k < given ? from[k * stride] : std::conj(from[(length - k) * stride]);
      if (inverse) line[k] = std::conj(line[k]);
    }
    call.Poll();
    transform.Run(line);
    for (int64_t k = 0; k < kept; ++k) {
      to[k * stride] = inverse ? std::conj(line[k]) / static_cast<double>(length) : line[k];
    }
  }
  return result;
}

}  // namespace

Result EvaluateFft(const Invocation& call) {
  using Type = FftConfig::Type;
  const auto& [type, lengths] = call.instruction.get<FftConfig>();
  const Shape& shape = call.instruction.shape();
  if (shape.element_count() == 0 || call.operands[0].bytes().empty()) return Literal(shape);
  const bool inverse = type == Type::kIfft || type == Type::kIrfft;
  const int64_t first = shape.rank() - std::ssize(lengths);
  // The last dimension goes last, when its symmetry is no longer mixed with the others'.
  Literal array = Convert(call.operands[0], ElementType::kC128, call.threads);
  for (int64_t d = first; d < shape.rank(); ++d) {
    const int64_t length = type == Type::kIrfft ? shape.dim(d) : array.shape().dim(d);
    array = TransformDimension(call, array, d, length, shape.dim(d), inverse);
  }
  return Convert(array, shape.type(), call.threads);
}

}  // namespace tilewright::evaluator
