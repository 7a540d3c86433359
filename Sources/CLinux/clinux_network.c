#define _GNU_SOURCE
#include "clinux_network.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>

int clinux_accept(int listener) { return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC); }

int clinux_peer_user(int socket, uid_t *user) {
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) return -1;
    *user = peer.uid;
    return 0;
}

int clinux_locate_directory(const char *path) { return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC); }

ssize_t clinux_receive_datagram(int socket, void *buffer, size_t capacity, struct sockaddr_storage *source,
                                uint32_t *interface, int *multicast) {
    _Alignas(struct cmsghdr) char control[128];
    struct iovec data = {buffer, capacity};
    struct msghdr message = {.msg_name = source, .msg_namelen = sizeof *source, .msg_iov = &data,
                             .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    ssize_t count = recvmsg(socket, &message, 0);
    if (count < 0) return count;
    for (struct cmsghdr *item = CMSG_FIRSTHDR(&message); item; item = CMSG_NXTHDR(&message, item)) {
        if (item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_PKTINFO) {
            struct in_pktinfo info;
            memcpy(&info, CMSG_DATA(item), sizeof info);
            *interface = (uint32_t)info.ipi_ifindex;
            *multicast = IN_MULTICAST(ntohl(info.ipi_addr.s_addr));
        } else if (item->cmsg_level == IPPROTO_IPV6 && item->cmsg_type == IPV6_PKTINFO) {
            struct in6_pktinfo info;
            memcpy(&info, CMSG_DATA(item), sizeof info);
            *interface = info.ipi6_ifindex;
            *multicast = IN6_IS_ADDR_MULTICAST(&info.ipi6_addr);
        }
    }
    return message.msg_flags & MSG_TRUNC ? 0 : count;
}
