#include "backends/tensix/nest/costs.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tilewright::tensix {
namespace {

using Mode = TileAccess::Mode;

// Scalar cycles in the loops that emit/ writes, besides the transfers' own.
constexpr double kCyclesPerPageAddress = 18;  // A division by the number of places, and two sums.
constexpr double kCyclesPerRowRun = 55;       // To find where the run ends, and whether it exists.
constexpr double kCyclesPerWrittenRun = 32;   // A store has no borders to test.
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

double CyclesPerRowRun(Direction direction) {
  return direction == Direction::kRead ? kCyclesPerRowRun : kCyclesPerWrittenRun;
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

using Operation = Body::Operation;
using FormatOfCopy = absl::FunctionRef<DataFormat(const Body::Copy&)>;

UnpackAndMath CyclesOf(const Device& device, const Operation& operation, FormatOfCopy format_of) {
  const Body::Copy& copy = operation.copy;
  if (operation.kind == Operation::Kind::kOnMatrixUnit) {
    return ElementwiseCycles(device, operation.op, format_of(copy), format_of(operation.second),
                             Fidelity::kHiFi4);
  }
  return copy.tilizes ? TilizeCycles(device, format_of(copy))
                      : CopyTileCycles(device, format_of(copy), copy.broadcast, copy.transpose);
}

// For one round of a loop over the operations, with the waiting for their tiles.
double MathCycles(const Device& device, absl::Span<const Operation> operations,
                  FormatOfCopy format_of) {
  // The source registers have two banks, so that many tiles are unpacked during a routine.
  constexpr int kTilesAhead = 2;
  // These two start as the round before has left them.
  const Operation* previous = nullptr;
  int ahead = 0;
  for (const Operation& operation : operations) {
    if (!operation.is_routine()) previous = &operation;
    ahead = operation.is_routine() ? kTilesAhead : ahead - 1;
  }
  double cycles = 0;
  for (const Operation& operation : operations) {
    if (operation.is_routine()) {
      cycles += RoutineCycles(device, operation.routine);
      ahead = kTilesAhead;
      continue;
    }
    const UnpackAndMath own = CyclesOf(device, operation, format_of);
    cycles += ahead-- > 0 ? own.math : std::max(own.unpack, own.math);
    if (std::exchange(previous, &operation)->setting() != operation.setting())
      cycles += ReconfigureCycles(device);
  }
  return cycles;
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
      return transfers + how.row_runs * (kCyclesPerPageAddress + CyclesPerRowRun(direction));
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
  return shares_rows ? lookups + how.row_runs * CyclesPerRowRun(direction) : 0;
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

BodyTime TimeOf(const Device& device, const Body& body, const BodyUse& use,
                FormatOfCopy format_of) {
  const bool ends_on_pack = body.EndsOnPackThread(use.after_product);
  absl::Span<const Operation> on_math = body.operations;
  on_math.remove_prefix(use.after_product ? use.tiles : 0);
  on_math.remove_suffix(ends_on_pack ? 1 : 0);
  double math = MathCycles(device, on_math, format_of);
  if (use.after_product && !on_math.empty()) math += 2 * ReconfigureCycles(device);
  if (!use.packed) return {math / use.tiles};
  double pack = use.tiles * (use.untilizes ? UntilizeCycles(device, *use.packed)
                                           : PackCycles(device, *use.packed, false));
  if (ends_on_pack) pack += RoutineCycles(device, body.operations.back().routine);
  if (use.full_sync) return {(math + pack + DstHandoverCycles(device)) / use.tiles};
  if (ends_on_pack) {
    // Math cannot use the vector unit until pack is done, and pack then waits for all the rest.
    const auto* first = std::ranges::find_if(on_math, [&](const Operation& operation) {
      return operation.is_routine() || (operation.copy.tilizes && TilizesOnVectorUnit(device));
    });
    if (first != on_math.end())
      pack += MathCycles(device, on_math.subspan(first - on_math.begin()), format_of) +
              DstHandoverCycles(device);
  }
  return {(math + DstHandoverCycles(device)) / use.tiles,
          (pack + DstHandoverCycles(device)) / use.tiles};
}

}  // namespace tilewright::tensix
