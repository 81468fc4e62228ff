// An exported module, as its model.cpp describes it. manifest.json holds the same facts.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scalar.hpp"

namespace tw {

using Dims = std::vector<int64_t>;

enum class Format : uint8_t { f32, bf16, f16, bfp8, bfp4, u32, u16, u8 };
enum class Fidelity : uint8_t { lofi, hifi2, hifi3, hifi4 };

constexpr int64_t kTileElements = 1024;

constexpr uint32_t tile_bytes(Format format) {
  constexpr uint32_t kBytes[] = {4096, 2048, 2048, 1088, 576, 4096, 2048, 1024};
  return kBytes[static_cast<int>(format)];
}

// In logical coordinates.
struct Core {
  uint32_t x;
  uint32_t y;
};

// For each runtime argument, one value for all cores, or one for each, group after group.
using Arguments = std::vector<std::vector<int64_t>>;

struct CircularBuffer {
  uint32_t address_at(const Arguments& arguments) const {
    return address_argument < 0 ? address : arguments[address_argument][0];
  }

  Format format;  // A page is one tile.
  uint32_t pages;
  uint32_t address = 0;
  int address_argument =
      -1;  // Of a buffer that is a tensor's shard, and so moves between launches.
  bool unpacks_to_dst;
};

// Cores that run the same programs on the same NoCs.
struct CoreGroup {
  // Within the export's folder. Empty for a program that has nothing to do.
  std::string reader;
  std::string compute;
  std::string writer;
  int reader_noc;
  int writer_noc;
  std::vector<Core> cores;
};

// The tensors of one launch: its inputs, and then its outputs.
struct Operands {
  int64_t address(int tensor) const { return addresses[tensor]; }
  int64_t size(int tensor, int dimension) const { return sizes[tensor][dimension]; }

  std::vector<int64_t> addresses;
  std::vector<Dims> sizes;
};

struct Kernel {
  std::vector<CoreGroup> groups;
  std::vector<CircularBuffer> buffers;
  int semaphores;
  Fidelity fidelity;
  bool wide_dst;
  bool full_sync;
  Arguments (*arguments)(const Operands& at);
};

// With its dimensions in `order`, a tensor is a stack of matrices, each padded to whole tiles; or,
// with no rows, one long row that fills page after page. An element of more than four bytes has
// all of its first words, and then all of its second.
struct Layout {
  std::vector<int> order;  // Major to minor.
  int64_t rows;
  int64_t columns;
};

// Which bank or core, its place, holds each page, and in which slot.
struct Distribution {
  // Rectangles of pages. That in row i and column j of them is at i * row_step + j * column_step.
  struct Shards {
    int64_t rows;  // 0 if there are none.
    int64_t columns;
    int64_t row_step;
    int64_t column_step;
  };

  // The host moves a tensor in DRAM as one buffer, of which page p is in bank p % banks.
  int64_t pages_on_host() const { return slots * banks; }
  int64_t page_on_host(int64_t row, int64_t column) const {
    if (shards.rows > 0) {
      return (row % shards.rows * shards.columns + column % shards.columns) * banks +
             row / shards.rows * shards.row_step + column / shards.columns * shards.column_step;
    }
    const int64_t page = row * pitch + column;
    return (page / run / places * run + page % run) * banks + page / run % places;
  }

  int64_t page_rows;
  int64_t page_columns;
  int64_t banks;  // Of the card.
  int64_t places;
  int64_t slots;  // In each place.
  // Without shards, pages are numbered with their rows `pitch` apart, and go round `run` at a time.
  int64_t pitch;
  int64_t run;
  Shards shards;
};

struct Tensor {
  const char* name;
  const char* numpy_type;
  int element_bytes;
  std::vector<int64_t> bounds;
  uint64_t dynamic;  // A bit for each dimension that may be below its bound.
  Format format;
  // In DRAM, the address counts from the model's first byte there.
  // Only kernels reach a tensor in L1.
  bool in_l1;
  int64_t address;
  Layout layout;
  Distribution distribution;
};

struct Constant {
  int tensor;
  const char* file;
};

// What the card must offer.
struct Needs {
  uint32_t grid_x;
  uint32_t grid_y;
  uint32_t dram_banks;
  uint32_t dram_alignment;
  uint64_t dram_bytes_per_bank;
  uint32_t l1_begin;
  uint32_t l1_end;
};

class Session;

struct Model {
  Needs needs;
  std::vector<Tensor> tensors;
  std::vector<Constant> constants;
  // A tensor for each leaf, depth first.
  std::vector<int> arguments;
  std::vector<int> results;
  void (*run)(Session& session);
};

const Model& model();

}  // namespace tw
