// An export's card, on ttsim. It boots Metalium's firmware on the cores that a kernel needs, and
// launches the images that check_ttsim.py has left beside the kernel's sources.

#include "tilewright/card.hpp"

#include <cstring>
#include <iostream>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "bus.h"
#include "dev_mem_map.h"
#include "dev_msgs.h"
#include "tilewright/array.hpp"

namespace tw {
namespace {

constexpr uint32_t kColumns[] = {TILEWRIGHT_COLUMNS};
constexpr uint32_t kRows[] = {TILEWRIGHT_ROWS};
constexpr uint32_t kBanks = kIsBlackhole ? 8 : 12;
constexpr uint32_t kL1Banks = kIsBlackhole ? 130 : 64;  // As the firmware is built.

constexpr uint64_t kSoftReset = 0xffb121b0;
constexpr uint32_t kAllProcessors = 0x47800;
constexpr uint32_t kFirstProcessor = 0x800;
constexpr uint32_t kClocksBetweenPolls = 500;

// A launch's tables, from the end of the firmware on.
constexpr uint32_t kTables = (MEM_MAP_END + 63) / 64 * 64;
constexpr uint32_t kSemaphoreBytes = 16;
constexpr uint32_t kBuffersOffset = 16 * kSemaphoreBytes;
constexpr uint32_t kMostBuffers = 32;
constexpr uint32_t kArgumentsOffset = kBuffersOffset + kMostBuffers * 16;

struct Processor {
  const char* name;
  uint32_t code;
  uint32_t data;  // Where its firmware looks for the first values of its variables.
  uint8_t enable;
};

// In the order of a launch message.
constexpr Processor kProcessors[] = {
    {"brisc", MEM_BRISC_FIRMWARE_BASE, MEM_BRISC_INIT_LOCAL_L1_BASE_SCRATCH, 1},
    {"ncrisc", MEM_NCRISC_FIRMWARE_BASE, MEM_NCRISC_INIT_LOCAL_L1_BASE_SCRATCH, 2},
    {"trisc0", MEM_TRISC0_FIRMWARE_BASE, MEM_TRISC0_INIT_LOCAL_L1_BASE_SCRATCH, 4},
    {"trisc1", MEM_TRISC1_FIRMWARE_BASE, MEM_TRISC1_INIT_LOCAL_L1_BASE_SCRATCH, 4},
    {"trisc2", MEM_TRISC2_FIRMWARE_BASE, MEM_TRISC2_INIT_LOCAL_L1_BASE_SCRATCH, 4}};

#define TW_MAILBOX(field) (MEM_MAILBOX_BASE + offsetof(mailboxes_t, field))

using Place = std::pair<uint32_t, uint32_t>;  // Of a core, in logical coordinates.

Node node_of(Place core) { return {kColumns[core.first], kRows[core.second]}; }

// Two of Wormhole's banks share a channel, whose coordinates on NoC 1 are mirrored.
Node node_of_bank(uint32_t bank, int noc = 0) {
  if (kIsBlackhole) return {17 + bank / 4, 12 + bank % 4 * 3};
  constexpr Node kChannels[] = {{0, 0}, {0, 5}, {5, 0}, {5, 2}, {5, 3}, {5, 5}};
  const Node node = kChannels[bank / 2];
  return noc == 0 ? node : Node{9 - node.x, 11 - node.y};
}

uint32_t offset_of_bank(uint32_t bank) { return kIsBlackhole ? 0 : bank % 2 << 30; }

// As the firmware copies it. No kernel of ours asks for a bank of L1.
struct BankTable {
  BankTable() {
    for (uint32_t bank = 0; bank < kBanks; ++bank) {
      for (const int noc : {0, 1})
        dram_nodes[noc][bank] = node_of_bank(bank, noc).packed() << (kIsBlackhole ? 0 : 4);
      dram_offsets[bank] = offset_of_bank(bank);
    }
  }

  uint16_t dram_nodes[2][kBanks];
  uint16_t l1_nodes[2][kL1Banks] = {};
  uint32_t dram_offsets[kBanks];
  uint32_t l1_offsets[kL1Banks] = {};
};

uint32_t jump_from_zero_to(uint32_t address) {
  return 0x6f | (address & 0x7fe) << 20 | (address & 0x800) << 9 | (address & 0xff000);
}

class TtsimCard final : public Card {
 public:
  explicit TtsimCard(std::filesystem::path folder) : folder_(std::move(folder)) {}

  int64_t dram_base() const override { return 1 << 20; }

  void write(const Tensor& tensor, std::span<const std::byte> pages) override {
    for_each_page(tensor, pages, [&](auto... where) { bus_.write(where...); });
  }

  void read(const Tensor& tensor, std::span<std::byte> pages) override {
    for_each_page(tensor, pages, [&](auto... where) { bus_.read(where...); });
  }

  void launch(const Kernel& kernel, const Arguments& arguments) override {
    const CoreGroup& first = kernel.groups[0];
    const std::filesystem::path sources =
        std::filesystem::path(std::max({first.reader, first.compute, first.writer})).parent_path();
    std::cout << "in " << sources.string() << std::endl;
    run_only_cores_of(kernel);
    size_t position = 0;
    for (size_t group = 0; group < kernel.groups.size(); ++group) {
      for (const Core core : kernel.groups[group].cores) {
        std::vector<uint32_t> words = tables_of(kernel, arguments);
        for (const auto& values : arguments)
          words.push_back(values[values.size() == 1 ? 0 : position]);
        ++position;
        load(node_of({core.x, core.y}), kernel, group, folder_ / sources, words);
      }
    }
    signal_and_wait(running_, RUN_MSG_GO);
  }

