#define _GNU_SOURCE
#include "clinux_network.h"

#include <fcntl.h>
#include <stddef.h>

int clinux_accept(int listener) { return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC); }

int clinux_peer_user(int socket, uid_t *user) {
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) return -1;
    *user = peer.uid;
    return 0;
}

int clinux_locate_directory(const char *path) { return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC); }
