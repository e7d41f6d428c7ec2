// Sparkplug B: an edge node with its history, and a host application. Include a transport too.
//
// Start at rungmq/sparkplug/node.h or rungmq/sparkplug/host.h.

#pragma once

#include "RungMQ.h"

#include "rungmq/sparkplug/history.h"
#include "rungmq/sparkplug/host.h"
#include "rungmq/sparkplug/node.h"
