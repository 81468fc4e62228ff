#include "hlo/evaluator/checking/seeded_inputs.h"

#include <algorithm>
#include <cmath>

#include "hlo/evaluator/checking/input_needs.h"
#include "hlo/shape_inference.h"
#include "xla/float_formats.h"
#include "xla/host_memory.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr int64_t kElementsForAThread = 1 << 18;
// Small enough not to drown what the layers before have computed.
constexpr double kOffsetDeviation = 0.1;
constexpr int64_t kLargestPlainInteger = 100;
constexpr int64_t kLargestCount = 16;

// The nth output of SplitMix64, so that any element can be made on any thread.
uint64_t RandomBits(uint64_t stream, uint64_t n) {
  uint64_t x = stream + (n + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

double Uniform(uint64_t bits) {
  return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
}

// A sum of three uniform numbers: bell-shaped with variance 1, and the same on every host.
double Bell(uint64_t bits) {
  constexpr uint64_t kMask = (1 << 21) - 1;
  const auto sum = static_cast<int64_t>((bits & kMask) + (bits >> 21 & kMask) + (bits >> 43));
  return (static_cast<double>(sum) - 1.5 * kMask) * (2.0 / kMask);
}

template <typename Draw>
void Fill(Literal& array, uint64_t stream, int threads, Draw draw) {
  const ElementType type = RealPartType(array.shape().type());
  const int64_t width = ByteWidth(type);
  std::byte* const bytes = array.mutable_bytes().data();
  const auto fill = [&](int64_t begin, int64_t end) {
    LaneBuffer<decltype(draw(0))> lanes;
    for (int64_t first = begin; first < end; first += kLanes) {
      const int64_t count = std::min(kLanes, end - first);
      for (int64_t i = 0; i < count; ++i) lanes.data()[i] = draw(RandomBits(stream, first + i));
      StoreLanes(type, lanes.data(), count, bytes + first * width);
    }
  };
  ParallelForRanges(array.shape().byte_size() / width, kElementsForAThread, threads, fill);
}

void FillIntegers(Literal& array, const InputNeed& need, uint64_t stream, int threads) {
  const ElementType type = array.shape().type();
  int64_t low = need.positive ? 1 : need.index_limit > 0 ? 0 : -kLargestPlainInteger;
  int64_t high = need.positive ? kLargestCount : kLargestPlainInteger;
  if (need.index_limit > 0) high = need.index_limit - 1;
  high = static_cast<int64_t>(std::min<uint64_t>(high, MaxInteger(type)));
  low = std::clamp(low, MinInteger(type), high);
  const uint64_t choices = high - low + 1;
  Fill(array, stream, threads,
       [=](uint64_t bits) { return low + static_cast<int64_t>(bits % choices); });
}

void FillFloats(Literal& array, const InputNeed& need, uint64_t stream,
                const InputOptions& options) {
  const FloatFormat& format = FormatOf(RealPartType(array.shape().type()));
  const bool positive = need.positive || !format.has_sign();
  if (options.fill == InputOptions::Fill::kLargeRange) {
    // A product of two still fits.
    const int span = std::max(std::ilogb(format.max()) / 2, 1);
    return Fill(array, stream, options.threads, [=](uint64_t bits) {
      const double sign = positive || (bits & 1) == 0 ? 1 : -1;
      return std::ldexp(sign * (1 + Uniform(bits)),
                        static_cast<int>((bits >> 1 & 0x3ff) % (2 * span)) - span);
    });
  }
  const bool is_weight = need.fan_in > 1;
  const double scale = is_weight ? 1 / std::sqrt(static_cast<double>(need.fan_in)) : 1;
  if (positive || (!is_weight && need.role == InputNeed::Role::kGain)) {
    return Fill(array, stream, options.threads,
                [=](uint64_t bits) { return scale * (0.5 + Uniform(bits)); });
  }
  const double deviation =
      !is_weight && need.role == InputNeed::Role::kOffset ? kOffsetDeviation : scale;
  Fill(array, stream, options.threads, [=](uint64_t bits) { return deviation * Bell(bits); });
}

Literal MakeLeaf(const Shape& shape, const InputNeed& need, uint64_t stream,
                 const InputOptions& options) {
  if (!shape.is_array() || options.fill == InputOptions::Fill::kZeros) return Literal(shape);
  Literal array = Literal::Uninitialized(shape);
  if (IsFloat(shape.type()) || IsComplex(shape.type())) {
    FillFloats(array, need, stream, options);
  } else {
    FillIntegers(array, need, stream, options.threads);
  }
  return array;
}

}  // namespace

absl::StatusOr<std::vector<Literal>> MakeSeededInputs(const Module& module,
                                                      const InputOptions& options) {
  const Shape all = Shape::Tuple(SignatureOf(module.entry()).parameters);
  const std::string place = module.file_name() + ": making the arguments";
  constexpr absl::string_view kRemedy = "keep time alone with --timing_only";
  if (!ValidateShape(all).ok()) {
    return Error(absl::StatusCode::kResourceExhausted, place, "their total size overflows",
                 kRemedy);
  }
  RETURN_IF_ERROR(CheckHostMemory({.more = all.byte_size()}, options.limits, place, kRemedy));

  const std::vector<InputNeed> needs = FindInputNeeds(module);
  std::vector<Literal> leaves;
  for (const Shape* shape : all.Leaves()) {
    if (IsUnbounded(*shape)) {
      return Error(absl::StatusCode::kUnimplemented, place,
                   shape->ToString() + " has a dimension without a bound",
                   "give it a size, or a bound such as <=128");
    }
    const size_t n = leaves.size();
    leaves.push_back(
        MakeLeaf(*shape, needs[n], RandomBits(RandomBits(options.seed, 0), n), options));
  }
  return Literal::FromLeaves(all, leaves).elements();
}

}  // namespace tilewright
