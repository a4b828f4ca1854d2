/* What an RDMA adapter's identity files say about it. */
#pragma once

#include "counters/ports.h"

#define RDMA_CLASS "class/infiniband"

/* Sites rename adapters, so the name stands for the driver only where sysfs has no link to that. */
struct line adapter_driver(const char *adapter);

/* The interface through which Soft-RoCE sends; empty for other adapters. */
struct line adapter_interface(const char *adapter);

/* A multi-plane adapter's SMI device, whose ports repeat the traffic of their parent. */
bool adapter_is_sub_device(const char *class, const struct listing *devices, const char *device,
                           int ports);

struct port_link rdma_link_of(const char *port);

/* Writes why an adapter has no counters, if there is such an adapter. */
bool adapters_explain_bare(char *reason, size_t size);
