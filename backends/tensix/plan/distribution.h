#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_DISTRIBUTION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_DISTRIBUTION_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/nest/storage.h"

// Where a tensor lives. The templates here take plain numbers on the host, and emit code for a
// kernel's, so that both find a page by the same arithmetic.

namespace tilewright::tensix {

// In the fewest instructions of a RISC-V core.
template <typename Number>
std::pair<Number, Number> QuotientAndRemainder(Number dividend, int64_t divisor) {
  if (divisor == 1) return {dividend, 0};
  const Number quotient = dividend / divisor;
  if (std::has_single_bit(static_cast<uint64_t>(divisor))) return {quotient, dividend % divisor};
  return {quotient, dividend - quotient * divisor};
}

// Numbers the cores. Rectangles of them follow each other row by row, as do the cores of each.
struct CoreOrder {
  // The plainest spelling of the order, as far as its first `count` cores go.
  CoreOrder Simplified(int64_t count) const;

  // Its x and its y.
  template <typename Number>
  std::pair<Number, Number> At(Number number) const {
    const auto [rectangle, inside] = QuotientAndRemainder(number, int64_t{width} * height);
    const auto [y, x] = QuotientAndRemainder(rectangle, across);
    const auto [inner_y, inner_x] = QuotientAndRemainder(inside, width);
    return {x * width + inner_x, y * height + inner_y};
  }
  Core CoreAt(int64_t number) const;
  std::optional<int64_t> NumberOf(Core core) const;
  auto operator<=>(const CoreOrder&) const = default;

  int32_t width = 1;  // Of a rectangle.
  int32_t height = 1;
  int32_t across = 1;  // Rectangles in a row.
};

enum class MemoryKind : uint8_t { kDram, kL1 };

// Equal rectangles of pages. That in row i and column j of them is at place
// i * row_step + j * column_step.
struct Shards {
  auto operator<=>(const Shards&) const = default;

  int64_t rows = 1;  // In pages.
  int64_t columns = 1;
  int64_t row_step = 0;
  int64_t column_step = 0;
};

// A part of a page grid, with its ends left out. Estimates use fractions of pages.
struct PageBox {
  double rows() const { return bottom - top; }
  double columns() const { return right - left; }

  double top = 0;
  double bottom = 0;
  double left = 0;
  double right = 0;
};

// Gives each page a place, which is a DRAM bank or a core's L1, and a slot there. The tensor starts
// at one address in every place. Several chips would only number more places.
struct Distribution {
  template <typename Number>
  struct Home {
    Number place;
    Number slot;
  };

  // Pages go round the places, `run` of them at a time.
  static Distribution Interleaved(PageGrid pages, MemoryKind memory, int64_t places,
                                  CoreOrder cores = {}, int64_t run = 1);
  static Distribution InDram(PageGrid pages, int64_t banks) {
    return Interleaved(pages, MemoryKind::kDram, banks);
  }
  // In L1, with one run on each core. That is whole rows of pages, unless they would waste much.
  static Distribution InRuns(PageGrid pages, int64_t core_count, CoreOrder cores);
  static Distribution Sharded(PageGrid pages, MemoryKind memory, Shards shards,
                              CoreOrder cores = {});

  // `value_of` turns the row and the column of a page, and sums of them, into numbers.
  template <typename Index, typename ValueOf>
  auto Locate(const Index& row, const Index& column, ValueOf value_of) const {
    using Number = decltype(value_of(row));
    using Pair = std::pair<Number, Number>;
    if (shards) {
      const auto cut = [&](const Index& index, int64_t size, int64_t step) {
        return step == 0 ? Pair(0, value_of(index)) : QuotientAndRemainder(value_of(index), size);
      };
      const auto [i, inner_row] = cut(row, shards->rows, shards->row_step);
      const auto [j, inner_column] = cut(column, shards->columns, shards->column_step);
      return Home<Number>{i * shards->row_step + j * shards->column_step,
                          inner_row * shards->columns + inner_column};
    }
    const auto [runs, in_run] = QuotientAndRemainder(value_of(row * pitch + column), run);
    const auto [round, place] = goes_round() ? QuotientAndRemainder(runs, places) : Pair(0, runs);
    return Home<Number>{place, round * run + in_run};
  }
  Home<int64_t> Locate(int64_t row, int64_t column) const {
    return Locate(row, column, [](int64_t number) { return number; });
  }

  // Whether some place gets a second run.
  bool goes_round() const { return !shards && pages.rows * pitch > run * places; }
  int64_t slots() const;  // In each place.

  // For estimates: about how many places hold a box of this size, and how much of one a core holds.
  double PlacesUnder(double rows, double columns) const;
  double ShareOn(Core core, const PageBox& box) const;

  // Why it cannot be used on such a chip; empty if it can. It takes any numbers.
  std::string Objection(int64_t grid_x, int64_t grid_y, int64_t banks) const;
  // "height shards of 2x24 pages on 50 cores".
  std::string ToString() const;
  auto operator<=>(const Distribution&) const = default;

  MemoryKind memory = MemoryKind::kDram;
  PageGrid pages = {};
  int64_t places = 1;
  CoreOrder cores = {};  // Of the places, in L1.
  std::optional<Shards> shards = {};
  // Without shards, the pages are numbered row by row, with rows this far apart.
  int64_t pitch = 0;
  int64_t run = 1;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_DISTRIBUTION_H_
