#pragma once

#include <stdint.h>

using err_t = int8_t;

enum : err_t { ERR_OK = 0, ERR_MEM = -1, ERR_INPROGRESS = -5 };

err_t tcpip_try_callback(void (*function)(void *), void *context);
