// Mbed's threads and sockets over the host's. As in Mbed's lwIP stack, connect() always waits,
// and close() holds the socket's lock while it does.

#pragma once

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

using nsapi_error_t = int;

enum {
    NSAPI_ERROR_OK = 0,
    NSAPI_ERROR_WOULD_BLOCK = -3001,
    NSAPI_ERROR_PARAMETER = -3003,
    NSAPI_ERROR_NO_CONNECTION = -3004,
    NSAPI_ERROR_NO_MEMORY = -3007,
    NSAPI_ERROR_DNS_FAILURE = -3009,
    NSAPI_ERROR_CONNECTION_LOST = -3016,
};
enum nsapi_connection_status_t { NSAPI_STATUS_GLOBAL_UP = 1, NSAPI_STATUS_DISCONNECTED };
enum { osOK, osPriorityNormal };

namespace mbed {
template <typename T> using ScopedLock = std::lock_guard<T>;
}

namespace rtos {

using Mutex = std::mutex;

struct Thread {
    Thread(int, uint32_t, unsigned char *, const char *) {}
    int start(std::function<void()> task) { return std::thread(task).detach(), osOK; }
};

class Semaphore {
  public:
    Semaphore(int count, int most) : count_(count), most_(most) {}

    void acquire() {
        std::unique_lock<std::mutex> lock(mutex_);
        change_.wait(lock, [this] { return count_ > 0; });
        count_--;
    }

    void release() {
        std::lock_guard<std::mutex> lock(mutex_);
        count_ += count_ < most_;
        change_.notify_one();
    }

  private:
    std::mutex mutex_;
    std::condition_variable change_;
    int count_, most_;
};

} // namespace rtos

struct SocketAddress {
    void set_port(uint16_t port) { native.sin_port = htons(port); }
    uint16_t get_port() const { return ntohs(native.sin_port); }
    const void *get_ip_bytes() const { return &native.sin_addr; }

    sockaddr_in native = {};
};

struct NetworkInterface {
    nsapi_connection_status_t get_connection_status();
    nsapi_error_t gethostbyname(const char *name, SocketAddress *address);
};

// Called before each thing that may take seconds on a board.
void mayWait(const char *what);

class TCPSocket {
  public:
    nsapi_error_t open(NetworkInterface *) {
        if (socket_ >= 0)
            return NSAPI_ERROR_PARAMETER;
        socket_ = socket(AF_INET, SOCK_STREAM, 0);
        return NSAPI_ERROR_OK;
    }

    void close() {
        std::unique_lock<std::mutex> lock(mutex_);
        mayWait("close");
        if (socket_ >= 0)
            ::close(socket_);
        socket_ = -1;
        lock.unlock();
        if (wasAccepted_)
            delete this;
    }

    // On loopback only.
    nsapi_error_t bind(uint16_t port) {
        const int yes = 1;
        setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
        const sockaddr_in own = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
        return result(::bind(socket_, reinterpret_cast<const sockaddr *>(&own), sizeof own));
    }

    nsapi_error_t listen(int backlog) { return result(::listen(socket_, backlog)); }

    // The new socket blocks until it is told not to.
    TCPSocket *accept() {
        pollfd caller = {socket_, POLLIN, 0};
        if (poll(&caller, 1, flags_ ? 0 : -1) < 1)
            return nullptr;
        TCPSocket *made = new TCPSocket;
        made->socket_ = ::accept(socket_, nullptr, nullptr), made->wasAccepted_ = true;
        return made;
    }

    nsapi_error_t getpeername(SocketAddress *peer) {
        socklen_t size = sizeof peer->native;
        return result(::getpeername(socket_, reinterpret_cast<sockaddr *>(&peer->native), &size));
    }

    void set_blocking(bool isBlocking) { flags_ = isBlocking ? 0 : MSG_DONTWAIT; }

    nsapi_error_t connect(const SocketAddress &address) {
        mayWait("connect");
        const sockaddr *peer = reinterpret_cast<const sockaddr *>(&address.native);
        return result(::connect(socket_, peer, sizeof address.native));
    }

    int recv(void *to, unsigned size) {
        std::lock_guard<std::mutex> lock(mutex_);
        return result(::recv(socket_, to, size, flags_));
    }

    int send(const void *from, unsigned size) {
        std::lock_guard<std::mutex> lock(mutex_);
        return result(::send(socket_, from, size, flags_ | MSG_NOSIGNAL));
    }

  private:
    static int result(int count) {
        if (count >= 0)
            return count;
        return errno == EWOULDBLOCK ? NSAPI_ERROR_WOULD_BLOCK : NSAPI_ERROR_NO_CONNECTION;
    }

    std::mutex mutex_;
    int socket_ = -1;
    int flags_ = 0;
    bool wasAccepted_ = false;
};
