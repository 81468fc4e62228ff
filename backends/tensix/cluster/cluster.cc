#include "backends/tensix/cluster/cluster.h"

#include "backends/tensix/device/costs.h"
#include "backends/tensix/ethernet/collectives.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// About what the kernels of whole models reach.
constexpr double kShareOfMatrixPeak = 0.6;
constexpr double kCyclesPerElementwiseTile = 64;
constexpr double kCyclesOfATinyProduct = 6000;
// An exact product in f32 is the sum of this many of its factors' slices.
constexpr double kProductsPerF32 = 6;

std::optional<double> BytesPerWeight(Options::Format format) {
  if (format == Options::Format::kTyped) return std::nullopt;
  const int64_t tile =
      TileBytes(format == Options::Format::kBfp8 ? DataFormat::kBfp8 : DataFormat::kBfp4);
  return static_cast<double>(tile) / kTileElements;
}

// Of the system's first chips.
Cluster RatesOf(const TensixTarget& target, const System& system, int64_t chips) {
  const int64_t columns = chips % system.columns == 0 ? system.columns : chips;
  const Device& device = target.device();
  const Options& options = target.options();
  const int cores = target.resources().cores();
  const Options::MathFidelity asked = options.tensix_math_fidelity.elsewhere;
  const int phases = asked == Options::MathFidelity::kDevice
                         ? static_cast<int>(device.compute.default_fidelity)
                         : static_cast<int>(asked);
  const double elements_in_a_cycle_each = device.clock_hz * cores * kTileElements;
  const double flops = kShareOfMatrixPeak * 2 * kTileSide * elements_in_a_cycle_each /
                       (device.compute.phase_cycles * phases);
  const bool is_exact = options.tensix_f32_matmul.elsewhere == Options::F32Matmul::kExact;
  return {.rows = chips / columns,
          .columns = columns,
          .memory_bytes = static_cast<double>(device.dram_banks * device.dram_bank_bytes),
          .memory_bytes_per_second =
              DramBytesPerCycle(device, Direction::kRead, cores) * device.clock_hz,
          .flops_per_second = flops,
          .f32_flops_per_second = is_exact ? flops / kProductsPerF32 : flops,
          .elements_per_second = elements_in_a_cycle_each / kCyclesPerElementwiseTile,
          .kernel_seconds = kCyclesOfATinyProduct / device.clock_hz,
          .tile_side = kTileSide,
          .bytes_per_weight = BytesPerWeight(options.tensix_weight_format.elsewhere),
          .gather_seconds = [system](const std::vector<Dims>& groups, int64_t bytes) {
            Collective gather = {Collective::Kind::kAllGather, bytes / std::ssize(groups[0]), {}};
            for (const Dims& group : groups) gather.groups.emplace_back(group.begin(), group.end());
            return Quickest(system, gather).traffic.seconds;
          }};
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Cluster>> ClusterOf(const TensixTarget& target,
                                                         absl::string_view description) {
  const Options& options = target.options();
  const int64_t least = options.tensix_chips.value_or(1);
  if (least < 1) {
    return Error(absl::StatusCode::kInvalidArgument, "--xla_tensix_chips", "it must be at least 1",
                 "give a number of chips, or leave it out");
  }
  ASSIGN_OR_RETURN(const System system, SystemFor(least, description, options.tensix_device));
  const int64_t chips = options.tensix_chips.value_or(system.chips());
  return chips == 1 ? nullptr : std::make_shared<const Cluster>(RatesOf(target, system, chips));
}

}  // namespace tilewright::tensix
