// The names that the manual's fragments take for granted.

#pragma once

#include <Ethernet.h>
#include <RungMQSparkplug.h>
#include <RungMQW5x00.h>

extern uint8_t mac[6];
extern Client &client;
extern rungmq::W5x00Transport ethernet;
extern rungmq::Device<> mqtt;

float readLevel();
uint64_t utcMs();
void sleepNow();
