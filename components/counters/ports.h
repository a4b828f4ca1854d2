/* What the ports of all kinds of network adapter have in common: the events `all`, which sums
 * the ports, and `local`, which reads the one nearest the calling thread; and the rows of `tare
 * list`.
 *
 * Ownership: it keeps no memory. A row lasts for the call of `visit`.
 * Threads: what takes a scan or an event needs the lock of lock.h. Any thread may visit the
 * ports. */
#pragma once

#include "counters/failure.h"
#include "counters/scan.h"

/* The state of a port's link. Finding it out may query the driver. */
struct port_link {
    bool active, ethernet;
    double gbps;        /* 0 if unknown */
    int adapter_length; /* of the part of the port's folder that is the adapter's */
};

/* A port's counter, offered to PREFIXall:LEAF and PREFIXlocal:LEAF. The offer's term names the
 * port, and `link_of` is set. Only tx_bytes and rx_bytes are listed; others can be asked for. */
void port_offer_to_all_and_local(struct scan *scan, const char *prefix, struct offer offer);

/* Whether the scan wants events of PREFIXall or PREFIXlocal. */
bool port_wants_all_or_local(const struct scan *scan, const char *prefix);

/* Sets `port` to the folder of the nearest active port that has a file of the event. It passes over
 * management ports, and those with an entry in `failures`. -ENETDOWN if none is left. */
int port_nearest(const struct native_event *event, const struct failure *failures,
                 const char **port);

/* For an error of port_nearest. */
void port_explain_failure(const struct reason *reason, const struct native_event *event, int error);

/* A row of `tare list`. */
struct tare_port {
    const char *device, *number;
    struct line state, rate, link_layer, numa_node;
};

/* Calls `visit` for each port: of all adapters, or of one kind. */
void tare_ports_visit(void (*visit)(const struct tare_port *port));
void rdma_ports_visit(void (*visit)(const struct tare_port *port));
void cxi_ports_visit(void (*visit)(const struct tare_port *port));
