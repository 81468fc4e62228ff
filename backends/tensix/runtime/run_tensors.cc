#include "backends/tensix/runtime/run_tensors.h"

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "backends/tensix/runtime/tensor_io.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// Builds a value of `shape` from the leaves that `next` gives, depth first.
absl::StatusOr<Literal> FromLeaves(const Shape& shape,
                                   absl::FunctionRef<absl::StatusOr<Literal>()> next) {
  if (!shape.is_tuple()) return next();
  std::vector<Literal> elements;
  for (const Shape& element : shape.elements()) {
    ASSIGN_OR_RETURN(elements.emplace_back(), FromLeaves(element, next));
  }
  return Literal::Tuple(std::move(elements));
}

// Lengths and flags for a whole batch may steer too, and cost little to follow.
bool MaySteer(const Shape& shape) {
  constexpr int64_t kMostIntegerBytes = 64 << 10;
  return shape.byte_size() <= (IsFloat(shape.type()) ? kSteeringBytes : kMostIntegerBytes);
}

}  // namespace

RunTensors::RunTensors(const Image& image, Simulator& chip, const RunOptions& options,
                       Certainty& certainty)
    : image_(image),
      chip_(chip),
      options_(options),
      certainty_(certainty),
      known_(image.tensors.size()) {
  sizes_.reserve(image.tensors.size());
  for (const Tensor& tensor : image.tensors) sizes_.push_back(tensor.shape.dims());
}

double RunTensors::Bytes(int tensor) const {
  return static_cast<double>(Product(sizes_[tensor])) * BytesPerElement(image_.tensors[tensor]);
}

absl::Status RunTensors::Resize(int tensor, DimSpan sizes) {
  const Dims& bounds = image_.tensors[tensor].shape.dims();
  if (!std::ranges::equal(sizes, bounds,
                          [](int64_t n, int64_t most) { return n >= 0 && n <= most; }))
    return InconsistentImage(absl::StrCat("the sizes of %", image_.tensors[tensor].name));
  sizes_[tensor].assign(sizes.begin(), sizes.end());
  return absl::OkStatus();
}

void RunTensors::SetSize(int tensor, int64_t dimension, int64_t size) {
  sizes_[tensor][dimension] = size;
  known_[tensor] = {};
}

absl::Status RunTensors::Learn(int tensor, const Knowledge& knowledge) {
  known_[tensor] = {};
  if (knowledge.value) RETURN_IF_ERROR(Put(tensor, *knowledge.value));
  known_[tensor].countdown = knowledge.countdown;
  return absl::OkStatus();
}

void RunTensors::Forget(absl::Span<const int> tensors) {
  for (const int tensor : tensors) known_[tensor] = {};
}

absl::Status RunTensors::Put(int number, const Literal& value) {
  const Tensor& tensor = image_.tensors[number];
  if (value.shape().type() != tensor.shape.type())
    return InconsistentImage(absl::StrCat("the type of %", tensor.name));
  RETURN_IF_ERROR(Resize(number, value.shape().dims()));
  if (!options_.timing_only) return WriteTensor(chip_, tensor, value, options_.host_threads);
  known_[number] = {MaySteer(value.shape()) ? std::optional(value) : std::nullopt};
  return absl::OkStatus();
}

void RunTensors::LeaveOut(int tensor) {
  Forget({tensor});
  const Shape& shape = image_.tensors[tensor].shape;
  if (shape.is_static()) return;
  sizes_[tensor] = shape.dims();
  certainty_ = std::max(certainty_, Certainty::kAtMost);
}

absl::Status RunTensors::Attach(int number, const TiledArray& array) {
  const Tensor& tensor = image_.tensors[number];
  RETURN_IF_ERROR(chip_.AttachDram(tensor.address, tensor.bytes_in_each_place(), array.banks()));
  return Resize(number, array.shape().dims());
}

absl::Status RunTensors::PutConverted(int tensor, const DeviceArray& array) {
  if (options_.timing_only && !MaySteer(array.shape())) return Resize(tensor, array.shape().dims());
  ASSIGN_OR_RETURN(const Literal value, array.Read(options_.host_threads));
  return Put(tensor, value);
}

absl::Status RunTensors::Detach(int number, TiledArray& array) {
  array.NoteWritten(image_.tensors[number], sizes_[number]);
  // In the checking mode, a look at the pages turns what is unwritten into NaNs.
  return PlacesOf(chip_, image_.tensors[number]).status();
}

absl::StatusOr<Literal> RunTensors::Get(int tensor) {
  if (options_.timing_only) return *known_[tensor].value;
  return ReadTensor(chip_, image_.tensors[tensor], sizes_[tensor], options_.host_threads);
}

absl::StatusOr<Literal> RunTensors::Assemble(const Shape& shape, absl::Span<const int> leaves) {
  const int* next = leaves.data();
  return FromLeaves(shape, [&] { return Get(*next++); });
}

int64_t RunTensors::ValueOf(const ImageStep& step, const LaunchSymbol& symbol) const {
  const int tensor = step.TensorAt(symbol.tensor);
  switch (symbol.kind) {
    case LaunchSymbol::Kind::kAddress:
      return image_.tensors[tensor].address;
    case LaunchSymbol::Kind::kSize:
      return sizes_[tensor][symbol.position];
    default: {
      const std::optional<Literal>& value = known_[tensor].value;
      return value && value->shape().is_array() && symbol.position < value->shape().element_count()
                 ? value->GetInteger(symbol.position)
                 : 0;
    }
  }
}

absl::Status RunTensors::Expose(int tensor) {
  if (options_.timing_only || sizes_[tensor] == image_.tensors[tensor].shape.dims())
    return absl::OkStatus();
  return PlacesOf(chip_, image_.tensors[tensor]).status();
}

void RunTensors::Discard(absl::Span<const int> tensors) {
  for (const int number : tensors) {
    const Tensor& tensor = image_.tensors[number];
    if (tensor.placement.in_l1()) {
      chip_.DiscardL1(tensor.address, tensor.bytes_in_each_place());
    } else {
      chip_.DiscardDram(tensor.address, tensor.bytes_in_each_place());
    }
  }
}

}  // namespace tilewright::tensix
