/* One run of an MQTT client over a loopback socket:
 *
 *   PROGRAM PORT publish|receive QOS SIZE COUNT [--scan] [--roomy]
 *
 * The client speaks 3.1.1 with a clean session. A receiver prints a line once it has subscribed.
 * The last line is the CPU seconds and the wake-ups of all threads, from making the client to its
 * DISCONNECT.
 *
 * With --scan, a client that runs out of work sleeps for 1 ms instead of waking on the socket.
 * With --roomy, rungmq has 64 kB for each buffer, for its queue and as its budget.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HOST "127.0.0.1"
#define FILTER "plant/+/temperature"
/* How many QoS 1 messages may be unanswered. */
enum { WINDOW = 32 };

typedef struct {
    int port, qos;
    bool publishes, scans, is_roomy;
    size_t size;
    uint32_t count;
} Load;

/* Each client implements this: it moves the whole load, and disconnects. */
void client_run(const Load *load);

/* The message at a place in the series. The payload lasts until the next call. */
const char *topic_of(uint32_t sequence);
const uint8_t *payload_of(uint32_t sequence);
/* Counts a received message, which must be the next of the series. */
void check_message(const char *topic, size_t topic_len, const void *payload, size_t len);
uint32_t arrived(void);
void announce_ready(void);
void sleep_until_next_scan(void);
void require(bool holds, const char *what);
