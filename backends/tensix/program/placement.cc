#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/nest/storage.h"
#include "backends/tensix/program/phases.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// Sums of their bytes stay far below an overflow.
constexpr int64_t kMostPages = int64_t{1} << 44;

struct AddressRange {
  int64_t begin = 0;
  int64_t end = 0;
};

// Hands out the lowest of the smallest gaps that fit.
class Heap {
 public:
  explicit Heap(int64_t bottom) : top_(bottom), peak_(bottom) {}

  int64_t peak() const { return peak_; }

  int64_t Allocate(int64_t bytes) {
    const auto gap = by_size_.lower_bound({bytes, 0});
    if (gap == by_size_.end()) {
      top_ += bytes;
      peak_ = std::max(peak_, top_);
      return top_ - bytes;
    }
    const auto [size, address] = *gap;
    Take(address);
    if (size > bytes) Add(address + bytes, size - bytes);
    return address;
  }

  void Free(int64_t address, int64_t bytes) {
    if (bytes == 0) return;
    if (by_address_.contains(address + bytes)) bytes += Take(address + bytes);
    if (auto after = by_address_.lower_bound(address); after != by_address_.begin()) {
      const auto [before, size] = *std::prev(after);
      if (before + size == address) {
        address = before;
        bytes += Take(before);
      }
    }
    if (address + bytes == top_) {
      top_ = address;
    } else {
      Add(address, bytes);
    }
  }

 private:
  void Add(int64_t address, int64_t bytes) {
    by_address_[address] = bytes;
    by_size_.emplace(bytes, address);
  }
  int64_t Take(int64_t address) {
    const int64_t bytes = by_address_.extract(address).mapped();
    by_size_.erase({bytes, address});
    return bytes;
  }

  int64_t top_;
  int64_t peak_;
  std::map<int64_t, int64_t> by_address_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
};

// The pinned ones go first, and then the largest, which leave the fewest gaps that way.
std::vector<Tensor*> TensorsInL1(DeviceProgram& program) {
  std::vector<Tensor*> tensors;
  for (Tensor& tensor : program.tensors) {
    if (tensor.placement.in_l1()) tensors.push_back(&tensor);
  }
  std::ranges::stable_sort(tensors, std::greater(), [](const Tensor* tensor) {
    return std::pair(tensor->pinned != Tensor::Pinned::kNo, tensor->bytes_in_each_place());
  });
  return tensors;
}

}  // namespace

absl::Status CheckSizes(const DeviceProgram& program) {
  int64_t pages = 0;
  for (const Tensor& tensor : program.tensors) {
    pages += tensor.pages();
    if (pages <= kMostPages) continue;
    return Error(absl::StatusCode::kResourceExhausted, program.module->file_name(),
                 absl::StrCat("%", tensor.name, " ", tensor.shape.ToString(),
                              " is far too large for the DRAM of ", program.target->device().name),
                 "use smaller shapes");
  }
  return absl::OkStatus();
}

// Tensors grow down from the top of L1, and circular buffers up from the
// bottom.
std::vector<int64_t> PlaceInL1(DeviceProgram& program, const std::vector<int64_t>& reserved) {
  const Resources& resources = program.target->resources();
  std::vector<std::vector<AddressRange>> taken(program.steps.size());  // Counted down from the top.
  std::vector<int64_t> available(program.steps.size(), resources.l1_bytes);
  for (Tensor* const in_l1 : TensorsInL1(program)) {
    Tensor& tensor = *in_l1;
    const int64_t bytes = tensor.bytes_in_each_place();
    const StepSpan span = program.StepsOf(tensor);
    const auto steps = std::views::iota(span.first, span.last + 1);
    std::vector<AddressRange> others;
    int64_t room = resources.l1_bytes;
    for (const int64_t step : steps) {
      others.insert(others.end(), taken[step].begin(), taken[step].end());
      if (tensor.pinned == Tensor::Pinned::kNo)
        room = std::min(room, resources.l1_bytes - reserved[step]);
    }
    std::ranges::sort(others, {}, &AddressRange::begin);
    int64_t depth = 0;
    for (const AddressRange& other : others) {
      if (other.begin < depth + bytes) depth = std::max(depth, other.end);
    }
    if (depth + bytes > room) {
      tensor.placement.distribution =
          Distribution::InDram(tensor.placement.distribution.pages, resources.device->dram_banks);
      continue;
    }
    for (const int64_t step : steps) {
      taken[step].push_back({depth, depth + bytes});
      available[step] = std::min(available[step], resources.l1_bytes - depth - bytes);
    }
    tensor.address = FirstFreeL1Address(*resources.device) + resources.l1_bytes - depth - bytes;
  }
  return available;
}

absl::Status PlaceInDram(DeviceProgram& program) {
  const Device& device = program.target->device();
  int64_t fixed_bytes = 0;
  // At one moment, births come before deaths.
  std::vector<std::tuple<int64_t, bool, Tensor*>> events;
  for (Tensor& tensor : program.tensors) {
    if (tensor.kind != Tensor::Kind::kScratch) {
      tensor.address = std::exchange(fixed_bytes, fixed_bytes + tensor.bytes_in_each_place());
    } else if (!tensor.placement.in_l1()) {
      events.insert(events.end(), {{tensor.lifetime.first, false, &tensor},
                                   {tensor.lifetime.last, true, &tensor}});
    }
  }
  std::ranges::sort(events);
  Heap heap(fixed_bytes);
  for (const auto& [when, dies, tensor] : events) {
    const int64_t bytes = tensor->bytes_in_each_place();
    if (dies) {
      heap.Free(tensor->address, bytes);
    } else if (bytes > 0) {
      tensor->address = heap.Allocate(bytes);
    }
  }
  program.dram_bytes_per_bank = heap.peak();
  return heap.peak() <= device.dram_bank_bytes ? absl::OkStatus() : TooLargeForDram(program);
}

}  // namespace tilewright::tensix
