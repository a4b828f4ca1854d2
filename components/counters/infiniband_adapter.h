/* What the identity files of an RDMA adapter say about it. An `adapter` or a `port` is the path
 * of its folder.
 *
 * Ownership: it keeps no memory.
 * Threads: any thread may call it, but not from a signal handler. */
#pragma once

#include "counters/ports.h"

#define RDMA_CLASS "class/infiniband"

/* Sites rename adapters, so the name stands for the driver only where sysfs has no link to that. */
struct line adapter_driver(const char *adapter);

/* The interface through which Soft-RoCE sends; empty for other adapters. */
struct line adapter_interface(const char *adapter);

/* Whether it is the subnet management (SMI) device of a multi-plane adapter, whose ports repeat the
 * traffic of their parent. `devices` lists the folder `class`, and `ports` counts the device's. */
bool adapter_is_sub_device(const char *class, const struct listing *devices, const char *device,
                           int ports);

struct port_link rdma_link_of(const char *port);

/* If there are adapters and none has counters, writes why and returns true. */
bool adapters_explain_no_counters(char *reason, size_t size);
