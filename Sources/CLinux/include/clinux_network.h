// Socket, epoll and netlink declarations that Glibc does not bring into Swift.
#pragma once
#include <linux/rtnetlink.h>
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
