#include "jit/buffer.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/backend.h"
#include "jit/guarded.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright {

struct Buffer::State {
  const Shape shape;
  std::mutex mutex;
  std::shared_ptr<DeviceArray> array;
  int readers = 0;  // Runs and reads that hold the array now.
};

Buffer::Buffer(std::shared_ptr<DeviceArray> array)
    : state_(new State{array->shape(), {}, std::move(array)}) {}

Buffer Buffer::OnHost(Literal value) {
  return Buffer(std::make_shared<HostArray>(std::move(value)));
}

const Shape& Buffer::shape() const { return state_->shape; }

int64_t Buffer::device_bytes() const {
  const std::lock_guard lock(state_->mutex);
  return state_->array == nullptr ? 0 : state_->array->device_bytes();
}

bool Buffer::is_donated() const {
  const std::lock_guard lock(state_->mutex);
  return state_->array == nullptr;
}

absl::StatusOr<Literal> Buffer::Read() const {
  const DeviceArgument shared = Share();
  if (shared.array == nullptr) return Donated(shape().ToString());
  return Guarded([&] { return shared.array->Read(/*host_threads=*/0); });
}

absl::Status Buffer::Donated(absl::string_view place) {
  return Error(absl::StatusCode::kFailedPrecondition, place, "the buffer was donated to a run",
               "use the result of that run in its place");
}

DeviceArgument Buffer::Share() const {
  std::unique_lock lock(state_->mutex);
  const std::shared_ptr<DeviceArray> array = state_->array;
  if (array == nullptr) return {};
  ++state_->readers;
  lock.unlock();
  const auto release = [state = state_, array](DeviceArray* /*shared*/) {
    const std::lock_guard lock(state->mutex);
    --state->readers;
  };
  return {{array.get(), release}};
}

DeviceArgument Buffer::Donate() const {
  const std::lock_guard lock(state_->mutex);
  return {std::exchange(state_->array, nullptr), state_->readers == 0};
}

absl::StatusOr<Literal> ArrayFromBytes(absl::string_view type, DimSpan dims,
                                       absl::string_view bytes) {
  const auto refuse = [](absl::string_view cause, absl::string_view remedy) {
    return Error(absl::StatusCode::kInvalidArgument, "an array", cause, remedy);
  };
  const std::optional<ElementType> known = ElementTypeNamed(type);
  if (!known || *known > ElementType::kToken)
    return refuse(absl::StrCat("'", type, "' is not its type"),
                  "name one as HLO does, such as f32");
  if (std::ssize(dims) > Shape::kMaxRank ||
      std::ranges::any_of(dims, [](int64_t n) { return n < 0; }))
    return refuse("it has too many dimensions, or a negative one", "give the array's actual sizes");
  const Shape shape(*known, dims);
  if (const absl::Status valid = ValidateShape(shape); !valid.ok())
    return refuse(valid.message(), "give the array's actual sizes");
  if (shape.byte_size() != std::ssize(bytes)) {
    return refuse(
        absl::StrCat(shape.ToString(), " takes ", shape.byte_size(), " bytes, not ", bytes.size()),
        "give every element, in row-major order");
  }
  return Guarded([&]() -> absl::StatusOr<Literal> {
    Literal array = Literal::Uninitialized(shape);
    std::ranges::copy(bytes, array.mutable_data<char>().begin());
    FillSpareBits(array);
    return array;
  });
}

}  // namespace tilewright
