// lwIP's sockets are BSD's under other names, so the host's stand in for them.

#pragma once

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#define lwip_accept ::accept
#define lwip_bind ::bind
#define lwip_close ::close
#define lwip_connect ::connect
#define lwip_fcntl ::fcntl
#define lwip_getpeername ::getpeername
#define lwip_getsockopt ::getsockopt
#define lwip_htons htons
#define lwip_listen ::listen
#define lwip_recv ::recv
#define lwip_select ::select
#define lwip_setsockopt ::setsockopt
#define lwip_shutdown ::shutdown
#define lwip_socket ::socket

// lwIP has no signals.
#define lwip_send(socket, bytes, size, flags) ::send(socket, bytes, size, (flags) | MSG_NOSIGNAL)
