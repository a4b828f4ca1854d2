/* An interface's statistics, by RTM_GETSTATS. */
#include <linux/if_ether.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/array.h"
#include "counters/netlink.h"
#include "counters/tree.h"

/* clang-format off */
#define FIELD(name) {#name, offsetof(struct rtnl_link_stats64, name)}
/* clang-format on */

static const struct {
    const char *name;
    unsigned offset;
} fields[] = {
    FIELD(rx_packets),        FIELD(tx_packets),
    FIELD(rx_bytes),          FIELD(tx_bytes),
    FIELD(rx_errors),         FIELD(tx_errors),
    FIELD(rx_dropped),        FIELD(tx_dropped),
    FIELD(multicast),         FIELD(collisions),
    FIELD(rx_length_errors),  FIELD(rx_over_errors),
    FIELD(rx_crc_errors),     FIELD(rx_frame_errors),
    FIELD(rx_fifo_errors),    FIELD(rx_missed_errors),
    FIELD(tx_aborted_errors), FIELD(tx_carrier_errors),
    FIELD(tx_fifo_errors),    FIELD(tx_window_errors),
    FIELD(rx_compressed),     FIELD(tx_heartbeat_errors),
    FIELD(tx_compressed),     FIELD(rx_nohandler),
};

static const struct nlattr *statistics(struct netlink_socket *netlink, uint32_t index)
{
    struct if_stats_msg *request =
        mnl_nlmsg_put_extra_header(netlink_request(netlink, RTM_GETSTATS, 0), sizeof *request);
    const struct nlattr *attribute;

    request->ifindex = index;
    request->filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64);
    const struct nlmsghdr *reply = netlink_ask(netlink);
    if (reply)
        mnl_attr_for_each (attribute, reply, sizeof *request)
            if (mnl_attr_get_type(attribute) == IFLA_STATS_LINK_64)
                return attribute;
    return NULL;
}

static bool field_at(const struct nlattr *statistics, unsigned offset, uint64_t *value)
{
    if (!statistics || offset + sizeof *value > statistics->nla_len - MNL_ATTR_HDRLEN)
        return false;
    memcpy(value, (const char *)statistics + MNL_ATTR_HDRLEN + offset, sizeof *value);
    return true;
}

static void fetch(struct folder_query *query)
{
    const struct nlattr *reply = statistics(query->netlink, query->device_index);

    for (unsigned i = 0; i < query->count; i++) {
        struct input *input = query->files[i].input;
        input->is_fetched = field_at(reply, query->files[i].offset, &input->fetched_reading);
    }
}

static uint64_t number_in(const char *path)
{
    return strtoull(walk_line(NULL, path).text, NULL, 10);
}

/* Whether sysfs and the socket give this interface the same index, and the same hardware address,
 * which is not all zero. */
static bool has_same_address(const struct netlink_socket *netlink, const char *name)
{
    struct line shown = walk_line(NULL, path_of("/sys/class/net/%s/address", name).text);
    struct ifreq request = {0};
    unsigned char any = 0;

    strncpy(request.ifr_name, name, IFNAMSIZ - 1);
    if (strlen(shown.text) < strlen("00:00:00:00:00:00") ||
        ioctl(netlink->fd, SIOCGIFHWADDR, &request) != 0)
        return false;
    for (size_t i = 0; i < ETH_ALEN; i++) {
        unsigned char byte = request.ifr_hwaddr.sa_data[i];
        if (byte != strtoul(shown.text + i * strlen("00:"), NULL, 16))
            return false;
        any |= byte;
    }
    return any &&
           if_nametoindex(name) == number_in(path_of("/sys/class/net/%s/ifindex", name).text);
}

/* Whether the bytes that sysfs shows as sent lie between two answers of the socket. */
static bool has_same_traffic(struct netlink_socket *netlink, uint32_t index, const char *folder)
{
    const unsigned offset = offsetof(struct rtnl_link_stats64, tx_bytes);
    uint64_t before, after;

    if (!field_at(statistics(netlink, index), offset, &before))
        return false;
    uint64_t shown = number_in(path_of("%stx_bytes", folder).text);
    if (!field_at(statistics(netlink, index), offset, &after))
        return false;
    return before && before <= shown && shown <= after;
}

static bool has_any_same_address(const struct netlink_socket *netlink)
{
    LISTING interfaces = walk_folder_unsorted(NULL, "/sys/class/net");

    for (const char *name; (name = listing_next(&interfaces));)
        if (has_same_address(netlink, name))
            return true;
    return false;
}

/* sysfs shows the network namespace of whoever mounted it, and does not say which. Every namespace
 * has an idle `lo`, so only traffic or an address proves that it is this thread's. */
static bool is_same_namespace(struct netlink_socket *netlink, uint32_t index, const char *folder)
{
    if (!netlink->is_in_sysfs_namespace)
        netlink->is_in_sysfs_namespace = has_same_traffic(netlink, index, folder);
    if (!netlink->is_in_sysfs_namespace && !netlink->has_compared_addresses) {
        netlink->has_compared_addresses = true;
        netlink->is_in_sysfs_namespace = has_any_same_address(netlink);
    }
    return netlink->is_in_sysfs_namespace;
}

static bool prepare(struct folder_query *query, const char *folder)
{
    unsigned known = 0;

    for (unsigned i = 0; i < query->count; i++) {
        for (size_t field = 0; field < COUNT_OF(fields); field++) {
            if (strcmp(query->files[i].name, fields[field].name) == 0) {
                query->files[known] = query->files[i];
                query->files[known++].offset = fields[field].offset;
                break;
            }
        }
    }
    query->count = known;
    query->device_index = number_in(path_of("%s../ifindex", folder).text);
    return query->device_index && is_same_namespace(query->netlink, query->device_index, folder);
}

const struct netlink_family net_family = {
    .protocol = NETLINK_ROUTE,
    .pattern = "/sys/devices/*/net/*/statistics/*",
    .min_files = 3,
    .prepare = prepare,
    .fetch = fetch,
};
