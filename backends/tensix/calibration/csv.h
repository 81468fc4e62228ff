#ifndef TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_CSV_H_
#define TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_CSV_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tilewright::tensix {

// A CSV file as a program or a spreadsheet writes it. Names and cells are trimmed and in lower
// case, and titles and empty rows are gone.
struct Table {
  struct Record {
    int64_t line = 0;
    std::vector<std::string> cells;  // One for each column.
  };

  static absl::StatusOr<Table> Parse(absl::string_view text, absl::string_view place);

  bool Has(absl::string_view column) const;
  absl::Status Require(absl::Span<const absl::string_view> names) const;

  std::string place;
  int64_t header_line = 0;
  char separator = ',';
  bool has_decimal_comma = false;
  std::vector<std::string> columns;
  std::vector<Record> records;
};

// Reads a record's cells. It keeps the first error, and from then on returns harmless values. A
// column that the table lacks reads as empty, and an empty cell as `fallback`.
class Row {
 public:
  Row(const Table& table, const Table::Record& record) : table_(table), record_(record) {}

  const absl::Status& status() const { return status_; }
  std::string place() const;

  absl::string_view Text(absl::string_view column) const;
  double Number(absl::string_view column, double least, double most,
                std::optional<double> fallback = std::nullopt);
  int64_t Integer(absl::string_view column, int64_t least, int64_t most,
                  std::optional<int64_t> fallback = std::nullopt);
  bool Flag(absl::string_view column);

  template <typename T>
  T Choice(absl::string_view column,
           std::initializer_list<std::pair<absl::string_view, T>> choices) {
    std::vector<absl::string_view> names;
    for (const auto& [name, value] : choices) {
      if (Text(column) == name) return value;
      if (!name.empty()) names.push_back(name);
    }
    Refuse(column, "use one of " + absl::StrJoin(names, ", "));
    return choices.begin()->second;
  }

  // Says that the cell's value is impossible, and returns status().
  const absl::Status& Refuse(absl::string_view column, absl::string_view remedy);

 private:
  const Table& table_;
  const Table::Record& record_;
  absl::Status status_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_CSV_H_
