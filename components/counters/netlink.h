/* A family of netlink requests, each of which serves all the files of one sysfs folder. */
#pragma once

#include <libmnl/libmnl.h>

#include "counters/meter.h"

struct link {
    int fd;
    uint64_t identity;
    uint32_t sequence;
    int received;                         /* bytes */
    bool witnesses_asked, same_namespace; /* as that which sysfs shows */
    _Alignas(8) char buffer[8192];
};

/* Opens it, unless it is open. */
bool link_open(struct link *link, int protocol);

/* Starts a request in the link's buffer. */
struct nlmsghdr *link_request(struct link *link, uint16_t type, uint16_t flags);

/* Sends it, and returns the first message of the reply, or NULL. */
const struct nlmsghdr *link_ask(struct link *link);

/* The next part of a dump. */
const struct nlmsghdr *link_receive(struct link *link);

/* The files of one folder that a meter reads. */
struct bundle {
    const struct family *family;
    struct link *link;
    uint32_t index, port; /* of the device */
    unsigned count;
    struct member {
        struct input *input;
        const char *name;
        unsigned place; /* in the reply */
    } members[];
};

struct family {
    int protocol;
    const char *pattern; /* of the files' paths */
    unsigned least;      /* fewer files are quicker with pread */

    /* Finds the device of `folder`, and drops the members that the reply lacks. */
    bool (*prepare)(struct bundle *bundle, const char *folder);
    void (*fetch)(struct bundle *bundle);
};

extern const struct family net_family, rdma_family;
