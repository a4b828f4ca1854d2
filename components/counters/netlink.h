/* Netlink as a way to read many sysfs files at once: a socket, and the families of requests. One
 * request of a family answers for all the files of one folder.
 *
 * Ownership: batch.c owns the sockets and queries. A reply lasts until the socket's next use.
 * Threads: one at a time for each socket. Asking and fetching are safe in a signal handler. */
#pragma once

#include <libmnl/libmnl.h>

#include "counters/input.h"

/* All zero is one that is not open. */
struct netlink_socket {
    int fd;
    uint64_t identity;           /* see base/descriptor.h */
    uint32_t sequence;           /* of the latest request */
    int received;                /* the bytes of the reply in `buffer` */
    bool is_in_sysfs_namespace;  /* known to be in the network namespace that sysfs shows */
    bool has_compared_addresses; /* to find that out */
    _Alignas(8) char buffer[8192];
};

/* Opens it, unless it is open. */
bool netlink_open(struct netlink_socket *netlink, int protocol);

/* Starts a request in the socket's buffer. */
struct nlmsghdr *netlink_request(struct netlink_socket *netlink, uint16_t type, uint16_t flags);

/* Sends it, and returns the first message of the reply, or NULL. */
const struct nlmsghdr *netlink_ask(struct netlink_socket *netlink);

/* The next part of a dump. */
const struct nlmsghdr *netlink_receive(struct netlink_socket *netlink);

struct queried_file {
    struct input *input;
    const char *name;
    unsigned offset; /* of its value in a reply of net_family */
};

/* The files of one folder that one request answers for. */
struct folder_query {
    const struct netlink_family *family;
    struct netlink_socket *netlink;
    uint32_t device_index, port;
    unsigned count;
    struct queried_file files[];
};

struct netlink_family {
    int protocol;
    const char *pattern; /* of the files' paths */
    unsigned min_files;  /* fewer are quicker with pread */

    /* Finds the device of `folder`, and drops the files that the reply lacks. */
    bool (*prepare)(struct folder_query *query, const char *folder);
    void (*fetch)(struct folder_query *query);
};

extern const struct netlink_family net_family, rdma_family;
