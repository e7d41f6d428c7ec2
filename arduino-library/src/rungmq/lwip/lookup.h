// Looks up a name with lwIP's resolver, which may only be called in lwIP's own task.

#pragma once

#include <atomic>
#include <string.h>

#include <lwip/dns.h>
#include <lwip/tcpip.h>

#include "../transport.h"

namespace rungmq {
namespace lwip {

class Lookup {
  public:
    enum class Answer : uint8_t { None, Found, NotFound };

    void start(const char *name) {
        strcpy(wanted_, name);
        hasAsked_ = false;
    }

    // Sets `address`, in the network's byte order, once it is found.
    Answer poll(uint32_t &address) {
        ip4_addr_t literal;
        if (!hasAsked_ && ip4addr_aton(wanted_, &literal))
            return address = ip4_addr_get_u32(&literal), Answer::Found;
        // A query cannot be called off, so one that an earlier attempt left must end first.
        if (isBusy_.load(std::memory_order_acquire))
            return Answer::None;
        if (hasAsked_)
            return address = found_, found_ ? Answer::Found : Answer::NotFound;

        strcpy(asked_, wanted_);
        isBusy_.store(true, std::memory_order_release);
        // If the task's mailbox is full, the next poll tries again.
        hasAsked_ = tcpip_try_callback(ask, this) == ERR_OK;
        if (!hasAsked_)
            isBusy_.store(false, std::memory_order_release);
        return Answer::None;
    }

  private:
    static void ask(void *self) {
        const char *name = static_cast<Lookup *>(self)->asked_;
        ip_addr_t cached;
        const err_t result =
            dns_gethostbyname_addrtype(name, &cached, answer, self, LWIP_DNS_ADDRTYPE_IPV4);
        if (result != ERR_INPROGRESS)
            answer(name, result == ERR_OK ? &cached : nullptr, self);
    }

    static void answer(const char *, const ip_addr_t *address, void *self) {
        Lookup &lookup = *static_cast<Lookup *>(self);
        lookup.found_ = address && IP_IS_V4(address) ? ip4_addr_get_u32(ip_2_ip4(address)) : 0;
        lookup.isBusy_.store(false, std::memory_order_release);
    }

    char wanted_[Transport::MaxHostLength + 1];
    bool hasAsked_ = false;

    // While this is true, the other two belong to lwIP's task.
    std::atomic<bool> isBusy_{false};
    char asked_[Transport::MaxHostLength + 1];
    uint32_t found_ = 0;
};

} // namespace lwip
} // namespace rungmq
