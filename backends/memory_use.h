#ifndef TILEWRIGHT_BACKENDS_MEMORY_USE_H_
#define TILEWRIGHT_BACKENDS_MEMORY_USE_H_

#include <cstdint>
#include <string>
#include <vector>

namespace tilewright {

// How an argument or a result lies in a device's memory.
struct StoredForm {
  // Whether an array in this form can be an argument in the `wanted` one, where it is.
  bool Serves(const StoredForm& wanted) const {
    return layout == wanted.layout && (has_clean_padding || !wanted.has_clean_padding);
  }

  int64_t bytes = 0;        // With padding.
  std::string layout = {};  // Equal for arrays of one shape that are laid out alike.
  bool has_clean_padding = true;
  bool is_exact = true;  // Block floats are not.
};

// What one run of a program takes of its device's memory. Tuples are flat.
struct MemoryUse {
  std::vector<StoredForm> arguments;
  std::vector<StoredForm> results;
  int64_t temporary_bytes = 0;  // With its constants.
  int64_t capacity = 0;         // Of the device.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_MEMORY_USE_H_
