// What a project tells the PLC blocks of one connection.

#pragma once

#include <string.h>

#include "../transport.h"

namespace rungmq {

// A pin that is wired goes before it. Its texts are in RAM, and must outlast rungmqProfile().
class Profile {
  public:
    Profile(uint16_t client, const char *name, size_t nameLength, bool wantsTls)
        : name_(name), nameLength_(nameLength), client_(client), wantsTls_(wantsTls) {}

    // The pins PROFILE, CLIENT and TLS.
    bool isNamed(const char *name) const {
        return strlen(name) == nameLength_ && (!nameLength_ || !memcmp(name, name_, nameLength_));
    }
    uint16_t client() const { return client_; }
    bool wantsTls() const { return wantsTls_; }

    // Each connection needs a transport of its own. CLIENT 0 has the board's, unless given one.
    void use(Transport &transport) { transport_ = &transport, isEncrypted_ = false; }
    // Only such a transport satisfies the TLS pin. Verifying the broker is up to it.
    void useEncrypted(Transport &transport) { transport_ = &transport, isEncrypted_ = true; }

    Transport *transport() const { return transport_; }
    bool isEncrypted() const { return isEncrypted_; }

    const char *host = nullptr;
    uint16_t port = 0;
    const char *clientId = nullptr;
    const char *user = nullptr;
    const char *password = nullptr;

  private:
    const char *name_;
    size_t nameLength_;
    uint16_t client_;
    bool wantsTls_;
    Transport *transport_ = nullptr;
    bool isEncrypted_ = false;
};

namespace plc {

// The ERROR_IDs that a board gives.
enum : uint16_t { ProfileMissing = 0x0301, TlsSetup = 0x0303 };

} // namespace plc
} // namespace rungmq
