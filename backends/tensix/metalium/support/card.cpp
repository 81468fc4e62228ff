#include "card.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <tt-metalium/allocator.hpp>
#include <tt-metalium/host_api.hpp>
#include <utility>
#include <vector>

namespace tw {
namespace {

namespace metal = tt::tt_metal;

// Metalium refuses to mix its own f16 with other floats, so kernels convert the bits themselves.
// Int32 is the 32-bit integer format that it can transpose.
tt::DataFormat to_metalium(Format format) {
  using enum tt::DataFormat;
  constexpr tt::DataFormat kFormats[] = {Float32, Float16_b, UInt16, Bfp8_b,
                                         Bfp4_b,  Int32,     UInt16, UInt8};
  return kFormats[static_cast<int>(format)];
}

MathFidelity to_metalium(Fidelity fidelity) {
  using enum MathFidelity;
  constexpr MathFidelity kFidelities[] = {LoFi, HiFi2, HiFi3, HiFi4};
  return kFidelities[static_cast<int>(fidelity)];
}

CoreRangeSet to_metalium(std::span<const CoreGroup> groups) {
  std::set<CoreRange> ranges;
  for (const CoreGroup& group : groups) {
    for (const Core core : group.cores) ranges.emplace(CoreCoord(core.x, core.y));
  }
  return CoreRangeSet(ranges).merge_ranges();
}

void require(bool holds, const std::string& what, uint64_t has, uint64_t planned) {
  if (holds) return;
  throw std::runtime_error("the card's " + what + " is " + std::to_string(has) +
                           ", and the module was compiled for " + std::to_string(planned) +
                           "\n  remedy: export it again, with --xla_tensix_device set to a "
                           "description of this card");
}

class MetaliumCard final : public Card {
 public:
  MetaliumCard(int number, const Needs& needs, const std::filesystem::path& folder)
      : device_(metal::CreateDevice(number), metal::CloseDevice),
        folder_(std::filesystem::absolute(folder)) {
    check(needs);
    constexpr uint64_t kPageBytes = 4096;
    const uint64_t pages = (needs.dram_bytes_per_bank / kPageBytes + 1) * needs.dram_banks;
    dram_ = metal::CreateBuffer(metal::InterleavedBufferConfig{
        device_.get(), pages * kPageBytes, kPageBytes, metal::BufferType::DRAM});
    for (uint32_t x = 0; x < needs.grid_x; ++x)
      coordinates_["TILEWRIGHT_COLUMNS"] += std::to_string(on_noc({x, 0}).x) + ",";
    for (uint32_t y = 0; y < needs.grid_y; ++y)
      coordinates_["TILEWRIGHT_ROWS"] += std::to_string(on_noc({0, y}).y) + ",";
  }

  ~MetaliumCard() override { metal::Finish(queue()); }

  int64_t dram_base() const override { return dram_->address(); }

  void write(const Tensor& tensor, std::span<const std::byte> pages) override {
    metal::EnqueueWriteBuffer(queue(), view_of(tensor), static_cast<const void*>(pages.data()),
                              /*blocking=*/true);
  }

  void read(const Tensor& tensor, std::span<std::byte> pages) override {
    metal::EnqueueReadBuffer(queue(), view_of(tensor), pages.data(), /*blocking=*/true);
  }

  void launch(const Kernel& kernel, const Arguments& arguments) override {
    const auto [entry, is_new] = programs_.try_emplace(&kernel);
    Built& built = entry->second;
    if (is_new) build(kernel, arguments, built);
    for (size_t i = 0; i < kernel.buffers.size(); ++i) {
      if (kernel.buffers[i].address_argument < 0) continue;
      built.places[i] = place_of(kernel.buffers[i], arguments);
      metal::UpdateDynamicCircularBufferAddress(built.program, built.buffers[i], *built.places[i]);
    }
    size_t position = 0;
    for (size_t group = 0; group < kernel.groups.size(); ++group) {
      for (const Core core : kernel.groups[group].cores) {
        std::vector<uint32_t> words;
        for (const auto& values : arguments)
          words.push_back(values[values.size() == 1 ? 0 : position]);
        ++position;
        for (const metal::KernelHandle handle : built.handles[group])
          metal::SetRuntimeArgs(built.program, handle, CoreCoord(core.x, core.y), words);
      }
    }
    metal::EnqueueProgram(queue(), built.program, /*blocking=*/false);
  }

 private:
  struct Built {
    std::vector<std::shared_ptr<metal::Buffer>> places;  // Of the circular buffers.
    std::vector<metal::CBHandle> buffers;
    metal::Program program = metal::CreateProgram();
    std::vector<std::vector<metal::KernelHandle>> handles;  // By group.
  };

  metal::CommandQueue& queue() { return device_->command_queue(); }

  CoreCoord on_noc(Core core) const {
    return device_->worker_core_from_logical_core({core.x, core.y});
  }

