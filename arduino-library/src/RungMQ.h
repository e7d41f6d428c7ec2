// RungMQ: MQTT 3.1.1 and 5.0 that never stalls loop().
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Start at rungmq/device.h. The transports that never wait have headers of their own:
// RungMQW5x00.h, RungMQLwip.h and RungMQMbed.h. So have the broker, Sparkplug, the PLC blocks and
// an ESP32's flash: RungMQBroker.h, RungMQSparkplug.h, RungMQPlc.h and RungMQPartition.h.

#pragma once

#include "rungmq/board.h"

#include "rungmq/bindings.h"
#include "rungmq/bridge.h"
#include "rungmq/client_transport.h"
#include "rungmq/device.h"
#include "rungmq/forwarder.h"
#include "rungmq/poller.h"
#include "rungmq/upload.h"
