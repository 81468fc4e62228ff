#include "passes/spmd/rough_costs.h"

#include <algorithm>

#include "hlo/spmd/devices.h"
#include "passes/control_flow/counter.h"
#include "passes/target.h"
#include "xla/division.h"

namespace tilewright::spmd {
namespace {

using enum Opcode;

// A value that is used up within so many instructions is taken to be fused away.
constexpr size_t kFusionReach = 64;

double Elements(const Dims& sizes) { return static_cast<double>(Product(sizes)); }

// Whether it is a matrix that comes from an argument as it is.
bool IsWeight(const Instruction& value) {
  constexpr Opcode kMoves[] = {kReshape, kTranspose, kDynamicSlice, kAllGather};
  const Instruction* source = &value;
  while (std::ranges::count(kMoves, source->opcode()) > 0) source = &source->operand(0);
  const bool is_updated =
      std::ranges::count(source->users(), kDynamicUpdateSlice, &Instruction::opcode) > 0;
  return (source->opcode() == kParameter || source->opcode() == kGetTupleElement) &&
         source->shape().rank() > 1 && !is_updated;
}

double BytesOf(const Shape& shape) {
  double bytes = 0;
  for (const Shape* leaf : shape.Leaves()) bytes += static_cast<double>(leaf->byte_size());
  return bytes;
}

// The most bytes that wait at one time for a far user, as activations do for their gradients.
double PeakOfKeptBytes(const Computation& computation) {
  const std::vector<Instruction*> order = computation.PostOrder();
  std::vector<size_t> last_use(computation.id_bound());
  for (size_t i = 0; i < order.size(); ++i) {
    for (const Instruction* operand : order[i]->operands()) last_use[operand->id()] = i;
  }
  std::vector<double> freed(order.size());
  double kept = 0;
  double peak = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    const Instruction& value = *order[i];
    const size_t last = last_use[value.id()];
    const bool takes_room = !IsStructural(value) && value.opcode() != kBroadcast &&
                            !IsWeight(value) && order[last] != &computation.root();
    if (takes_room && last > i + kFusionReach) {
      kept += BytesOf(value.shape());
      freed[last] += BytesOf(value.shape());
    }
    peak = std::max(peak, kept);
    kept -= freed[i];
  }
  return peak;
}

}  // namespace

double RepeatsIn(const Instruction& instruction) {
  constexpr double kTripsOfAnUncountedLoop = 16;
  if (instruction.opcode() != kWhile) return 1;
  const std::optional<Counter> counter = CounterOf(instruction);
  return counter ? static_cast<double>(counter->trips) : kTripsOfAnUncountedLoop;
}

double RoughCosts::BytesPerElement(const Instruction& source, ElementType type) const {
  return cluster_.bytes_per_weight && IsFloat(type) && IsWeight(source) ? *cluster_.bytes_per_weight
                                                                        : ByteWidth(type);
}

double RoughCosts::ProductSeconds(const Instruction& product, absl::Span<const Dims> sizes) const {
  int64_t batch = 1;
  int64_t columns = 0;
  if (const auto* dot = product.attributes_if<DotDimensions>()) {
    batch = Product(Pick(sizes[1], dot->rhs_batch));
    columns = Product(sizes[1]) / batch / Product(Pick(sizes[1], dot->rhs_contracting));
  } else {
    columns = sizes[2][product.get<ConvolutionConfig>().labels.output_feature];
  }
  double flops = 2 * static_cast<double>(batch);
  for (const int64_t size :
       {Product(sizes[2]) / batch / columns, columns, Product(sizes[1]) / batch / columns})
    flops *= static_cast<double>(RoundUp(size, cluster_.tile_side));
  double bytes = 0;
  for (int64_t i = 0; i < 2; ++i)
    bytes += Elements(sizes[i]) * BytesPerElement(product.operand(i), product.operand(i).type());
  const bool is_f32 = product.operand(0).type() == ElementType::kF32;
  return std::max(flops / (is_f32 ? cluster_.f32_flops_per_second : cluster_.flops_per_second),
                  bytes / cluster_.memory_bytes_per_second);
}

