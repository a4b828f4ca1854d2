/* What the ports of all kinds of adapter share: the events `all` and `local`. */
#pragma once

#include "counters/failure.h"
#include "counters/scan.h"

/* Finding these out may query the driver. */
struct port_link {
    bool active, ethernet;
    double gbps;        /* 0 if unknown */
    int adapter_length; /* of the part of the port's folder that is the adapter's */
};

/* A port's counter, offered to PREFIXall:LEAF and PREFIXlocal:LEAF. The offer's term names the
 * port, and `link_of` is set. Only tx_bytes and rx_bytes are listed; others can be asked for. */
void port_offer_to_summaries(struct scan *scan, const char *prefix, struct offer offer);

/* Whether the scan is after either. */
bool port_summaries_wanted(const struct scan *scan, const char *prefix);

/* The folder of the nearest port of the fabric, among those of the event's files that have no
 * failure. -ENETDOWN if none is active. */
int port_nearest(const struct native_event *event, const struct failure *failures,
                 const char **port);

/* Logs that error, and returns it. */
int port_explain(const struct native_event *event, int error);

/* A row of `tare list`. */
struct tare_port {
    const char *device, *number;
    struct line state, rate, link_layer, numa_node;
};

void tare_ports_visit(void (*visit)(const struct tare_port *port));
void rdma_ports_visit(void (*visit)(const struct tare_port *port));
void cxi_ports_visit(void (*visit)(const struct tare_port *port));
