#pragma once

#include <Client.h>

struct WiFiClientSecure : Client {
    void setCACert(const char *pem);
    void setHandshakeTimeout(unsigned long seconds);

    int connect(const char *host, uint16_t port) override;
    size_t write(uint8_t byte) override;
    size_t write(const uint8_t *bytes, size_t size) override;
    int available() override;
    int read(uint8_t *buffer, size_t size) override;
    void stop() override;
    uint8_t connected() override;
};
