#include "server/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr size_t kShortestToken = 16;
constexpr absl::string_view kScheme = "Bearer ";

std::array<unsigned char, SHA256_DIGEST_LENGTH> Digest(absl::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return digest;
}

}  // namespace

absl::Status CheckProtection(const Address& address, const ServerOptions& options) {
  const bool has_tls = !options.tls_certificate.empty();
  const bool has_token = !options.token.empty();
  if (has_tls == options.tls_key.empty()) {
    return Error(absl::StatusCode::kInvalidArgument, "hlo-serve",
                 "TLS needs both a certificate and its key",
                 "give --tls_certificate and --tls_key");
  }
  if (has_token && (options.token.size() < kShortestToken ||
                    !std::ranges::all_of(options.token, absl::ascii_isgraph))) {
    return Error(
        absl::StatusCode::kInvalidArgument, "--token_file",
        absl::StrCat("a token is one word of at least ", kShortestToken, " ASCII characters"),
        "make one with `openssl rand -hex 32`");
  }
  if (address.IsLocal() || options.insecure || (has_tls && has_token)) return absl::OkStatus();
  return Error(absl::StatusCode::kPermissionDenied, absl::StrCat("--listen=", options.listen),
               "other machines may reach this address, so it needs TLS and a token",
               "give --tls_certificate, --tls_key and --token_file, or waive them with --insecure");
}

absl::Status CheckToken(absl::string_view header, absl::string_view token) {
  if (token.empty()) return absl::OkStatus();
  if (absl::StartsWithIgnoreCase(header, kScheme) &&
      CRYPTO_memcmp(Digest(header.substr(kScheme.size())).data(), Digest(token).data(),
                    SHA256_DIGEST_LENGTH) == 0) {
    return absl::OkStatus();
  }
  return Error(absl::StatusCode::kUnauthenticated, "hlo-serve",
               header.empty() ? "the call has no token" : "the call's token is wrong",
               "send the server's token, as the header `authorization: Bearer TOKEN`");
}

}  // namespace tilewright
