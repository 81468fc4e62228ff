// Takes the place of support/card.cpp. Like Metalium, it compiles a kernel at its first launch,
// here with the command in $STANDIN_COMPILE.

#include "tilewright/card.hpp"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cstdlib>
#include <cstring>
#include <set>
#include <stdexcept>

#include "chip.h"

namespace tw {
namespace {

using standin::Chip;

// Not 0, so that an address without it shows.
constexpr int64_t kDramBase = 1 << 16;
constexpr unsigned kMostSeconds = 120;

void check(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

class StandInCard final : public Card {
 public:
  StandInCard(const Needs& needs, const std::filesystem::path& folder)
      : needs_(needs),
        folder_(std::filesystem::absolute(folder)),
        memory_(memfd_create("chip", 0)) {
    check(needs.grid_x * needs.grid_y <= standin::kMostCores &&
              kDramBase + needs.dram_bytes_per_bank <= standin::kBankBytes,
          "the stand-in is too small");
    const size_t bytes = (1 + standin::kMostCores) * size_t{standin::kL1Bytes} +
                         needs.dram_banks * size_t{standin::kBankBytes};
    check(ftruncate(memory_, bytes) == 0, "no memory");
    chip_ =
        static_cast<Chip*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_, 0));
    chip_->columns = needs.grid_x;
  }

  int64_t dram_base() const override { return kDramBase; }

  void write(const Tensor& tensor, std::span<const std::byte> pages) override {
    const uint32_t bytes = tile_bytes(tensor.format);
    for (int64_t page = 0; page < tensor.layout.pages; ++page)
      std::memcpy(in_dram(tensor, page), &pages[page * bytes], bytes);
  }

  void read(const Tensor& tensor, std::span<std::byte> pages) override {
    const uint32_t bytes = tile_bytes(tensor.format);
    for (int64_t page = 0; page < tensor.layout.pages; ++page)
      std::memcpy(&pages[page * bytes], in_dram(tensor, page), bytes);
  }

  void launch(const Kernel& kernel, const Arguments& arguments) override {
    size_t position = 0;
    for (const CoreGroup& group : kernel.groups) {
      for (const Core core : group.cores) prepare(number_of(core), kernel, arguments, position++);
    }
    const Entry reader = build(kernel, kernel.reader);
    const Entry compute = build(kernel, kernel.compute);
    const Entry writer = build(kernel, kernel.writer);
    std::set<pid_t> running;
    for (const CoreGroup& group : kernel.groups) {
      for (const Core core : group.cores) {
        running.insert({start(reader, core, group.reader_noc), start(compute, core, 0),
                        start(writer, core, group.writer_noc)});
      }
    }
    for (int status = 0; !running.empty();) {
      running.erase(wait(&status));
      if (status == 0) continue;
      for (const pid_t other : running) kill(other, SIGKILL);
      throw std::runtime_error("the kernel of " + kernel.writer + " failed");
    }
  }

 private:
  using Entry = void (*)(standin::Place);

  uint32_t number_of(Core core) const { return core.y * needs_.grid_x + core.x; }

  char* in_dram(const Tensor& tensor, int64_t page) const {
    return chip_->Memory(standin::kMostCores + page % needs_.dram_banks) + kDramBase +
           tensor.address + page / needs_.dram_banks * tile_bytes(tensor.format);
  }

  void prepare(uint32_t number, const Kernel& kernel, const Arguments& arguments, size_t position) {
    standin::Core& core = chip_->cores[number];
    for (size_t i = 0; const std::vector<int64_t>& values : arguments)
      core.arguments[i++] = values[values.size() == 1 ? 0 : position];
    for (size_t i = 0; const CircularBuffer& buffer : kernel.buffers)
      new (&core.buffers[i++])
          standin::Buffer{buffer.address, buffer.pages, tile_bytes(buffer.format), 0, 0};
    std::memset(chip_->Memory(number) + standin::kSemaphoresAt, 0, 16 * kernel.semaphores);
  }

  std::string definitions(const Kernel& kernel) const {
    constexpr int kTf32 = 8;
    std::string formats, unpacked, lines;
    for (const CircularBuffer& buffer : kernel.buffers) {
      const int format = static_cast<int>(buffer.format);
      const bool is_shortened = buffer.format == Format::f32 && !buffer.unpacks_to_dst;
      formats += std::to_string(format) + ",";
      unpacked += std::to_string(is_shortened ? kTf32 : format) + ",";
    }
    for (uint32_t i = 0; i < standin::kMostCores; ++i)
      lines += std::to_string(standin::kFirstLine + i) + ",";
    return " -DSTANDIN_FORMATS=" + formats + " -DSTANDIN_UNPACKED_FORMATS=" + unpacked +
           " -DSTANDIN_WIDE_DST=" + std::to_string(kernel.wide_dst) +
           " -DTILEWRIGHT_COLUMNS=" + lines + " -DTILEWRIGHT_ROWS=" + lines;
  }

  Entry build(const Kernel& kernel, const std::string& file) const {
    if (file.empty()) return [](standin::Place) {};
    const std::string source = folder_ / file;
    const std::string command = std::getenv("STANDIN_COMPILE") + definitions(kernel) + " '" +
                                source + "' -shared -o '" + source + ".so'";
    check(std::filesystem::exists(source + ".so") || std::system(command.c_str()) == 0,
          file + " does not compile");
    void* const library = dlopen((source + ".so").c_str(), RTLD_NOW);
    check(library != nullptr, file + " does not load");
    return reinterpret_cast<Entry>(dlsym(library, "standin_run"));
  }

  pid_t start(Entry entry, Core core, uint32_t noc) const {
    const pid_t child = fork();
    check(child >= 0, "no process");
    if (child > 0) return child;
    alarm(kMostSeconds);
    const uint32_t number = number_of(core);
    const off_t offset = chip_->Memory(number) - reinterpret_cast<char*>(chip_);
    standin::Require(
        mmap(reinterpret_cast<void*>(standin::kSemaphoresAt),
             standin::kL1Bytes - standin::kSemaphoresAt, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED, memory_, offset + standin::kSemaphoresAt) != MAP_FAILED,
        "L1 cannot be mapped");
    entry({chip_, number, noc});
    _exit(0);
  }

  Needs needs_;
  std::filesystem::path folder_;
  int memory_;
  Chip* chip_;
};

}  // namespace

std::unique_ptr<Card> open_card(int /*number*/, const Needs& needs,
                                const std::filesystem::path& folder) {
  return std::make_unique<StandInCard>(needs, folder);
}

}  // namespace tw
