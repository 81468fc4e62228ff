// All that the host asks of Metalium.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "model.hpp"

namespace tw {

// Calls take effect in order. Errors are exceptions.
class Card {
 public:
  virtual ~Card() = default;

  // Where the model's DRAM begins, in every bank.
  virtual int64_t dram_base() const = 0;

  virtual void write(const Tensor& tensor, std::span<const std::byte> pages) = 0;
  virtual void read(const Tensor& tensor, std::span<std::byte> pages) = 0;
  virtual void launch(const Kernel& kernel, const Arguments& arguments) = 0;
};

// Takes all of the card's L1. The kernels' sources are in `folder`.
std::unique_ptr<Card> open_card(int number, const Needs& needs,
                                const std::filesystem::path& folder);

}  // namespace tw
