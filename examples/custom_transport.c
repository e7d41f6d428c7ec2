// A transport made of the caller's own functions, none of which waits. These use a POSIX socket;
// lwIP, a modem or a UART takes the same shape.
//
//     custom_transport IPV4-ADDRESS PORT

#define _POSIX_C_SOURCE 200809L

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "rungmq.h"

enum { PATIENCE_MS = 20000 };

struct link {
    int socket;
};

static int32_t link_error(int error) {
    return error == ECONNREFUSED ? RUNGMQ_LINK_ERROR_REFUSED : RUNGMQ_LINK_ERROR_FAILED;
}

// Having to wait is not an error: no bytes move, and the client asks again at its next poll.
static ptrdiff_t moved(ssize_t count) {
    if (count >= 0)
        return count;
    return errno == EAGAIN || errno == EINTR ? 0 : link_error(errno);
}

static int32_t link_open(void *context, const char *host, uint16_t port) {
    struct link *link = context;
    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_port = htons(port)};
    if (inet_pton(AF_INET, host, &peer.sin_addr) != 1)
        return RUNGMQ_LINK_ERROR_NAME_NOT_FOUND; // getaddrinfo would wait.
    link->socket = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (link->socket < 0 || connect(link->socket, (struct sockaddr *)&peer, sizeof peer) < 0)
        return errno == EINPROGRESS ? 0 : link_error(errno);
    return 0;
}

static int32_t link_poll_open(void *context) {
    struct link *link = context;
    if (poll(&(struct pollfd){.fd = link->socket, .events = POLLOUT}, 1, 0) <= 0)
        return RUNGMQ_STAGE_CONNECTING;
    int error = 0;
    getsockopt(link->socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return error ? link_error(error) : RUNGMQ_STAGE_OPEN;
}

static ptrdiff_t link_read(void *context, uint8_t *buffer, size_t capacity) {
    struct link *link = context;
    ssize_t count = recv(link->socket, buffer, capacity, 0);
    return count == 0 ? RUNGMQ_LINK_ERROR_CLOSED : moved(count);
}

static ptrdiff_t link_write(void *context, const uint8_t *bytes, size_t len) {
    struct link *link = context;
    return moved(send(link->socket, bytes, len, MSG_NOSIGNAL));
}

static void link_close(void *context) {
    struct link *link = context;
    if (link->socket >= 0)
        close(link->socket);
    link->socket = -1;
}

static void check(rungmq_result result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", rungmq_result_text(result));
        exit(EXIT_FAILURE);
    }
}

static uint32_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000u + (uint32_t)(now.tv_nsec / 1000000L);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: custom_transport IPV4-ADDRESS PORT\n", stderr);
        return 2;
    }
    struct link link = {.socket = -1};
    rungmq_transport transport;
    check(rungmq_transport_init(&transport, sizeof transport));
    transport.context = &link;
    transport.open = link_open;
    transport.poll_open = link_poll_open;
    transport.read = link_read;
    transport.write = link_write;
    transport.close = link_close;

    rungmq_config config;
    check(rungmq_config_init(&config, sizeof config, rungmq_mqtt311()));
    config.broker = (rungmq_address){argv[1], (uint16_t)atoi(argv[2])};

    static uint8_t memory[RUNGMQ_DEFAULT_CLIENT_SIZE];
    rungmq_client *client;
    check(rungmq_client_init(&client, memory, sizeof memory, &config, &transport, NULL));

    // What a sleeping sensor does: wake, deliver one reading, and take leave.
    check(rungmq_client_publish(client, "meter/kwh", "4711", 4, RUNGMQ_QOS_AT_LEAST_ONCE, NULL));
    check(rungmq_client_connect(client));
    check(rungmq_client_finish(client, PATIENCE_MS));

    rungmq_status status;
    do {
        nanosleep(&(struct timespec){.tv_nsec = 1000000L}, NULL);
        check(rungmq_client_poll(client, now_ms()));
        check(rungmq_client_status(client, &status, sizeof status));
    } while (status.state != RUNGMQ_STATE_IDLE);

    check(rungmq_client_destroy(client));
    if (status.published != 1) {
        fprintf(stderr, "not delivered: %s\n", rungmq_fault_text(status.fault));
        return EXIT_FAILURE;
    }
    puts("delivered meter/kwh 4711");
    return EXIT_SUCCESS;
}
