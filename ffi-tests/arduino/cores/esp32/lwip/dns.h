// lwIP's resolver, as built for IPv4 alone.

#pragma once

#include <arpa/inet.h>

#include "tcpip.h"

using ip4_addr_t = in_addr;
using ip_addr_t = in_addr;
using dns_found_callback = void (*)(const char *name, const ip_addr_t *address, void *context);

#define ip4addr_aton inet_aton
#define ip4_addr_get_u32(address) ((address)->s_addr)
#define ip_2_ip4(address) (address)
#define IP_IS_V4(address) true
#define LWIP_DNS_ADDRTYPE_IPV4 0

err_t dns_gethostbyname_addrtype(const char *name, ip_addr_t *cached, dns_found_callback found,
                                 void *context, uint8_t type);