  void check(const Needs& needs) const {
    const CoreCoord grid = device_->compute_with_storage_grid_size();
    require(grid.x >= needs.grid_x, "number of columns", grid.x, needs.grid_x);
    require(grid.y >= needs.grid_y, "number of rows", grid.y, needs.grid_y);
    const metal::Allocator& allocator = *device_->allocator();
    const uint32_t banks = allocator.get_num_banks(metal::BufferType::DRAM);
    require(banks == needs.dram_banks, "number of DRAM banks", banks, needs.dram_banks);
    const uint32_t alignment = allocator.get_alignment(metal::BufferType::DRAM);
    require(alignment <= needs.dram_alignment, "DRAM alignment", alignment, needs.dram_alignment);
    const uint64_t begin = allocator.get_base_allocator_addr(metal::HalMemType::L1);
    require(begin <= needs.l1_begin, "first free byte of L1", begin, needs.l1_begin);
    const uint32_t end = device_->l1_size_per_core();
    require(end >= needs.l1_end, "size of L1", end, needs.l1_end);
  }

  // A buffer that is given its address owns nothing.
  std::shared_ptr<metal::Buffer> view(metal::BufferType type, uint64_t address, uint64_t pages,
                                      uint64_t page_bytes) const {
    return metal::CreateBuffer(
        metal::InterleavedBufferConfig{device_.get(), pages * page_bytes, page_bytes, type},
        address);
  }

  std::shared_ptr<metal::Buffer> view_of(const Tensor& tensor) const {
    return view(metal::BufferType::DRAM, dram_base() + tensor.address,
                tensor.distribution.pages_on_host(), tile_bytes(tensor.format));
  }

  std::shared_ptr<metal::Buffer> place_of(const CircularBuffer& buffer,
                                          const Arguments& arguments) const {
    return view(metal::BufferType::L1, buffer.address_at(arguments), 1,
                buffer.pages * tile_bytes(buffer.format));
  }

  void build(const Kernel& kernel, const Arguments& arguments, Built& built) const {
    const CoreRangeSet all = to_metalium(kernel.groups);
    metal::ComputeConfig compute{
        .math_fidelity = to_metalium(kernel.fidelity),
        .fp32_dest_acc_en = kernel.wide_dst,
        .dst_full_sync_en = kernel.full_sync,
        .unpack_to_dest_mode = std::vector(NUM_CIRCULAR_BUFFERS, UnpackToDestMode::Default),
        .bfp8_pack_precise = true};
    for (uint8_t index = 0; const CircularBuffer& buffer : kernel.buffers) {
      const uint32_t bytes = buffer.pages * tile_bytes(buffer.format);
      built.places.push_back(place_of(buffer, arguments));
      built.buffers.push_back(metal::CreateCircularBuffer(
          built.program, all,
          metal::CircularBufferConfig(bytes, {{index, to_metalium(buffer.format)}})
              .set_page_size(index, tile_bytes(buffer.format))
              .set_globally_allocated_address(*built.places.back())));
      if (buffer.unpacks_to_dst)
        compute.unpack_to_dest_mode[index] = UnpackToDestMode::UnpackToDestFp32;
      ++index;
    }
    // They are numbered from 0, in this order.
    for (int i = 0; i < kernel.semaphores; ++i) metal::CreateSemaphore(built.program, all, 0);

    for (const CoreGroup& group : kernel.groups) {
      const auto mover = [&](metal::DataMovementProcessor processor, int noc) {
        return metal::DataMovementConfig{.processor = processor,
                                         .noc = static_cast<metal::NOC>(noc),
                                         .noc_mode = group.reader_noc == group.writer_noc
                                                         ? metal::DM_DYNAMIC_NOC
                                                         : metal::DM_DEDICATED_NOC,
                                         .defines = coordinates_};
      };
      std::vector<metal::KernelHandle>& handles = built.handles.emplace_back();
      const auto add = [&](const std::string& file, const auto& config) {
        if (file.empty()) return;
        handles.push_back(
            metal::CreateKernel(built.program, folder_ / file, to_metalium({&group, 1}), config));
      };
      add(group.reader, mover(metal::DataMovementProcessor::RISCV_1, group.reader_noc));
      add(group.writer, mover(metal::DataMovementProcessor::RISCV_0, group.writer_noc));
      add(group.compute, compute);
    }
  }

  std::unique_ptr<metal::IDevice, bool (*)(metal::IDevice*)> device_;
  std::filesystem::path folder_;
  std::shared_ptr<metal::Buffer> dram_;
  std::map<std::string, std::string> coordinates_;
  std::map<const Kernel*, Built> programs_;
};

}  // namespace

std::unique_ptr<Card> open_card(int number, const Needs& needs,
                                const std::filesystem::path& folder) {
  return std::make_unique<MetaliumCard>(number, needs, folder);
}

}  // namespace tw
