/* A site that is not in its first slot takes the slow path on every call. So keys for one address
 * must not compete for a slot. */
#include "timing/sites.h"

#include "support/test.h"

static struct site_slot slots[2 * TRACE_NAMES_MAX];
static const struct site_table table = {.last = 2 * TRACE_NAMES_MAX - 1, .slots = slots};
static const uintptr_t address = 0x555555555481;

static void take_first_slot(uint64_t key)
{
    struct site_slot *slot = site_first_slot_in(&table, key);

    ck_assert_uint_eq(slot->key, 0);
    slot->key = key;
}

TEST(each_tag_has_its_own_first_slot)
{
    for (unsigned tag = 0; tag < 1U << (64 - SITE_TAG_SHIFT); tag++)
        take_first_slot(site_key(tag, address));
}

TEST(the_frames_of_an_mpi_call_leave_it_its_first_slot)
{
    take_first_slot(site_key(SITE_MPI, address));
    /* A frame's key has the number of the MPI function between the address and the tag. */
    for (uintptr_t function = 0; function < 1024; function++)
        take_first_slot(site_key(SITE_MPI_FRAME, address + (function << 48)));
}
