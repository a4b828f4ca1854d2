#include "counters/netlink.h"

#include "base/descriptor.h"

/* libmnl's own socket would allocate, and ask for more system calls than these. */
bool netlink_open(struct netlink_socket *netlink, int protocol)
{
    if (!netlink->identity) {
        netlink->fd =
            descriptor_keep(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol));
        netlink->identity = descriptor_identity(netlink->fd);
    }
    return netlink->identity;
}

struct nlmsghdr *netlink_request(struct netlink_socket *netlink, uint16_t type, uint16_t flags)
{
    struct nlmsghdr *request = mnl_nlmsg_put_header(netlink->buffer);

    request->nlmsg_type = type;
    request->nlmsg_flags = NLM_F_REQUEST | flags;
    request->nlmsg_seq = ++netlink->sequence;
    return request;
}

const struct nlmsghdr *netlink_receive(struct netlink_socket *netlink)
{
    const struct nlmsghdr *reply = (const struct nlmsghdr *)netlink->buffer;
    ssize_t length;

    /* The kernel answers within the send, so there is never anything to wait for. */
    while ((length = recv(netlink->fd, netlink->buffer, sizeof netlink->buffer, 0)) > 0) {
        netlink->received = (int)length;
        if (mnl_nlmsg_ok(reply, netlink->received) && reply->nlmsg_seq == netlink->sequence)
            return reply->nlmsg_type >= NLMSG_MIN_TYPE ? reply : NULL;
    }
    return NULL;
}

const struct nlmsghdr *netlink_ask(struct netlink_socket *netlink)
{
    const struct nlmsghdr *request = (const struct nlmsghdr *)netlink->buffer;

    /* If the program has closed the socket, the number may now be a connection of its own. */
    if (!descriptor_is(netlink->fd, netlink->identity) ||
        send(netlink->fd, request, request->nlmsg_len, MSG_NOSIGNAL) < 0)
        return NULL;
    return netlink_receive(netlink);
}
