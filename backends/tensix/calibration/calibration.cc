#include "backends/tensix/calibration/calibration.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "backends/tensix/calibration/csv.h"
#include "backends/tensix/calibration/experiment.h"
#include "xla/file.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

constexpr int64_t kMaxFileBytes = 64 << 20;
// A file with no more of any kind's columns is not taken for a faulty one of that kind.
constexpr double kLeastShareOfColumns = 0.65;

struct FileKind {
  absl::string_view columns;
  absl::string_view unit;
  absl::StatusOr<Outcome> (*run)(Row&, Bench&);
  bool (*can_run)(const Row&) = nullptr;  // Null if it runs every row.
};

constexpr FileKind kKinds[] = {
    {"arch use m k n dtype fidelity grid_x grid_y strategy in0_mem in1_mem out_mem in0_block_w "
     "per_core_m per_core_n out_block_h out_block_w subblock_h subblock_w time_ns",
     "ns", RunMatmulRow},
    {"arch use pattern peers rectangle same_axis linked transactions bytes_each cycles", "cycles",
     RunNocRow},
    {"arch use gddr_gtps channels_used cores placement direction noc bytes_per_core gb_per_s",
     "GB/s", RunDramRow},
    {"arch use trace issuers reads cycles", "cycles", RunTraceRow},
    {"arch use dtype fidelity packer_l1_acc m_tiles k_tiles n_tiles in0_block_w subblock_h "
     "subblock_w cycles",
     "cycles", RunCoreMatmulRow},
    {"arch use op dtype fidelity tiles_per_dst_group tiles cycles", "cycles", RunCoreEltwiseRow},
    {"arch use function mode cycles_per_tile", "cycles", RunRoutineRow, CountsInstructions},
    {"arch use what case trace bytes value", "us", RunHostRow, IsLaunchOrTransfer},
    {"arch use layer topology packet_kind payload_bytes quantity value", "ns", RunFabricRow,
     IsPlainFabricRow},
    {"arch use chips op topology links link_gb_per_s packet_bytes full_tensor_bytes time_us", "us",
     RunCollectiveRow, IsWholeCollectiveRow},
};
constexpr absl::string_view kIssuerColumns =
    "trace x y noc bytes_each reads first_issue_cycle last_issue_cycle sequence";

struct Chip {
  absl::string_view device;
  double memory_gtps;
};

std::vector<absl::string_view> Words(absl::string_view text) { return absl::StrSplit(text, ' '); }

absl::StatusOr<Table> ReadTable(absl::string_view path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxFileBytes));
  return Table::Parse(text, path);
}

// The nearest kind, so that a missing column can be named.
absl::StatusOr<const FileKind*> KindOf(const Table& table) {
  const auto share_present = [&](absl::string_view columns) {
    const std::vector<absl::string_view> names = Words(columns);
    return static_cast<double>(std::ranges::count_if(
               names, [&](absl::string_view name) { return table.Has(name); })) /
           names.size();
  };
  if (share_present(kIssuerColumns) == 1) {
    return Error(absl::StatusCode::kInvalidArgument, table.place,
                 "this file lists the issuers of traces, and has no rows of its own",
                 "give noc_traces.csv from the same folder");
  }
  const FileKind* kind = std::ranges::max_element(
      kKinds, {}, [&](const FileKind& k) { return share_present(k.columns); });
  if (share_present(kind->columns) <= kLeastShareOfColumns) {
    return Error(absl::StatusCode::kInvalidArgument,
                 absl::StrCat(table.place, ":", table.header_line),
                 "these are not the columns of a measurement file",
                 "use those of matmul.csv, noc.csv, dram.csv, noc_traces.csv, core_matmul.csv, "
                 "core_eltwise.csv, sfpu.csv, host.csv, ethernet.csv or collectives.csv");
  }
  RETURN_IF_ERROR(table.Require(Words(kind->columns)));
  return kind;
}

// The gate rows; or, if there are none or they are not wanted, the context rows.
absl::StatusOr<std::vector<const Table::Record*>> ChooseRows(const Table& table,
                                                             const FileKind& kind, bool context,
                                                             Calibration& calibration) {
  enum Use { kGate, kContext, kHostBound };
  std::vector<const Table::Record*> by_use[3];
  for (const Table::Record& record : table.records) {
    Row row(table, record);
    if (kind.can_run != nullptr && !kind.can_run(row)) continue;
    by_use[row.Choice<Use>("use",
                           {{"gate", kGate}, {"context", kContext}, {"host_bound", kHostBound}})]
        .push_back(&record);
    RETURN_IF_ERROR(row.status());
  }
  calibration.has_gate_rows = !by_use[kGate].empty();
  calibration.are_gate_rows = calibration.has_gate_rows && !context;
  if (!calibration.has_gate_rows && by_use[kContext].empty()) {
    return Error(absl::StatusCode::kInvalidArgument, table.place,
                 "there is no gate row and no context row",
                 "add rows; those marked host_bound time the host, which is not simulated");
  }
  return by_use[calibration.are_gate_rows ? kGate : kContext];
}

