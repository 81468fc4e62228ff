#ifndef TILEWRIGHT_SERVER_ADDRESS_H_
#define TILEWRIGHT_SERVER_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tilewright {

// Where a server listens: HOST:PORT, or unix:PATH.
struct Address {
  static absl::StatusOr<Address> Parse(absl::string_view text);

  // Whether only this machine can reach it. Of host names, only "localhost" is trusted to be so.
  bool IsLocal() const;
  // Whether a server answers on this Unix socket, whose file gRPC would replace.
  bool IsLiveSocket() const;
  std::string ToString() const;

  std::string socket_path;  // If it is empty, the host and the port count.
  std::string host;         // An IPv6 address has its brackets.
  int port = 0;             // 0 is any that is free.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_ADDRESS_H_
