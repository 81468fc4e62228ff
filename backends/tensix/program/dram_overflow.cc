#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/failure.h"
#include "backends/tensix/program/phases.h"
#include "hlo/annotations.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

std::string Gibibytes(int64_t bytes) {
  return absl::StrFormat("%.2f GiB", static_cast<double>(bytes) / (1 << 30));
}

int64_t Capacity(const Device& device) { return device.dram_bank_bytes * device.dram_banks; }

int64_t SavedByWeightsIn(DataFormat format, const DeviceProgram& program) {
  const std::vector<bool> narrowable = NarrowableTensors(program);
  int64_t saved = 0;
  for (size_t i = 0; const Tensor& tensor : program.tensors) {
    const bool is_weight = narrowable[i++] || IsBlockFloat(tensor.placement.format);
    if (is_weight && tensor.kind != Tensor::Kind::kScratch)
      saved += std::max<int64_t>(tensor.bytes() - tensor.pages() * TileBytes(format), 0);
  }
  return saved;
}

// By letting each result take the place of an argument of its shape.
int64_t SavedByDonation(const DeviceProgram& program) {
  std::vector<int> open = program.arguments;
  std::erase_if(open, [&](int tensor) { return std::ranges::count(program.results, tensor) > 0; });
  int64_t saved = 0;
  for (const int number : program.results) {
    const Tensor& result = program.tensors[number];
    const auto donor = std::ranges::find_if(
        open, [&](int tensor) { return Compatible(program.tensors[tensor].shape, result.shape); });
    if (result.kind != Tensor::Kind::kResult || donor == open.end()) continue;
    saved += result.bytes();
    open.erase(donor);
  }
  return saved;
}

std::vector<std::string> Remedies(const DeviceProgram& program, int64_t needed) {
  const int64_t excess = needed - Capacity(program.target->device());
  std::vector<std::string> remedies;
  if (SavedByDonation(program) >= excess)
    remedies.emplace_back("donate the arguments that its results replace");
  for (const DataFormat format : {DataFormat::kBfp8, DataFormat::kBfp4}) {
    if (SavedByWeightsIn(format, program) < excess) continue;
    remedies.push_back(
        absl::StrCat("narrow the weights with --xla_tensix_weight_format=", Name(format)));
    break;
  }
  if (const absl::StatusOr<Device> larger = LoadDevice("blackhole");
      larger.ok() && needed <= Capacity(*larger))
    remedies.emplace_back("try --xla_tensix_device=blackhole");
  const int64_t chips = program.module->annotations().num_partitions;
  remedies.push_back(absl::StrCat("shard it over at least ",
                                  CeilDivide(needed, Capacity(program.target->device())) * chips,
                                  " chips"));
  remedies.push_back(absl::StrCat("make its buffers ", Gibibytes(excess),
                                  " smaller, as with a smaller batch or a shorter cache"));
  return remedies;
}

}  // namespace

absl::Status TooLargeForDram(const DeviceProgram& program) {
  constexpr size_t kListed = 5;
  const Device& device = program.target->device();
  std::vector<const Tensor*> largest;
  int64_t argument_bytes = 0;
  for (const Tensor& tensor : program.tensors) {
    largest.push_back(&tensor);
    if (tensor.kind == Tensor::Kind::kArgument) argument_bytes += tensor.bytes();
  }
  std::ranges::stable_sort(largest, std::greater(),
                           [](const Tensor* tensor) { return tensor->bytes(); });
  const int64_t needed = program.dram_bytes_per_bank * device.dram_banks;
  std::string cause =
      absl::StrCat(program.module->name(), " needs ", Gibibytes(needed),
                   " of DRAM, of which arguments take ", Gibibytes(argument_bytes), ", and ",
                   device.name, " has ", Gibibytes(Capacity(device)), "; its largest buffers are");
  for (const Tensor* tensor : largest | std::views::take(kListed)) {
    absl::StrAppend(&cause, "\n    %", tensor->name, " ", tensor->shape.ToString(), ", ",
                    Gibibytes(tensor->bytes()));
  }
  return ShortageError(program.module->file_name(), cause,
                       {"DRAM", needed, Capacity(device), Remedies(program, needed)});
}

}  // namespace tilewright::tensix
