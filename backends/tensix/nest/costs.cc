#include "backends/tensix/nest/costs.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace tilewright::tensix {
namespace {

using Mode = TileAccess::Mode;

// Scalar cycles in the loops that emit/ writes, besides the transfers' own.
constexpr double kCyclesPerPageAddress = 18;  // A division by the number of places, and two sums.
constexpr double kCyclesPerRowRun = 55;       // To find where the run ends, and whether it exists.
constexpr double kCyclesPerElementRun = 110;  // The same, and a place in the bounce area.
constexpr double kCyclesPerLookup = 45;       // To find an index, load it and clamp it.
// Where one loop over the rows serves all tiles across, it is taken to serve this many.
constexpr double kUsualTilesAcross = 3.3;

// Typical instructions in one pass of the vector unit, with the loads and stores.
constexpr double kOperationInstructions = 2;
constexpr double kCombiningInstructions = 4;
constexpr double kShortFunctionInstructions = 12.5;  // A softmax's exponential, or its division.
constexpr double kFunctionInstructions = 37.5;
// Seven rotations and three combinations serve four passes.
constexpr double kLaneReductionInstructions = 9;
// Both factors are copied to DST, and their product is added to a sum that lives there.
constexpr double kVectorProductInstructions = 9;

double VectorCycles(double instructions) { return instructions * kPassesPerTile; }

double LookupCycles(const Device& device, const TileAccess& how) {
  return how.lookups * kCyclesPerLookup + how.lookup_misses * DramLatencyCycles(device);
}

double CyclesPerStripRun(const Device& device, Direction direction) {
  return IssueCycles(device, direction, 1) + kCyclesPerPageAddress + kCyclesPerRowRun / 2;
}

// Besides the transfers of its elements, a run has those of its exponents, which scalar code
// copies.
double BlockFloatRowCycles(const Device& device, const TileAccess& how, double each_transfer,
                           Direction direction, double latency) {
  const auto exponents = static_cast<int64_t>(how.share_of_page * kTileElements / kFaceSide);
  return how.transfers * (each_transfer + 2 * kCyclesPerElementRun) +
         CopyElementsCycles(device, exponents, 1) + (direction == Direction::kRead ? latency : 0);
}

}  // namespace

double IssueCycles(const Device& device, const TileAccess& how, DataFormat format,
                   Direction direction, double latency) {
  const double each = IssueCycles(device, direction, TileBytes(format));
  const double transfers = how.transfers * each + LookupCycles(device, how);
  switch (how.mode) {
    case Mode::kPages:
      return transfers + kCyclesPerPageAddress;
    case Mode::kHalfPages:
      return transfers +
             how.transfers * (kCyclesPerPageAddress + (IsBlockFloat(format) ? each : 0));
    case Mode::kStrips:
      return SharedIssueCycles(device, how, direction) +
             (how.row_pitch > 0 ? how.share_of_page * CyclesPerStripRun(device, direction) : 0);
    case Mode::kFaceRows:
      if (IsBlockFloat(format))
        return transfers + BlockFloatRowCycles(device, how, each, direction, latency);
      return transfers + how.row_runs * (kCyclesPerPageAddress + kCyclesPerRowRun);
    case Mode::kElements:
      break;
  }
  const double waits = direction == Direction::kRead ? std::ceil(how.row_runs / kBounceRows) : 0;
  return transfers + how.transfers * kCyclesPerElementRun + waits * latency +
         CopyElementsCycles(device, static_cast<int64_t>(how.copied_elements),
                            TileBytes(format) / kTileElements);
}

double SharedIssueCycles(const Device& device, const TileAccess& how, Direction direction) {
  const double lookups = LookupCycles(device, how);
  if (how.mode == Mode::kStrips) {
    return lookups + how.row_runs * (CyclesPerStripRun(device, direction) +
                                     (how.row_pitch > 0 ? kCyclesPerRowRun : 0));
  }
  const bool shares_rows = how.mode == Mode::kFaceRows && !how.rows_vary_by_column;
  return shares_rows ? lookups + how.row_runs * kCyclesPerRowRun : 0;
}

