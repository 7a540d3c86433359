// Socket, epoll and netlink declarations that Glibc does not bring into Swift.
#pragma once
#include <linux/rtnetlink.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/types.h>

/// `accept4`, giving a non-blocking, close-on-exec socket.
int clinux_accept(int listener);

/// The user at the other end of a Unix socket.
int clinux_peer_user(int socket, uid_t *user);

/// `open` with `O_PATH`, which needs no permission to read the directory.
int clinux_locate_directory(const char *path);

/// `recvfrom` that also gives the arrival interface and whether the destination was a group.
/// The socket must have asked for packet information. A truncated datagram counts as empty.
ssize_t clinux_receive_datagram(int socket, void *buffer, size_t capacity, struct sockaddr_storage *source,
                                uint32_t *interface, int *multicast);
