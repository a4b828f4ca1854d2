/* A port's hw_counters, by RDMA_NLDEV_CMD_STAT_GET: one query of the driver, with no cache. */
#include <rdma/rdma_netlink.h>
#include <stdlib.h>
#include <string.h>

#include "counters/netlink.h"
#include "counters/tree.h"

static const struct nlattr *find(const void *start, size_t size, int type)
{
    const struct nlattr *attr;

    mnl_attr_for_each_payload (start, size)
        if (mnl_attr_get_type(attr) == type)
            return attr;
    return NULL;
}

static const struct nlattr *in_message(const struct nlmsghdr *message, int type)
{
    return message ? find(mnl_nlmsg_get_payload(message), mnl_nlmsg_get_payload_len(message), type)
                   : NULL;
}

static const struct nlattr *in_nest(const struct nlattr *nest, int type)
{
    return find(mnl_attr_get_payload(nest), mnl_attr_get_payload_len(nest), type);
}

/* The search starts after the last match, since members are mostly added in the reply's order. */
static void deliver(struct bundle *bundle, const struct nlattr *entry, unsigned *next)
{
    const struct nlattr *name = in_nest(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME);
    const struct nlattr *value = in_nest(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE);

    for (unsigned i = 0; name && value && i < bundle->count; i++) {
        struct member *member = &bundle->members[(*next + i) % bundle->count];
        if (strcmp(member->name, mnl_attr_get_str(name)) == 0) {
            member->input->reading = mnl_attr_get_u64(value);
            member->input->fetched = true;
            *next += i + 1;
            return;
        }
    }
}

static void fetch(struct bundle *bundle)
{
    struct nlmsghdr *request =
        link_request(bundle->link, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_STAT_GET), 0);
    const struct nlattr *entry;
    unsigned next = 0;

    mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, bundle->index);
    mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, bundle->port);
    const struct nlattr *table =
        in_message(link_ask(bundle->link), RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
    if (table)
        mnl_attr_for_each_nested (entry, table)
            deliver(bundle, entry, &next);
}

/* Names are unique across namespaces. The dump is read to its end, which frees the socket. */
static bool find_device(struct bundle *bundle, const char *device)
{
    struct link *link = bundle->link;
    bool found = false;

    link_request(link, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET), NLM_F_DUMP);
    for (const struct nlmsghdr *message = link_ask(link); message; message = link_receive(link)) {
        for (int left = link->received; mnl_nlmsg_ok(message, left);
             message = mnl_nlmsg_next(message, &left)) {
            const struct nlattr *name = in_message(message, RDMA_NLDEV_ATTR_DEV_NAME);
            const struct nlattr *index = in_message(message, RDMA_NLDEV_ATTR_DEV_INDEX);
            if (name && index && strcmp(mnl_attr_get_str(name), device) == 0) {
                bundle->index = mnl_attr_get_u32(index);
                found = true;
            }
        }
    }
    return found;
}

/* A trial finds what the reply lacks: `lifespan`, or everything if it would be too large. */
static bool prepare(struct bundle *bundle, const char *folder)
{
    const char *device = strstr(folder, "/infiniband/") + strlen("/infiniband/");
    int length = (int)strcspn(device, "/");
    unsigned served = 0;

    bundle->port = strtoul(device + length + strlen("/ports/"), NULL, 10);
    if (!find_device(bundle, path_of("%.*s", length, device).text))
        return false;
    fetch(bundle);
    for (unsigned i = 0; i < bundle->count; i++) {
        struct member member = bundle->members[i];
        if (member.input->fetched)
            bundle->members[served++] = member;
        member.input->fetched = false;
    }
    bundle->count = served;
    return true;
}

const struct family rdma_family = {
    NETLINK_RDMA, "/sys/devices/*/infiniband/*/ports/*/hw_counters/*", 1, prepare, fetch};
