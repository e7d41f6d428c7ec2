// A transport over the UART, whose other end is tests/chips/modem.rs.

#ifndef MODEM_H
#define MODEM_H

#include "rungmq.h"

// MQTT bytes since reset.
extern uint32_t modem_written, modem_read;

void modem_transport(rungmq_transport *transport);
// Has the connection cut once this many more bytes have been written.
void modem_cut_after(uint32_t bytes);
// Has all that is written to this connection lost, as with a pulled cable.
void modem_mute(void);

#endif
