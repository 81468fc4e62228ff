#ifndef TILEWRIGHT_SERVER_SERVER_H_
#define TILEWRIGHT_SERVER_SERVER_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "flags/options.h"
#include "jit/cache.h"

namespace tilewright {

struct ServerLimits {
  int workers = 0;  // 0 is one for each of the host's cores.
  int queue = 64;
  double request_seconds = 600;
  int64_t request_bytes = int64_t{4} << 30;
  int64_t kept_bytes = int64_t{8} << 30;
  double idle_seconds = 3600;
};

struct ServerOptions {
  std::string listen = "127.0.0.1:8490";
  // Contents, not files. Each is empty if there is none.
  std::string tls_certificate;
  std::string tls_key;
  std::string token;
  // Allows an address that other machines can reach without TLS and a token.
  bool insecure = false;

  Options compiler;  // A client's flags go on top of these.
  CacheOptions cache;
  ServerLimits limits;
};

// Serves tilewright.proto over gRPC, with health checks and reflection.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  virtual ~Server() = default;

  // With the port that was chosen, if 0 was asked for.
  virtual std::string address() const = 0;
  // Takes no more calls, gives those under way so long to finish, and then cancels them.
  virtual void Stop(double seconds) = 0;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_SERVER_H_
