// Runs an image on an ATmega2560 as QEMU does on the other chips: the UART is standard input and
// output, what it prints goes to standard error, and it sets the exit status.

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>

enum { GPIOR1 = 0x4A, GPIOR2 = 0x4B };
enum { STEPS_BETWEEN_READS = 200 };

static bool uart_has_room;

static void on_print(avr_t *avr, avr_io_addr_t address, uint8_t character, void *context) {
    (void)avr, (void)address, (void)context;
    fputc(character, stderr);
}

static void on_stop(avr_t *avr, avr_io_addr_t address, uint8_t status, void *context) {
    (void)avr, (void)address, (void)context;
    exit(status);
}

static void on_uart(avr_irq_t *irq, uint32_t value, void *context) {
    (void)context;
    uint8_t byte = (uint8_t)value;
    if (irq->irq != UART_IRQ_OUTPUT)
        uart_has_room = irq->irq == UART_IRQ_OUT_XON || !value;
    else if (write(STDOUT_FILENO, &byte, 1) != 1)
        exit(EXIT_FAILURE);
}

// The library's own logger would write into the UART's stream.
static void log_errors(avr_t *avr, const int level, const char *format, va_list arguments) {
    (void)avr;
    if (level <= LOG_ERROR)
        vfprintf(stderr, format, arguments);
}

int main(int argc, char **argv) {
    static elf_firmware_t firmware = {.frequency = 16000000};
    avr_global_logger_set(log_errors);
    avr_t *avr = avr_make_mcu_by_name("atmega2560");
    if (argc != 2 || !avr || avr_init(avr) != 0 || elf_read_firmware(argv[1], &firmware) != 0)
        return EXIT_FAILURE;
    avr_load_firmware(avr, &firmware);
    avr_register_io_write(avr, GPIOR1, on_print, NULL);
    avr_register_io_write(avr, GPIOR2, on_stop, NULL);

    uint32_t no_echo_and_no_sleep = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo_and_no_sleep);
    avr_irq_t *uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(&uart[UART_IRQ_OUTPUT], on_uart, NULL);
    avr_irq_register_notify(&uart[UART_IRQ_OUT_XON], on_uart, NULL);
    avr_irq_register_notify(&uart[UART_IRQ_OUT_XOFF], on_uart, NULL);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);

    for (unsigned step = 0; avr_run(avr) == cpu_Running; step++) {
        uint8_t byte;
        if (step % STEPS_BETWEEN_READS == 0 && uart_has_room && read(STDIN_FILENO, &byte, 1) == 1)
            avr_raise_irq(&uart[UART_IRQ_INPUT], byte);
    }
    fputs("the processor crashed\n", stderr);
    return EXIT_FAILURE;
}
