#include "backends/tensix/plan/distribution.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "xla/division.h"

namespace tilewright::tensix {
namespace {

// Far beyond any chip, and small enough to multiply.
constexpr int64_t kMostPlaces = 1 << 15;

// If a row of pages shared a factor with the number of places, a column would lie in a few of them,
// and cores that read down columns would queue there. Short rows would waste too much.
int64_t Pitch(int64_t columns, int64_t places) {
  while (columns >= places && std::gcd(columns, places) > 1) ++columns;
  return columns;
}

double Overlap(double begin, double end, double other_begin, double other_end) {
  return std::max(std::min(end, other_end) - std::max(begin, other_begin), 0.0);
}

// The box that a place holds. It is empty for a place that the steps skip.
PageBox BoxOf(const Shards& shards, const PageGrid& pages, int64_t place) {
  const bool rows_lead = shards.row_step > shards.column_step;
  const auto [minor, major] = std::minmax(shards.row_step, shards.column_step);
  const int64_t outer = major == 0 ? 0 : place / major;
  const int64_t inner = minor == 0 ? 0 : place % major / minor;
  if (outer * major + inner * minor != place) return {};
  const int64_t top = (rows_lead ? outer : inner) * shards.rows;
  const int64_t left = (rows_lead ? inner : outer) * shards.columns;
  if (top >= pages.rows || left >= pages.columns) return {};
  return {static_cast<double>(top), static_cast<double>(top + shards.rows),
          static_cast<double>(left), static_cast<double>(left + shards.columns)};
}

// About the box that a place's only run covers.
PageBox BoxOfRun(int64_t pitch, int64_t run, int64_t place) {
  const auto real = [](int64_t number) { return static_cast<double>(number); };
  const int64_t first = place * run;
  if (run >= pitch)
    return {real(first) / real(pitch), real(first + run) / real(pitch), 0, real(pitch)};
  const int64_t row = first / pitch;
  return {real(row), real(row + 1), real(first % pitch), real(first % pitch + run)};
}

bool AreWithin(std::initializer_list<int64_t> numbers, int64_t least, int64_t most) {
  return std::min(numbers) >= least && std::max(numbers) <= most;
}

std::string ObjectionTo(const Shards& shards, const PageGrid& pages) {
  if (!AreWithin({shards.rows}, 1, pages.rows) || !AreWithin({shards.columns}, 1, pages.columns)) {
    return absl::StrCat("a shard must be between 1x1 and its ", pages.rows, "x", pages.columns,
                        " pages");
  }
  const int64_t down = CeilDivide(pages.rows, shards.rows);
  const int64_t across = CeilDivide(pages.columns, shards.columns);
  if (!AreWithin({down, across, shards.row_step, shards.column_step}, 0, kMostPlaces))
    return "it has more shards than any chip has places";
  const bool are_apart =
      (down == 1 || shards.row_step > 0) && (across == 1 || shards.column_step > 0) &&
      (down == 1 || across == 1 || shards.row_step >= across * shards.column_step ||
       shards.column_step >= down * shards.row_step);
  return are_apart ? "" : "its steps must keep the shards apart";
}

}  // namespace

CoreOrder CoreOrder::Simplified(int64_t count) const {
  CoreOrder order = *this;
  if (height == 1) order = {.across = width * across};
  if (height > 1 && (across == 1 || count <= int64_t{width} * height)) order = {.across = width};
  if (order.width * order.height == 1)
    order.across = static_cast<int32_t>(std::clamp<int64_t>(count, 1, order.across));
  return order;
}

Core CoreOrder::CoreAt(int64_t number) const {
  const auto [x, y] = At(number);
  return {static_cast<int32_t>(x), static_cast<int32_t>(y)};
}

std::optional<int64_t> CoreOrder::NumberOf(Core core) const {
  if (core.x >= width * across) return std::nullopt;
  const int64_t rectangle = core.y / height * across + core.x / width;
  return (rectangle * height + core.y % height) * width + core.x % width;
}

Distribution Distribution::Interleaved(PageGrid pages, MemoryKind memory, int64_t places,
                                       CoreOrder cores, int64_t run) {
  const int64_t pitch = run == 1 && pages.rows > 1 ? Pitch(pages.columns, places) : pages.columns;
  if (memory == MemoryKind::kDram) return {memory, pages, places, {}, {}, pitch, run};
  places = std::clamp<int64_t>(CeilDivide(pages.rows * pitch, run), 1, places);
  return {memory, pages, places, cores.Simplified(places), {}, pitch, run};
}

Distribution Distribution::InRuns(PageGrid pages, int64_t core_count, CoreOrder cores) {
  const int64_t even = std::max<int64_t>(CeilDivide(pages.count(), core_count), 1);
  const int64_t rows = CeilDivide(pages.rows, core_count);
  // Whole rows may take a third more.
  if (rows > 0 && 3 * rows * pages.columns <= 4 * even)
    return Sharded(pages, MemoryKind::kL1, {rows, pages.columns, 1, 0}, cores);
  return Interleaved(pages, MemoryKind::kL1, core_count, cores, even);
}

Distribution Distribution::Sharded(PageGrid pages, MemoryKind memory, Shards shards,
                                   CoreOrder cores) {
  const auto last_place = [](int64_t size, int64_t& shard, int64_t& step) {
    if (shard >= size) std::tie(shard, step) = std::pair(std::max<int64_t>(size, 1), 0);
    return std::max<int64_t>(size - 1, 0) / shard * step;
  };
  const int64_t places = last_place(pages.rows, shards.rows, shards.row_step) +
                         last_place(pages.columns, shards.columns, shards.column_step) + 1;
  return {memory, pages, places, memory == MemoryKind::kL1 ? cores.Simplified(places) : CoreOrder(),
          shards};
}

int64_t Distribution::slots() const {
  if (pages.count() == 0) return 0;
  return shards ? shards->rows * shards->columns
                : CeilDivide(pages.rows * pitch, run * places) * run;
}

double Distribution::PlacesUnder(double rows, double columns) const {
  const auto pieces = [](double length, int64_t piece) {
    return std::max(length / static_cast<double>(piece), 1.0);
  };
  const double count = shards ? pieces(rows, shards->rows) * pieces(columns, shards->columns)
                       : run >= pitch ? pieces(rows * static_cast<double>(pitch), run)
                                      : rows * pieces(columns, run);
  return std::min(count, static_cast<double>(places));
}

double Distribution::ShareOn(Core core, const PageBox& box) const {
  const std::optional<int64_t> place = cores.NumberOf(core);
  if (memory != MemoryKind::kL1 || !place || *place >= places) return 0;
  if (goes_round()) return 1 / static_cast<double>(places);
  const PageBox own = shards ? BoxOf(*shards, pages, *place) : BoxOfRun(pitch, run, *place);
  return Overlap(own.top, own.bottom, box.top, box.bottom) *
         Overlap(own.left, own.right, box.left, box.right) / (box.rows() * box.columns());
}

std::string Distribution::Objection(int64_t grid_x, int64_t grid_y, int64_t banks) const {
  if (!AreWithin({cores.width, cores.height, cores.across, places}, 1, kMostPlaces))
    return "it has more places than any chip, or none";
  if (shards) {
    if (std::string objection = ObjectionTo(*shards, pages); !objection.empty()) return objection;
    if (places != Sharded(pages, memory, *shards).places) return "its shards are at other places";
  } else if (!AreWithin({run}, 1, std::max<int64_t>(pages.count(), 1)) ||
             !AreWithin({pitch}, pages.columns, pages.columns + kMostPlaces)) {
    return absl::StrCat("a run must be between 1 and its ", pages.count(), " pages");
  }
  if (memory == MemoryKind::kDram)
    return places <= banks ? ""
                           : absl::StrCat("it takes ", places, " banks, and there are ", banks);
  for (int64_t place = 0; place < places; ++place) {
    const auto [x, y] = cores.At(place);
    if (x >= grid_x || y >= grid_y) {
      return absl::StrCat("it takes ", places, " cores, of which (", x, ",", y, ") is outside the ",
                          grid_x, "x", grid_y, " grid");
    }
  }
  return "";
}

std::string Distribution::ToString() const {
  const auto counted = [&](int64_t count) {
    return absl::StrCat(count, memory == MemoryKind::kL1 ? " core" : " bank",
                        count == 1 ? "" : "s");
  };
  if (!shards) {
    return absl::StrCat("interleaved over ", counted(places),
                        run == 1 ? "" : absl::StrCat(" in runs of ", run, " pages"));
  }
  const int64_t count =
      CeilDivide(pages.rows, shards->rows) * CeilDivide(pages.columns, shards->columns);
  return absl::StrCat(shards->column_step == 0 ? "height"
                      : shards->row_step == 0  ? "width"
                                               : "block",
                      " shards of ", shards->rows, "x", shards->columns, " pages on ",
                      counted(count));
}

}  // namespace tilewright::tensix
