/* An interface's statistics, by RTM_GETSTATS. */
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

static const struct nlattr *statistics(struct link *link, uint32_t index)
{
    struct if_stats_msg *wish =
        mnl_nlmsg_put_extra_header(link_request(link, RTM_GETSTATS, 0), sizeof *wish);
    const struct nlattr *attribute;

    wish->ifindex = index;
    wish->filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64);
    const struct nlmsghdr *reply = link_ask(link);
    if (reply)
        mnl_attr_for_each (attribute, reply, sizeof *wish)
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

static void fetch(struct bundle *bundle)
{
    const struct nlattr *reply = statistics(bundle->link, bundle->index);

    for (struct member *member = bundle->members; member < bundle->members + bundle->count;
         member++)
        member->input->fetched = field_at(reply, member->place, &member->input->reading);
}

static uint64_t number_in(const char *path)
{
    return strtoull(walk_line(&(struct walk){0}, path).text, NULL, 10);
}

/* Whether sysfs shows the socket's interface of this name, with the same index and a real address.
 */
static bool is_witness(const struct link *link, const char *name)
{
    struct line shown =
        walk_line(&(struct walk){0}, path_of("/sys/class/net/%s/address", name).text);
    struct ifreq request = {0};
    unsigned char any = 0;

    strncpy(request.ifr_name, name, IFNAMSIZ - 1);
    if (strlen(shown.text) < 17 || ioctl(link->fd, SIOCGIFHWADDR, &request) != 0)
        return false;
    for (size_t i = 0; i < 6; i++) {
        unsigned char byte = request.ifr_hwaddr.sa_data[i];
        if (byte != strtoul(shown.text + 3 * i, NULL, 16))
            return false;
        any |= byte;
    }
    return any &&
           if_nametoindex(name) == number_in(path_of("/sys/class/net/%s/ifindex", name).text);
}

static bool has_same_traffic(struct link *link, uint32_t index, const char *folder)
{
    const unsigned offset = offsetof(struct rtnl_link_stats64, tx_bytes);
    uint64_t before, after;

    if (!field_at(statistics(link, index), offset, &before))
        return false;
    uint64_t shown = number_in(path_of("%stx_bytes", folder).text);
    return field_at(statistics(link, index), offset, &after) && before && before <= shown &&
           shown <= after;
}

/* sysfs shows the network namespace of whoever mounted it, and does not say which. Every namespace
 * has an idle `lo`, so only traffic or an address proves that it is this thread's. */
static bool is_same_namespace(struct link *link, uint32_t index, const char *folder)
{
    if (link->same_namespace || (link->same_namespace = has_same_traffic(link, index, folder)) ||
        link->witnesses_asked)
        return link->same_namespace;
    link->witnesses_asked = true;
    LISTING interfaces = walk_folder_unsorted(&(struct walk){0}, "/sys/class/net");
    for (const char *name; !link->same_namespace && (name = listing_next(&interfaces));)
        link->same_namespace = is_witness(link, name);
    return link->same_namespace;
}

static bool prepare(struct bundle *bundle, const char *folder)
{
    unsigned known = 0;

    for (unsigned i = 0; i < bundle->count; i++) {
        for (size_t field = 0; field < COUNT_OF(fields); field++) {
            if (strcmp(bundle->members[i].name, fields[field].name) == 0) {
                bundle->members[known] = bundle->members[i];
                bundle->members[known++].place = fields[field].offset;
                break;
            }
        }
    }
    bundle->count = known;
    bundle->index = number_in(path_of("%s../ifindex", folder).text);
    return bundle->index && is_same_namespace(bundle->link, bundle->index, folder);
}

const struct family net_family = {NETLINK_ROUTE, "/sys/devices/*/net/*/statistics/*", 3, prepare,
                                  fetch};
