#include "counters/ports.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "counters/topology.h"

void tare_ports_visit(void (*visit)(const struct tare_port *port))
{
    rdma_ports_visit(visit);
    cxi_ports_visit(visit);
}

bool port_wants_all_or_local(const struct scan *scan, const char *prefix)
{
    return scan_wants(scan, path_of("%sall:", prefix).text) ||
           scan_wants(scan, path_of("%slocal:", prefix).text);
}

void port_offer_to_all_and_local(struct scan *scan, const char *prefix, struct offer offer)
{
    bool received = strcmp(offer.leaf, "rx_bytes") == 0;
    bool listed = received || strcmp(offer.leaf, "tx_bytes") == 0;

    if (offer.term.counter.gauge || (!listed && !scan->wanted) ||
        !port_wants_all_or_local(scan, prefix))
        return;
    if (scan->only_counts) {
        if (!scan->has_counted_all_and_local[received])
            scan->count += 2;
        scan->has_counted_all_and_local[received] = true;
        return;
    }
    struct path all = path_of("%sall", prefix), local = path_of("%slocal", prefix);
    offer.is_further_term = true;
    struct offer sum = offer;
    sum.group = all.text;
    sum.location = "the sum of all ports";
    sum.link_of = NULL;
    scan_offer(scan, &sum);
    offer.group = local.text;
    offer.location = "the active port nearest the thread that adds it";
    scan_offer(scan, &offer);
}

struct port_candidate {
    const char *port;
    struct port_link link;
};

static bool has_failed(const struct native_event *event, const struct failure *failures,
                       const char *port)
{
    for (size_t i = 0; i < event->files.count; i++)
        if (failures[i].error && strcmp(event->files.items[i].term.port, port) == 0)
            return true;
    return false;
}

/* A management port may lie nearer than any port of the fabric. It is known by having less than
 * half the speed of another port, or by being Ethernet and no faster than one that is not. */
static bool is_much_worse(const struct port_link *link, const struct port_link *other)
{
    if (!link->gbps)
        return false;
    return 2 * link->gbps < other->gbps ||
           (link->ethernet && !other->ethernet && link->gbps <= other->gbps);
}

static bool is_of_fabric(const struct port_candidate *candidates, size_t count, size_t index)
{
    for (size_t i = 0; i < count; i++)
        if (is_much_worse(&candidates[index].link, &candidates[i].link))
            return false;
    return true;
}

/* The active ones, and the fastest first, which wins among ports that are equally near. */
static size_t find_candidates(const struct native_event *event, const struct failure *failures,
                              struct port_candidate *candidates)
{
    size_t count = 0;

    for (size_t i = 0; i < event->files.count; i++) {
        const char *port = event->files.items[i].term.port;
        struct port_candidate found = {.port = port, .link = event->link_of(port)};
        if (!found.link.active || has_failed(event, failures, port))
            continue;
        size_t at = count++;
        for (; at && candidates[at - 1].link.gbps < found.link.gbps; at--)
            candidates[at] = candidates[at - 1];
        candidates[at] = found;
    }
    return count;
}

/* Lists the fabric's ports and their adapters, and returns the index of the nearest. */
static int choose(const struct port_candidate *candidates, size_t count, const char **ports,
                  char **adapters)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        if (!is_of_fabric(candidates, count, i))
            continue;
        ports[kept] = candidates[i].port;
        adapters[kept] = strndup(candidates[i].port, candidates[i].link.adapter_length);
        if (!adapters[kept])
            return -ENOMEM;
        kept++;
    }
    return kept ? topology_nearest((const char *const *)adapters, kept) : -ENETDOWN;
}

int port_nearest(const struct native_event *event, const struct failure *failures,
                 const char **port)
{
    size_t most = event->files.count;
    struct port_candidate *candidates = calloc(most, sizeof *candidates);
    const char **ports = calloc(most, sizeof *ports);
    char **adapters = calloc(most, sizeof *adapters);
    int nearest = -ENOMEM;

    if (candidates && ports && adapters)
        nearest = choose(candidates, find_candidates(event, failures, candidates), ports, adapters);
    if (nearest >= 0)
        *port = ports[nearest];
    for (size_t i = 0; adapters && i < most; i++)
        free(adapters[i]);
    free(adapters);
    free(ports);
    free(candidates);
    return MIN(nearest, 0);
}

void port_explain_failure(const struct reason *reason, const struct native_event *event, int error)
{
    if (error == -ENETDOWN)
        GIVE_REASON(
            reason,
            "%s: no port that has it is active (`tare list` shows their states); bring a link "
            "up, or name a port",
            event->name);
    else
        GIVE_REASON(reason, "%s: cannot find the nearest port: %s; name a port", event->name,
                    tare_error_text(error));
}
