#ifndef TILEWRIGHT_FLAGS_VERSION_H_
#define TILEWRIGHT_FLAGS_VERSION_H_

namespace tilewright {

inline constexpr char kVersion[] = "0.1.0";

}  // namespace tilewright

#endif  // TILEWRIGHT_FLAGS_VERSION_H_
