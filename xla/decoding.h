#ifndef TILEWRIGHT_XLA_DECODING_H_
#define TILEWRIGHT_XLA_DECODING_H_

#include <string>

#include "absl/strings/string_view.h"

namespace tilewright {

// The text of a file in any Unicode encoding, as UTF-8 with no byte-order mark and with "\n" at the
// end of each line. The result points into `bytes` if they need no change, or else into `storage`.
absl::string_view DecodeText(absl::string_view bytes, std::string& storage);

inline std::string DecodeText(absl::string_view bytes) {
  std::string storage;
  return std::string(DecodeText(bytes, storage));
}

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_DECODING_H_
