#include "jit/digest.h"

#include <link.h>
#include <sodium/crypto_generichash_blake2b.h>

#include <cstdint>
#include <cstring>
#include <vector>

namespace tilewright {
namespace {

using Segment = ElfW(Phdr);

absl::string_view BytesOf(const dl_phdr_info& object, const Segment& segment) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
  return {reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr), segment.p_memsz};
}

absl::string_view BuildIdAmong(absl::string_view notes) {
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(ElfW(Nhdr))) {
    ElfW(Nhdr) note;
    std::memcpy(&note, notes.data(), sizeof note);
    const size_t start = sizeof note + padded(note.n_namesz);
    if (start + padded(note.n_descsz) > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(start, note.n_descsz);
    notes.remove_prefix(start + padded(note.n_descsz));
  }
  return {};
}

// The linker's hash if there is one, and otherwise our own of all that is not writable.
int IdentifyIfOurs(dl_phdr_info* object, size_t /*size*/, void* id) {
  const auto here = reinterpret_cast<uintptr_t>(&IdentifyIfOurs);
  bool is_ours = false;
  absl::string_view linkers;
  std::vector<absl::string_view> constant;
  for (const Segment& segment : absl::MakeSpan(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type == PT_NOTE && linkers.empty())
      linkers = BuildIdAmong(BytesOf(*object, segment));
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    is_ours |= here - (object->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    constant.push_back(BytesOf(*object, segment));
  }
  if (!is_ours) return 0;
  *static_cast<std::string*>(id) = linkers.empty() ? Digest(constant) : std::string(linkers);
  return 1;
}

}  // namespace

std::string Digest(absl::Span<const absl::string_view> parts) {
  crypto_generichash_blake2b_state state;
  crypto_generichash_blake2b_init(&state, nullptr, 0, kDigestBytes);
  const auto add = [&](const void* data, size_t size) {
    crypto_generichash_blake2b_update(&state, static_cast<const unsigned char*>(data), size);
  };
  for (const absl::string_view part : parts) {
    const uint64_t size = part.size();
    add(&size, sizeof size);
    add(part.data(), size);
  }
  std::string digest(kDigestBytes, '\0');
  crypto_generichash_blake2b_final(&state, reinterpret_cast<unsigned char*>(digest.data()),
                                   kDigestBytes);
  return digest;
}

const std::string& BuildId() {
  static const std::string& id = *[] {
    auto* found = new std::string;
    dl_iterate_phdr(IdentifyIfOurs, found);
    return found;
  }();
  return id;
}

}  // namespace tilewright
