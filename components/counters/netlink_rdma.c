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

/* The search starts after the last match, since files are mostly added in the reply's order. */
static void deliver(struct folder_query *query, const struct nlattr *entry, unsigned *next)
{
    const struct nlattr *name = in_nest(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME);
    const struct nlattr *value = in_nest(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE);

    for (unsigned i = 0; name && value && i < query->count; i++) {
        struct queried_file *file = &query->files[(*next + i) % query->count];
        if (strcmp(file->name, mnl_attr_get_str(name)) == 0) {
            file->input->fetched_reading = mnl_attr_get_u64(value);
            file->input->is_fetched = true;
            *next += i + 1;
            return;
        }
    }
}

static void fetch(struct folder_query *query)
{
    struct nlmsghdr *request = netlink_request(
        query->netlink, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_STAT_GET), 0);
    const struct nlattr *entry;
    unsigned next = 0;

    mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, query->device_index);
    mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, query->port);
    const struct nlattr *table =
        in_message(netlink_ask(query->netlink), RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
    if (table)
        mnl_attr_for_each_nested (entry, table)
            deliver(query, entry, &next);
}

/* Names are unique across namespaces. The dump is read to its end, which frees the socket. */
static bool find_device(struct folder_query *query, const char *device)
{
    struct netlink_socket *netlink = query->netlink;
    bool found = false;

    netlink_request(netlink, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET), NLM_F_DUMP);
    for (const struct nlmsghdr *message = netlink_ask(netlink); message;
         message = netlink_receive(netlink)) {
        for (int left = netlink->received; mnl_nlmsg_ok(message, left);
             message = mnl_nlmsg_next(message, &left)) {
            const struct nlattr *name = in_message(message, RDMA_NLDEV_ATTR_DEV_NAME);
            const struct nlattr *index = in_message(message, RDMA_NLDEV_ATTR_DEV_INDEX);
            if (name && index && strcmp(mnl_attr_get_str(name), device) == 0) {
                query->device_index = mnl_attr_get_u32(index);
                found = true;
            }
        }
    }
    return found;
}

/* A trial finds what the reply lacks: `lifespan`, or everything if it would be too large. */
static bool prepare(struct folder_query *query, const char *folder)
{
    const char *device = strstr(folder, "/infiniband/") + strlen("/infiniband/");
    int length = (int)strcspn(device, "/");
    unsigned served = 0;

    query->port = strtoul(device + length + strlen("/ports/"), NULL, 10);
    if (!find_device(query, path_of("%.*s", length, device).text))
        return false;
    fetch(query);
    for (unsigned i = 0; i < query->count; i++) {
        struct queried_file file = query->files[i];
        if (file.input->is_fetched)
            query->files[served++] = file;
        file.input->is_fetched = false;
    }
    query->count = served;
    return true;
}

const struct netlink_family rdma_family = {
    .protocol = NETLINK_RDMA,
    .pattern = "/sys/devices/*/infiniband/*/ports/*/hw_counters/*",
    .min_files = 1,
    .prepare = prepare,
    .fetch = fetch,
};
