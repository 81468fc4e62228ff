#include "backends/tensix/calibration/csv.h"

#include <csv.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "xla/decoding.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

constexpr size_t kFewestColumns = 5;

absl::Status Malformed(absl::string_view place, int64_t line, absl::string_view cause,
                       absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, absl::StrCat(place, ":", line), cause, remedy);
}

// The commonest in the header, before which there may be a title.
char Separator(absl::string_view text) {
  std::pair<int64_t, char> best = {0, ','};
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    for (const char separator : {',', ';', '\t'}) {
      if (const int64_t count = std::ranges::count(line, separator); count > best.first)
        best = {count, separator};
    }
    if (best.first + 1 >= static_cast<int64_t>(kFewestColumns)) break;
  }
  return best.second;
}

bool HasDecimalComma(const Table& table) {
  const RE2 number(R"([\d.]+,\d+(e[-+]?\d+)?)");
  return table.separator != ',' &&
         std::ranges::any_of(table.records, [&](const Table::Record& record) {
           return std::ranges::any_of(
               record.cells, [&](const std::string& cell) { return RE2::FullMatch(cell, number); });
         });
}

// With a decimal point, and with no marks between groups of three digits.
std::string PlainNumber(absl::string_view cell, bool has_decimal_comma) {
  static const LazyRE2 kGrouped = {R"([1-9]\d{0,2}([, ]\d{3})+(\.\d*)?)"};
  std::string text = absl::StrReplaceAll(cell, {{"\u00a0", " "}, {"\u202f", " "}});
  if (has_decimal_comma) absl::StrReplaceAll({{",", "."}, {".", ","}}, &text);
  if (RE2::FullMatch(text, *kGrouped)) absl::StrReplaceAll({{",", ""}, {" ", ""}}, &text);
  return text;
}

// Gathers what libcsv finds, which it is given line by line so that records know where they start.
class RecordReader {
 public:
  explicit RecordReader(char separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  ~RecordReader() { csv_free(&parser_); }
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;

  absl::StatusOr<std::vector<Table::Record>> Read(absl::string_view text,
                                                  absl::string_view place) && {
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      ++line_;
      if (open_.line == 0 && !absl::StripAsciiWhitespace(line).empty()) open_.line = line_;
      const std::string ended = absl::StrCat(line, "\n");
      csv_parse(&parser_, ended.data(), ended.size(), EndCell, EndRecord, this);
    }
    if (open_.line == 0) return std::move(records_);
    return Malformed(place, open_.line, "a quoted cell is never closed", "add the closing quote");
  }

 private:
  static void EndCell(void* bytes, size_t size, void* self) {
    static_cast<RecordReader*>(self)->open_.cells.push_back(absl::AsciiStrToLower(
        absl::StripAsciiWhitespace(absl::string_view(static_cast<const char*>(bytes), size))));
  }
  static void EndRecord(int /*terminator*/, void* self) {
    auto& reader = *static_cast<RecordReader*>(self);
    reader.records_.push_back(std::exchange(reader.open_, {}));
  }

  csv_parser parser_ = {};
  int64_t line_ = 0;
  Table::Record open_;  // Its line is 0 until it has begun.
  std::vector<Table::Record> records_;
};

}  // namespace

absl::StatusOr<Table> Table::Parse(absl::string_view text, absl::string_view place) {
  const std::string plain = DecodeText(text);
  Table table;
  table.place = std::string(place);
  table.separator = Separator(plain);
  ASSIGN_OR_RETURN(std::vector<Record> records, RecordReader(table.separator).Read(plain, place));
  for (Record& record : records) {
    std::vector<std::string>& cells = record.cells;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) continue;
    // What is narrower than any measurement file was a title.
    if (table.columns.size() < kFewestColumns) {
      table.header_line = record.line;
      table.columns = cells;
      for (std::string& name : table.columns) absl::StrReplaceAll({{" ", "_"}, {"-", "_"}}, &name);
    } else if (cells.size() > table.columns.size()) {
      return Malformed(place, record.line,
                       absl::StrFormat("the row has %d cells, and the header %d", cells.size(),
                                       table.columns.size()),
                       "put quotes around a cell that holds the separator");
    } else {
      cells.resize(table.columns.size());
      table.records.push_back(std::move(record));
    }
  }
  if (table.columns.empty())
    return Malformed(place, 1, "the file is empty", "give a header and some rows");
  table.has_decimal_comma = HasDecimalComma(table);
  return table;
}

bool Table::Has(absl::string_view column) const { return std::ranges::count(columns, column) > 0; }

absl::Status Table::Require(absl::Span<const absl::string_view> names) const {
  for (const absl::string_view name : names) {
    if (std::ranges::count(columns, name) == 1) continue;
    return Malformed(
        place, header_line,
        absl::StrCat("the column '", name, "' is ", Has(name) ? "there twice" : "missing"),
        absl::StrCat("this kind of file needs ", absl::StrJoin(names, ", ")));
  }
  return absl::OkStatus();
}

std::string Row::place() const { return absl::StrCat(table_.place, ":", record_.line); }

absl::string_view Row::Text(absl::string_view column) const {
  const auto found = std::ranges::find(table_.columns, column);
  if (found == table_.columns.end()) return "";
  return record_.cells[found - table_.columns.begin()];
}

double Row::Number(absl::string_view column, double least, double most,
                   std::optional<double> fallback) {
  const std::string text = PlainNumber(Text(column), table_.has_decimal_comma);
  if (text.empty() && fallback) return *fallback;
  if (double value = 0; absl::SimpleAtod(text, &value) && value >= least && value <= most)
    return value;
  Refuse(column, absl::StrFormat("give a number from %.12g to %.12g", least, most));
  return least;
}

int64_t Row::Integer(absl::string_view column, int64_t least, int64_t most,
                     std::optional<int64_t> fallback) {
  const double value = Number(column, least, most, fallback);
  if (value != std::floor(value)) Refuse(column, "give a whole number");
  return static_cast<int64_t>(value);
}

bool Row::Flag(absl::string_view column) {
  return Text(column) == "true" || (Text(column) != "false" && Integer(column, 0, 1, 0) == 1);
}

const absl::Status& Row::Refuse(absl::string_view column, absl::string_view remedy) {
  const std::string value = absl::CHexEscape(Text(column).substr(0, 60));
  status_.Update(Malformed(
      table_.place, record_.line,
      absl::StrCat(column, " cannot be ", value.empty() ? "empty" : "'" + value + "'"), remedy));
  return status_;
}

}  // namespace tilewright::tensix
