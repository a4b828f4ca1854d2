// SPDX-License-Identifier: GPL-2.0
/* Test-only RDMA device with no data path, so that the real ib_core serves
 * counters/ and hw_counters/ from values and delays that a test chooses.
 * Load it in the guest only. */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_verbs.h>

#define P(type, name, init)                                                                        \
    static type name = init;                                                                       \
    module_param(name, type, 0644)
P(int, ext, 1);      /* 0 legacy, 1 extended width, 2 extended without IETF */
P(int, sw, 0);       /* be a switch */
P(int, nhw, 25);     /* hw counters, at most 512 */
P(int, opt, 0);      /* add an optional counter, and refresh as mlx5 does */
P(int, delay_us, 0); /* sleep per query, standing in for firmware */
P(int, fail, 0);     /* make queries fail */
P(int, fill, 0);     /* byte that fills every PMA reply */
P(int, queries, 0);  /* queries served (not atomic) */

struct fake {
    struct ib_device ib;
};
static struct fake *dev;
static struct rdma_stat_desc descs[513];
static char names[513][16];

static int firmware(void)
{
    queries++;
    if (delay_us)
        usleep_range(delay_us, delay_us);
    return fail;
}

static __be16 width_capability(void)
{
    switch (ext) {
    case 1:
        return IB_PMA_CLASS_CAP_EXT_WIDTH;
    case 2:
        return IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
    default:
        return 0;
    }
}

static int mad(struct ib_device *d, int flags, u32 port, const struct ib_wc *wc,
               const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out, size_t *size,
               u16 *pkey)
{
    struct ib_class_port_info *cpi = (void *)(out->data + 40);

    if (in->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO)
        cpi->capability_mask = width_capability();
    else if (firmware())
        return IB_MAD_RESULT_FAILURE;
    else
        memset(out->data + 40, fill, 192);
    return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static struct rdma_hw_stats *port_stats(struct ib_device *d, u32 port)
{
    struct rdma_hw_stats *s = rdma_alloc_hw_stats_struct(descs, nhw + !!opt, 10);

    if (s && opt)
        set_bit(nhw, s->is_disabled);
    return s;
}

static struct rdma_hw_stats *dev_stats(struct ib_device *d)
{
    return port_stats(d, 0);
}

static int get_stats(struct ib_device *d, struct rdma_hw_stats *s, u32 port, int i)
{
    int n;

    if (firmware())
        return -EIO;
    for (n = 0; n < nhw; n++)
        s->value[n] = queries;
    return i > 0 && i < nhw ? nhw : s->num_counters;
}

static int q_dev(struct ib_device *d, struct ib_device_attr *a, struct ib_udata *u)
{
    return 0;
}
static int q_gid(struct ib_device *d, u32 p, int i, union ib_gid *g)
{
    memset(g, 0, sizeof(*g));
    return 0;
}
static int q_pkey(struct ib_device *d, u32 p, u16 i, u16 *k)
{
    *k = 0xffff;
    return 0;
}

static int q_port(struct ib_device *d, u32 p, struct ib_port_attr *a)
{
    a->state = IB_PORT_ACTIVE;
    a->active_width = IB_WIDTH_4X;
    a->active_speed = IB_SPEED_EDR;
    a->gid_tbl_len = a->pkey_tbl_len = 1;
    return 0;
}

static int immutable(struct ib_device *d, u32 p, struct ib_port_immutable *m)
{
    m->gid_tbl_len = m->pkey_tbl_len = 1;
    m->core_cap_flags = RDMA_CORE_CAP_PROT_IB;
    return 0;
}

static const struct ib_device_ops ops = {
    .owner = THIS_MODULE,
    .query_device = q_dev,
    .query_port = q_port,
    .query_gid = q_gid,
    .query_pkey = q_pkey,
    .get_port_immutable = immutable,
    .process_mad = mad,
    .get_hw_stats = get_stats,
    .alloc_hw_port_stats = port_stats,
    .alloc_hw_device_stats = dev_stats,
};

static int __init start(void)
{
    int i, err;

    if (nhw < 1 || nhw > 512)
        return -EINVAL;
    for (i = 0; i <= nhw; i++) {
        sprintf(names[i], i == 1 ? "Odd name%d,32" : "counter_%03d", i);
        descs[i].name = names[i];
    }
    descs[nhw].flags = IB_STAT_FLAG_OPTIONAL;
    dev = ib_alloc_device(fake, ib);
    if (!dev)
        return -ENOMEM;
    dev->ib.node_type = sw ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA;
    dev->ib.is_switch = !!sw;
    dev->ib.phys_port_cnt = 1;
    ib_set_device_ops(&dev->ib, &ops);
    err = ib_register_device(&dev->ib, "fake%d", NULL);
    if (err)
        ib_dealloc_device(&dev->ib);
    return err;
}

static void __exit stop(void)
{
    ib_unregister_device(&dev->ib);
    ib_dealloc_device(&dev->ib);
}
module_init(start);
module_exit(stop);
MODULE_LICENSE("GPL");
