// The rule alone, with no socket, so that addresses beyond loopback can be allowed too.

#include "server/access.h"

#include "gtest/gtest.h"

namespace tilewright {
namespace {

bool Allows(const ServerOptions& options) {
  return CheckProtection(Address::Parse(options.listen).value(), options).ok();
}

TEST(AccessTest, OnlyThisMachinesOwnAddressesAreOpen) {
  EXPECT_TRUE(Allows({}));
  ServerOptions options;
  for (const char* listen : {"127.8.0.1:1", "[::1]:1", "LocalHost:1", "unix:socket"}) {
    options.listen = listen;
    EXPECT_TRUE(Allows(options)) << listen;
  }
  for (const char* listen : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "127.0.0.1.example:1", "0:1"}) {
    options.listen = listen;
    EXPECT_FALSE(Allows(options)) << listen;
  }
}

TEST(AccessTest, AnyOtherNeedsBothProtectionsOrTheWaiver) {
  ServerOptions waived;
  waived.listen = "0.0.0.0:1";
  ServerOptions guarded = waived;
  waived.insecure = true;
  EXPECT_TRUE(Allows(waived));

  guarded.tls_certificate = guarded.tls_key = "PEM";
  EXPECT_FALSE(Allows(guarded));
  guarded.token = "short";
  EXPECT_FALSE(Allows(guarded));
  guarded.token = "long-enough-to-be-a-token";
  EXPECT_TRUE(Allows(guarded));
}

}  // namespace
}  // namespace tilewright
