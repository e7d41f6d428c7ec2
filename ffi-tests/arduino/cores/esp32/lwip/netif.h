#pragma once

struct netif {};

extern netif *netif_list;