 private:
  template <typename Pages, typename Move>
  void for_each_page(const Tensor& tensor, Pages pages, Move move) const {
    const uint64_t bytes = tile_bytes(tensor.format);
    for (uint64_t page = 0; page < pages.size() / bytes; ++page) {
      const uint32_t bank = page % kBanks;
      move(node_of_bank(bank),
           offset_of_bank(bank) + dram_base() + tensor.address + page / kBanks * bytes,
           pages.subspan(page * bytes, bytes));
    }
  }

  // Empty if there is none.
  const Bytes& file(const std::filesystem::path& path) {
    const auto [entry, is_new] = files_.try_emplace(path);
    if (is_new && std::filesystem::exists(path)) entry->second = read_file(path);
    return entry->second;
  }

  void signal_and_wait(const std::set<Place>& cores, uint32_t signal) const {
    for (const Place& core : cores) bus_.store(node_of(core), TW_MAILBOX(go_message), signal << 24);
    for (const Place& core : cores) {
      while (bus_.load(node_of(core), TW_MAILBOX(go_message)) >> 24 != RUN_MSG_DONE)
        libttsim_clock(kClocksBetweenPolls);
    }
  }

  // An idle core's firmware would take as much of ttsim's time as a busy one.
  void run_only_cores_of(const Kernel& kernel) {
    std::set<Place> needed;
    std::set<Place> booting;
    for (const CoreGroup& group : kernel.groups) {
      for (const Core core : group.cores) needed.insert({core.x, core.y});
    }
    for (const Place& core : running_) {
      if (!needed.contains(core)) bus_.store(node_of(core), kSoftReset, kAllProcessors);
    }
    for (const Place& core : needed) {
      if (running_.contains(core)) continue;
      boot(core);
      booting.insert(core);
    }
    signal_and_wait(booting, RUN_MSG_INIT);
    running_ = std::move(needed);
  }

  void boot(Place core) {
    const Node node = node_of(core);
    for (const Processor& processor : kProcessors) {
      const std::filesystem::path firmware = folder_ / (std::string(processor.name) + ".firmware");
      bus_.write(node, processor.code, file(firmware / "text"));
      bus_.write(node, processor.data, file(firmware / "data"));
    }
    bus_.store(node, MEM_BOOT_CODE_BASE, jump_from_zero_to(MEM_BRISC_FIRMWARE_BASE));
    bus_.store(node, MEM_BANK_TO_NOC_SCRATCH, BankTable());
    core_info_msg_t info = {};
    info.absolute_logical_x = core.first;
    info.absolute_logical_y = core.second;
    bus_.store(node, TW_MAILBOX(core_info), info);
    bus_.store(node, kSoftReset, kAllProcessors & ~kFirstProcessor);
  }

  // The semaphores, and then the circular buffers.
  static std::vector<uint32_t> tables_of(const Kernel& kernel, const Arguments& arguments) {
    std::vector<uint32_t> words(kBuffersOffset / 4);
    for (const CircularBuffer& buffer : kernel.buffers) {
      const uint32_t page = tile_bytes(buffer.format);
      words.insert(words.end(),
                   {buffer.address_at(arguments), buffer.pages * page, buffer.pages, page});
    }
    words.resize(kArgumentsOffset / 4);
    return words;
  }

  void load(Node node, const Kernel& kernel, size_t group, const std::filesystem::path& images,
            std::span<const uint32_t> tables) {
    bus_.write(node, kTables, std::as_bytes(tables));
    launch_msg_t message = {};
    kernel_config_msg_t& config = message.kernel_config;
    config.kernel_config_base[0] = kTables;
    config.local_cb_offset = kBuffersOffset;
    config.max_local_cb_end_index = kernel.buffers.size();
    config.min_remote_cb_start_index = kMostBuffers;
    for (int i = 0; i < DISPATCH_CLASS_MAX; ++i) config.rta_offset[i].rta_offset = kArgumentsOffset;
    config.mode = DISPATCH_MODE_HOST;
    const CoreGroup& cores = kernel.groups[group];
    config.brisc_noc_id = cores.writer_noc;
    config.brisc_noc_mode =
        cores.reader_noc == cores.writer_noc ? DM_DYNAMIC_NOC : DM_DEDICATED_NOC;
    for (size_t i = 0; i < std::size(kProcessors); ++i) {
      const Bytes& contents = file(images / (std::to_string(group) + "." + kProcessors[i].name));
      if (contents.empty()) continue;
      uint32_t address = 0;
      std::memcpy(&address, contents.data(), sizeof address);
      if (address < kTables + tables.size_bytes())
        throw std::runtime_error("the kernel's code does not fit in front of the model's L1");
      const auto image = std::span(contents).subspan(sizeof address);
      bus_.write(node, address, image);
      config.kernel_text_offset[i] = address - kTables;
      config.enables = config.enables | kProcessors[i].enable;
      if (i == DISPATCH_CLASS_TENSIX_DM1) config.ncrisc_kernel_size16 = (image.size() + 15) / 16;
    }
    bus_.store(node, TW_MAILBOX(launch), message);
  }

  Bus bus_;
  std::filesystem::path folder_;
  std::map<std::filesystem::path, Bytes> files_;
  std::set<Place> running_;
};

}  // namespace

std::unique_ptr<Card> open_card(int /*number*/, const Needs& needs,
                                const std::filesystem::path& folder) {
  if (needs.dram_banks != kBanks || needs.grid_x > std::size(kColumns) ||
      needs.grid_y > std::size(kRows) || needs.l1_end > MEM_L1_SIZE) {
    throw std::runtime_error("the module was compiled for other cores or banks than ttsim has");
  }
  return std::make_unique<TtsimCard>(folder);
}

}  // namespace tw
