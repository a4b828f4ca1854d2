#include "counters/netlink.h"

#include "base/descriptor.h"

/* libmnl's own socket would allocate, and ask for more system calls than these. */
bool link_open(struct link *link, int protocol)
{
    if (!link->identity) {
        link->fd =
            descriptor_keep(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol));
        link->identity = descriptor_identity(link->fd);
    }
    return link->identity;
}

struct nlmsghdr *link_request(struct link *link, uint16_t type, uint16_t flags)
{
    struct nlmsghdr *request = mnl_nlmsg_put_header(link->buffer);

    request->nlmsg_type = type;
    request->nlmsg_flags = NLM_F_REQUEST | flags;
    request->nlmsg_seq = ++link->sequence;
    return request;
}

const struct nlmsghdr *link_receive(struct link *link)
{
    const struct nlmsghdr *reply = (const struct nlmsghdr *)link->buffer;
    ssize_t length;

    /* The kernel answers within the send, so there is never anything to wait for. */
    while ((length = recv(link->fd, link->buffer, sizeof link->buffer, 0)) > 0) {
        link->received = (int)length;
        if (mnl_nlmsg_ok(reply, link->received) && reply->nlmsg_seq == link->sequence)
            return reply->nlmsg_type >= NLMSG_MIN_TYPE ? reply : NULL;
    }
    return NULL;
}

const struct nlmsghdr *link_ask(struct link *link)
{
    const struct nlmsghdr *request = (const struct nlmsghdr *)link->buffer;

    /* If the program has closed the socket, the number may now be a connection of its own. */
    if (!descriptor_is(link->fd, link->identity) ||
        send(link->fd, request, request->nlmsg_len, MSG_NOSIGNAL) < 0)
        return NULL;
    return link_receive(link);
}
