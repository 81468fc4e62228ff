#include "server/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr int kMaxPort = 65535;
constexpr size_t kMaxSocketPath = sizeof(sockaddr_un::sun_path) - 1;

}  // namespace

absl::StatusOr<Address> Address::Parse(absl::string_view text) {
  const std::string place = absl::StrCat("--listen=", text);
  Address address;
  if (absl::ConsumePrefix(&text, "unix:")) {
    absl::ConsumePrefix(&text, "//");
    if (text.empty() || text.size() > kMaxSocketPath) {
      return Error(absl::StatusCode::kInvalidArgument, place, "no socket can have this path",
                   absl::StrCat("give one of 1 to ", kMaxSocketPath, " bytes"));
    }
    address.socket_path = std::string(text);
    return address;
  }
  if (!RE2::FullMatch(std::string(text), R"(([\w.-]+|\[[\w:.%]+\]):(\d+))", &address.host,
                      &address.port) ||
      address.port > kMaxPort) {
    return Error(absl::StatusCode::kInvalidArgument, place, "this is not an address",
                 "write HOST:PORT, as in 127.0.0.1:8490 or [::1]:8490, or unix:PATH");
  }
  return address;
}

bool Address::IsLocal() const {
  if (!socket_path.empty() || absl::EqualsIgnoreCase(host, "localhost")) return true;
  if (absl::StartsWith(host, "[")) {
    in6_addr v6{};
    return inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &v6) == 1 &&
           IN6_IS_ADDR_LOOPBACK(&v6);
  }
  in_addr v4{};
  return inet_pton(AF_INET, host.c_str(), &v4) == 1 &&
         ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool Address::IsLiveSocket() const {
  if (socket_path.empty()) return false;
  sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
  socket_path.copy(name.sun_path, kMaxSocketPath);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (probe < 0) return false;
  const bool answers = connect(probe, reinterpret_cast<const sockaddr*>(&name), sizeof(name)) == 0;
  close(probe);
  return answers;
}

std::string Address::ToString() const {
  return socket_path.empty() ? absl::StrCat(host, ":", port) : absl::StrCat("unix:", socket_path);
}

}  // namespace tilewright