double CutStripCycles(const Device& device, const TileAccess& how, Direction direction) {
  return how.row_pitch > 0
             ? kTileSide * std::min(how.share_of_page, 1.0) * CyclesPerStripRun(device, direction)
             : 0;
}

double AccessCycles(const Graph& graph, const Access& access, const TileAccess& how,
                    Direction direction) {
  const Device& device = *graph.options.device;
  const DataFormat format = WordFormat(graph.tensors[access.tensor].type());
  const double across = how.mode == Mode::kStrips
                            ? std::min<double>(graph.variables[how.column].steps(), kUsualStrip)
                            : kUsualTilesAcross;
  const double in_compute = how.mode != Mode::kStrips ? UnpackCycles(device, DataFormat::kBf16)
                            : direction == Direction::kRead ? TilizeCycles(device, format).unpack
                                                            : UntilizeCycles(device, format);
  return IssueCycles(device, how, format, direction, DramLatencyCycles(device)) -
         SharedIssueCycles(device, how, direction) * (1 - 1 / std::max(across, 1.0)) + in_compute;
}

double NodeCycles(const GraphNode& node) {
  using Kind = GraphNode::Kind;
  switch (node.kind) {
    case Kind::kFunction: {
      const bool is_short =
          node.Is(VectorFunction::kDivideByReciprocal) || node.leeway == Leeway::kRoughOfNegative;
      return VectorCycles(is_short ? kShortFunctionInstructions : kFunctionInstructions);
    }
    case Kind::kReduce:
    case Kind::kOrderedReduce:
      return VectorCycles(kCombiningInstructions);
    case Kind::kIndex:
    case Kind::kVector:
      return VectorCycles(kOperationInstructions);
    default:
      return 0;
  }
}

double LaneReductionCycles(const Device& device) {
  return device.compute.vector_call_cycles + VectorCycles(kLaneReductionInstructions);
}

double ProductCycles(const Device& device, bool on_matrix_unit) {
  if (!on_matrix_unit) return VectorCycles(kVectorProductInstructions);
  return MatmulBlockCycles(device, DataFormat::kBf16, DataFormat::kBf16,
                           device.compute.default_fidelity, 1, 1)
      .math;
}

double FetchCycles(const Device& device) { return UnpackCycles(device, DataFormat::kF32); }

double BodyCycles(const Device& device, const Body& body, const BodyUse& use,
                  absl::FunctionRef<DataFormat(const Body::Copy&)> format_of) {
  using Kind = Body::Operation::Kind;
  UnpackAndMath total;
  // The unit is set up anew whenever the operation or a format changes, round the loop too.
  using Setting = std::tuple<Op, DataFormat, Broadcast, bool>;
  absl::InlinedVector<Setting, 8> settings;
  for (const Body::Operation& operation : body.operations) {
    if (operation.kind == Kind::kRoutine) {
      total.math += RoutineCycles(device, operation.routine);
      continue;
    }
    const bool is_copy = operation.kind == Kind::kCopy;
    const Body::Copy& last = is_copy ? operation.copy : operation.second;
    const DataFormat format = format_of(last);
    const UnpackAndMath own =
        last.tilizes ? TilizeCycles(device, format)
        : is_copy    ? CopyTileCycles(device, format, last.broadcast, last.transpose)
                     : ElementwiseCycles(device, operation.op, format_of(operation.copy), format,
                                         Fidelity::kHiFi4);
    total = {total.unpack + own.unpack, total.math + own.math};
    settings.emplace_back(is_copy ? Op::kCopyTile : operation.op, format, last.broadcast,
                          last.transpose);
  }
  for (size_t i = 0; i < settings.size(); ++i) {
    const double change =
        settings[i] != settings[(i + 1) % settings.size()] ? ReconfigureCycles(device) : 0;
    total = {total.unpack + change, total.math + change};
  }
  const double busy = std::max(total.unpack, total.math);
  if (!use.packed) return busy / use.tiles;
  const double pack = use.tiles * (use.untilizes ? UntilizeCycles(device, *use.packed)
                                                 : PackCycles(device, *use.packed, false));
  return ((use.full_sync ? busy + pack : std::max(busy, pack)) + DstHandoverCycles(device)) /
         use.tiles;
}

}  // namespace tilewright::tensix
