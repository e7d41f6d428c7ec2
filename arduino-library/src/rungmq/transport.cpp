#include "transport.h"

#include <string.h>

namespace rungmq {

static Transport &self(void *context) { return *static_cast<Transport *>(context); }

rungmq_transport Transport::functions() {
    rungmq_transport table;
    rungmq_transport_init(&table, sizeof table);
    table.context = this;
    table.open = [](void *it, const char *host, uint16_t port) -> int32_t {
        // Device::begin has checked the first broker's name, but not those of any backups.
        if (strlen(host) > self(it).longestHost())
            return RUNGMQ_LINK_ERROR_NAME_NOT_FOUND;
        return self(it).open(host, port);
    };
    table.poll_open = [](void *it) { return self(it).pollOpen(); };
    table.read = [](void *it, uint8_t *to, size_t size) { return self(it).receive(to, size); };
    table.write = [](void *it, const uint8_t *from, size_t size) {
        return self(it).transmit(from, size);
    };
    table.poll_shutdown = [](void *it) { return self(it).pollShutdown(); };
    table.close = [](void *it) { self(it).close(); };
    return table;
}

} // namespace rungmq