absl::StatusOr<RowResult> RunRow(const FileKind& kind, const Table& table,
                                 const Table::Record& record, const Table* issuers,
                                 const CalibrationOptions& options) {
  Row row(table, record);
  const auto chip = row.Choice<Chip>("arch", {{"wormhole_b0", {"wormhole", 12}},
                                              {"wormhole", {"wormhole", 12}},
                                              {"blackhole", {"blackhole", 16}}});
  RETURN_IF_ERROR(row.status());
  ASSIGN_OR_RETURN(Device device, options.device ? *options.device : LoadDevice(chip.device));
  device.grid_x = std::ssize(device.columns);
  device.grid_y = std::ssize(device.rows);
  Bench bench{std::move(device), chip.memory_gtps, issuers};
  const absl::StatusOr<Outcome> outcome = kind.run(row, bench);
  if (!outcome.ok())
    return absl::IsInternal(outcome.status()) ? WithPlace(outcome.status(), row.place())
                                              : outcome.status();
  return RowResult{record.line, std::string(chip.device), outcome->measured, outcome->simulated};
}

std::string Errors(absl::Span<const RowResult> rows) {
  return absl::StrFormat("median error %.1f%%, p90 %.1f%%", 100 * ErrorQuantile(rows, 0.5),
                         100 * ErrorQuantile(rows, 0.9));
}

void AppendChips(absl::Span<const RowResult> rows, std::string& text) {
  std::map<std::string, std::vector<RowResult>> by_chip;
  for (const RowResult& row : rows) by_chip[row.chip].push_back(row);
  for (const auto& [chip, its_rows] : by_chip)
    absl::StrAppendFormat(&text, "  %s: %d rows, %s\n", chip, its_rows.size(), Errors(its_rows));
}

// study.py reads these lines.
void AppendRows(absl::Span<const RowResult> rows, absl::string_view unit, std::string& text) {
  for (const RowResult& row : rows) {
    absl::StrAppendFormat(&text, "  line %d, %s: measured %.1f, simulated %.1f %s, %+.1f%%\n",
                          row.line, row.chip, row.measured, row.simulated, unit, 100 * row.error());
  }
}

}  // namespace

absl::StatusOr<Calibration> Calibrate(absl::string_view path, const CalibrationOptions& options) {
  const std::filesystem::path file{std::string(path)};
  ASSIGN_OR_RETURN(const Table table, ReadTable(path));
  ASSIGN_OR_RETURN(const FileKind* kind, KindOf(table));
  Table issuers;
  if (kind->run == RunTraceRow) {
    ASSIGN_OR_RETURN(issuers, ReadTable((file.parent_path() / "noc_trace_issuers.csv").string()));
    RETURN_IF_ERROR(issuers.Require(Words(kIssuerColumns)));
  }
  Calibration calibration;
  calibration.name = file.filename().string();
  calibration.unit = std::string(kind->unit);
  ASSIGN_OR_RETURN(const std::vector<const Table::Record*> records,
                   ChooseRows(table, *kind, options.context, calibration));
  std::vector<absl::StatusOr<RowResult>> results(records.size());
  ParallelFor(std::ssize(records), options.host_threads, [&](int64_t i) {
    results[i] = RunRow(*kind, table, *records[i], &issuers, options);
  });
  for (const absl::StatusOr<RowResult>& result : results) {
    RETURN_IF_ERROR(result.status());
    calibration.rows.push_back(*result);
  }
  return calibration;
}

double ErrorQuantile(absl::Span<const RowResult> rows, double share) {
  std::vector<double> errors(rows.size());
  std::ranges::transform(rows, errors.begin(),
                         [](const RowResult& row) { return std::abs(row.error()); });
  std::ranges::sort(errors);
  const double rank = share * static_cast<double>(errors.size() - 1);
  return std::lerp(errors[std::floor(rank)], errors[std::ceil(rank)], rank - std::floor(rank));
}

std::string ToString(const Calibration& calibration, bool with_chips, bool with_rows) {
  const std::vector<RowResult>& rows = calibration.rows;
  std::string text = absl::StrFormat("%s: %d %s rows%s%s\n", calibration.name, rows.size(),
                                     calibration.are_gate_rows ? "gate" : "context",
                                     rows.empty() ? "" : ", " + Errors(rows),
                                     calibration.has_gate_rows ? "" : " (no gate rows)");
  if (with_chips) AppendChips(rows, text);
  if (with_rows) AppendRows(rows, calibration.unit, text);
  return text;
}

}  // namespace tilewright::tensix
