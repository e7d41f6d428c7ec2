// An Arduino Mega with an Ethernet shield, in simavr.
//
//     mega IMAGE CHIP PORT
//
// The shield's network has one broker, which is loopback's PORT. Standard output gets the serial
// port's bytes and a line for each change of pin 7. A number on standard input sets A0, in
// millivolts. At the end of the input it prints its measurements and stops.

#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

extern "C" {
#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
}

#include "../c/check.h"
#include "wiznet/wiznet.h"

namespace {

enum { GPIOR0 = 0x3E, SPSR = 0x4D, SPDR = 0x4E, RamStart = 0x200, RamEnd = 0x2200 };
enum { CyclesPerMs = 16000, SpiDone = 0x80, Paint = 0xC5 };

struct Loopback : Peer {
    uint16_t port = 0;
    int handle = -1;
    bool isClosed = false;

    Answer dial() override {
        sockaddr_in address = {};
        address.sin_family = AF_INET;
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        address.sin_port = htons(port);
        handle = socket(AF_INET, SOCK_STREAM, 0);
        isClosed = false;
        if (connect(handle, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0)
            return Answer::Accepts;
        return hangUp(), Answer::Refuses;
    }

    void send(const std::string &bytes) override {
        isClosed |= ::send(handle, bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0;
    }

    std::string receive(size_t most) override {
        std::string bytes(most, 0);
        const ssize_t count = most ? recv(handle, &bytes[0], most, MSG_DONTWAIT) : 0;
        isClosed |= most && (count == 0 || (count < 0 && errno != EWOULDBLOCK));
        return bytes.substr(0, std::max<ssize_t>(count, 0));
    }

    bool hasClosed() override { return isClosed; }
    void hangUp() override { close(handle); }
};

Wiznet *shield;
uint8_t spiAnswer;
avr_cycle_count_t lastPassAt, longestPass;

// simavr's own SPI takes 100 microseconds a byte at any speed. This one runs at 8 MHz.
void attachSpi(avr_t *avr) {
    auto &port = avr->io[AVR_DATA_TO_IO(SPDR)];
    port.r.c = [](avr_t *, avr_io_addr_t, void *) { return spiAnswer; };
    port.w.c = [](avr_t *avr, avr_io_addr_t, uint8_t byte, void *) {
        spiAnswer = shield->transfer(byte);
        avr->data[SPSR] &= ~SpiDone;
        const auto finish = [](avr_t *avr, avr_cycle_count_t, void *) -> avr_cycle_count_t {
            return avr->data[SPSR] |= SpiDone, 0;
        };
        avr_cycle_timer_register(avr, 17, finish, nullptr);
    };
}

void watch(avr_t *avr, uint32_t device, int line, avr_irq_notify_t notify) {
    avr_irq_register_notify(avr_io_getirq(avr, device, line), notify, nullptr);
}

void wire(avr_t *avr) {
    attachSpi(avr);
    // Pin 10, and then pin 7.
    watch(avr, AVR_IOCTL_IOPORT_GETIRQ('B'), 4,
          [](avr_irq_t *, uint32_t level, void *) { shield->select(!level); });
    watch(avr, AVR_IOCTL_IOPORT_GETIRQ('H'), 4,
          [](avr_irq_t *, uint32_t level, void *) { printf("pin 7: %u\n", level); });
    uint32_t noEchoAndNoSleep = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &noEchoAndNoSleep);
    watch(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT,
          [](avr_irq_t *, uint32_t byte, void *) { putchar(byte); });

    // The tests add a line to each sketch that writes this register after every loop().
    const auto markPass = [](avr_t *avr, avr_io_addr_t, uint8_t, void *) {
        longestPass = std::max(longestPass, lastPassAt ? avr->cycle - lastPassAt : 0);
        lastPassAt = avr->cycle;
    };
    avr_register_io_write(avr, GPIOR0, markPass, nullptr);
}

// Is false at the end of the input.
bool obey(avr_t *avr) {
    char line[16] = "";
    const ssize_t count = read(STDIN_FILENO, line, sizeof line - 1);
    if (count > 0)
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0), atoi(line));
    return count != 0;
}

} // namespace

int main(int count, char **arguments) {
    CHECK(count == 4);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    avr_global_logger_set([](avr_t *, int level, const char *format, va_list values) {
        if (level <= LOG_ERROR)
            vfprintf(stderr, format, values);
    });

    static elf_firmware_t firmware;
    avr_t *avr = avr_make_mcu_by_name("atmega2560");
    CHECK(avr && avr_init(avr) == 0 && elf_read_firmware(arguments[1], &firmware) == 0);
    firmware.frequency = CyclesPerMs * 1000;
    firmware.vcc = firmware.avcc = firmware.aref = 5000;
    avr_load_firmware(avr, &firmware);
    uint8_t *const unused = avr->data + RamStart + firmware.datasize + firmware.bsssize;
    uint8_t *const top = avr->data + RamEnd;
    std::fill(unused, top, Paint);

    Loopback broker;
    broker.port = atoi(arguments[3]);
    Lan lan(broker);
    Wiznet chip(atoi(arguments[2]), lan);
    shield = &chip;
    wire(avr);

    for (uint64_t ms = 1; obey(avr); ms++) {
        while (avr->cycle < ms * CyclesPerMs)
            EQUAL(avr_run(avr), cpu_Running);
        chip.advance(ms);
    }
    // A sketch's own String may have used the first of the paint as its heap.
    uint8_t *const gap = std::search_n(unused, top, 256, Paint);
    const uint8_t *deepest = std::find_if(gap, top, [](uint8_t it) { return it != Paint; });
    CHECK(gap < top);
    printf("\nmeasured: %u %u %td %llu\n", firmware.flashsize, firmware.datasize + firmware.bsssize,
           top - deepest, static_cast<unsigned long long>(longestPass * 1000 / CyclesPerMs));
}
