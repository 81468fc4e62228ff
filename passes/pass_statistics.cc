#include "passes/pass_statistics.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace tilewright {
namespace {

struct Row {
  void Add(const PassRun& run) {
    ++runs;
    changes += run.changed ? 1 : 0;
    growth += run.instructions_after - run.instructions_before;
    seconds += run.seconds;
    verify_seconds += run.verify_seconds;
  }

  std::string pass;
  int runs = 0;
  int changes = 0;
  int64_t growth = 0;
  double seconds = 0;
  double verify_seconds = 0;
};

// In the order in which the passes first ran, and then their total.
std::vector<Row> SumByPass(const std::vector<PassRun>& runs) {
  std::vector<Row> rows;
  Row total = {.pass = "total"};
  for (const PassRun& run : runs) {
    const auto row = std::ranges::find(rows, run.pass, &Row::pass);
    (row == rows.end() ? rows.emplace_back(Row{.pass = run.pass}) : *row).Add(run);
    total.Add(run);
  }
  rows.push_back(total);
  return rows;
}

}  // namespace

std::string FormatTable(const PassStatistics& statistics) {
  std::string table = absl::StrFormat("%-34s %5s %8s %13s %9s %10s\n", "pass", "runs", "changed",
                                      "instructions", "ms", "verify ms");
  for (const Row& row : SumByPass(statistics.runs)) {
    absl::StrAppendFormat(&table, "%-34s %5d %8d %+13d %9.2f %10.2f\n", row.pass, row.runs,
                          row.changes, row.growth, row.seconds * 1e3, row.verify_seconds * 1e3);
  }
  if (statistics.runs.empty()) return table;
  absl::StrAppendFormat(&table, "%d instructions became %d\n",
                        statistics.runs.front().instructions_before,
                        statistics.runs.back().instructions_after);
  if (statistics.rewrites.empty()) return table;

  absl::StrAppendFormat(&table, "\n%-34s %5s\n", "rewrite", "count");
  int64_t total = 0;
  for (const auto& [name, count] : statistics.rewrites) {
    absl::StrAppendFormat(&table, "%-34s %5d\n", name, count);
    total += count;
  }
  absl::StrAppendFormat(&table, "the last, number %d, was %s at %%%s\n", total,
                        statistics.last_rewrite.name, statistics.last_rewrite.instruction);
  return table;
}

}  // namespace tilewright
