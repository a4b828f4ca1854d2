/* The ports of the RDMA adapters. Reading a port's state or rate queries its driver. */
#pragma once

#include "counters/catalog.h"

struct tare_port {
    const char *device, *number;
    struct line state, rate, link_layer, numa_node;
};

void tare_ports_visit(void (*visit)(const struct tare_port *port));

/* The folder of the nearest active port among those of an event's terms. A failure is logged. */
int port_nearest(const struct event *event, const char **port);
