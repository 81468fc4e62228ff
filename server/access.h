#ifndef TILEWRIGHT_SERVER_ACCESS_H_
#define TILEWRIGHT_SERVER_ACCESS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "server/address.h"
#include "server/server.h"

// Who may reach a server.

namespace tilewright {

// Refuses an address that other machines can reach, unless it is protected or that is waived.
absl::Status CheckProtection(const Address& address, const ServerOptions& options);

// Checks a call's `authorization` header, in a time that tells nothing about the token.
absl::Status CheckToken(absl::string_view header, absl::string_view token);

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_ACCESS_H_
