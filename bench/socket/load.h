/* One run of an MQTT client over a loopback socket:
 *
 *   PROGRAM PORT publish|receive QOS SIZE COUNT
 *
 * The client speaks 3.1.1 with a clean session. A receiver prints a line once it has subscribed.
 * The last line is the CPU seconds of all threads, from making the client to its DISCONNECT.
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
    bool publishes;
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
void require(bool holds, const char *what);