double RoughCosts::WorkSeconds(const Instruction& instruction, absl::Span<const Dims> sizes) const {
  if (std::ranges::count(sizes, 0, Elements) > 0) return 0;
  const auto pass_over = [&](const Dims& array) {
    return Elements(array) / cluster_.elements_per_second;
  };
  switch (instruction.opcode()) {
    case kDot:
    case kConvolution:
      return cluster_.kernel_seconds + ProductSeconds(instruction, sizes);
    case kBroadcast:
    case kIota:
    case kReshape:
    case kTranspose:
    case kDynamicSlice:
      return 0;
    case kReduce:
    case kReduceWindow:
    case kTopk:
      return pass_over(sizes[0]);
    case kDynamicUpdateSlice:
      return pass_over(sizes[1]);
    case kScatter:
      return pass_over(sizes[sizes.size() - 2]);
    default:
      return pass_over(sizes.back());
  }
}

RoughCosts::Exchange RoughCosts::ExchangeAmong(const std::vector<Dims>& groups) {
  constexpr int64_t kSmall = 64 << 10;
  constexpr int64_t kLarge = 16 << 20;
  const auto [known, is_new] = exchanges_.try_emplace(groups);
  if (!is_new) return known->second;
  const double small = cluster_.gather_seconds(groups, kSmall);
  const double slope = (cluster_.gather_seconds(groups, kLarge) - small) / (kLarge - kSmall);
  return known->second = {small - slope * kSmall, slope};
}

double RoughCosts::CollectiveSeconds(const Instruction& collective) {
  const absl::StatusOr<std::vector<Dims>> groups =
      GroupsOf(collective, DevicesOf(collective.parent().parent()));
  if (!groups.ok()) return 0;
  const double bytes =
      std::max(BytesOf(collective.shape()), BytesOf(collective.operand(0).shape()));
  return (collective.opcode() == kAllReduce ? 2 : 1) * ExchangeAmong(*groups).Seconds(bytes);
}

RoughCosts::Total RoughCosts::Of(const Computation& computation) {
  constexpr Opcode kSteering[] = {kWhile, kConditional, kCall};
  Total total;
  for (const Instruction* instruction : computation.PostOrder()) {
    if (std::ranges::count(kSteering, instruction->opcode()) > 0) {
      for (const Computation* callee : instruction->callees()) {
        const Total inner = Of(*callee);
        total.seconds += RepeatsIn(*instruction) * inner.seconds;
        total.memory_bytes = std::max(total.memory_bytes, inner.memory_bytes);
      }
    } else if (const Instruction* collective = CollectiveOf(*instruction)) {
      total.seconds += CollectiveSeconds(*collective);
    } else if (!IsStructural(*instruction) && !instruction->shape().Leaves().empty()) {
      std::vector<Dims> sizes;
      for (const Instruction* operand : instruction->operands())
        sizes.push_back(operand->shape().dims());
      sizes.push_back(instruction->shape().Leaves()[0]->dims());
      total.seconds += WorkSeconds(*instruction, sizes);
    }
  }
  total.memory_bytes += PeakOfKeptBytes(computation);
  return total;
}

RoughCosts::Total RoughCosts::Of(const Module& module) {
  const Computation& entry = module.entry();
  Total total = Of(entry);
  for (const Instruction* parameter : entry.parameters()) {
    for (const Shape* leaf : parameter->shape().Leaves()) {
      if (leaf->is_array())
        total.memory_bytes += Elements(leaf->dims()) * BytesPerElement(*parameter, leaf->type());
    }
  }
  total.memory_bytes += BytesOf(entry.root().shape());
  for (const Alias& alias : module.input_output_aliases()) {
    const Shape* donated = &entry.root().shape();
    for (const int64_t i : alias.output_index) donated = &donated->elements()[i];
    total.memory_bytes -= BytesOf(*donated);
  }
  return total;
}

}  // namespace tilewright::spmd
