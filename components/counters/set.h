/* A set is a group of counter events that are started and read together. These are the functions of
 * struct tare_source that the infiniband and sysfs sources have in common.
 *
 * From a set down to the kernel:
 *
 *   slot         one event in the set: a sum of terms, each with the set's own baseline   slot.h
 *   accumulator  one counter's rise, across wraps and resets; terms refer to it    accumulator.h
 *   input        one file, whose text feeds one accumulator or several                   input.h
 *   file reader  all the inputs of the set, or of all sampled sets                 file_reader.h
 *   event file   an input's descriptor, which all sets and threads share          native_event.h
 *
 * Ownership: set_destroy frees a set, and closes the files that no other set uses.
 * Threads: one at a time changes a set. Reading takes no lock, and is safe in a signal handler. The
 * exception is a sampled set, in set_read_fresh and in its first read after a fork. */
#pragma once

#include "counters/native_table.h"

enum {
    COUNTER_SET_MAX = 4096
};

struct slot_term;

struct tare_set *set_create(struct native_table *table);
void set_destroy(struct tare_set *handle);
int set_add(struct tare_set *handle, int code);
int set_check(struct native_table *table, int code, char *reason, size_t size);
void set_remove(struct tare_set *handle, int slot);
int set_start(struct tare_set *handle);
int set_reset(struct tare_set *handle);
void set_stop(struct tare_set *handle);
int set_read(struct tare_set *handle, const long long **values);
int set_read_or(struct tare_set *handle, const long long **values, int failure);
int set_read_fresh(struct tare_set *handle, const long long **values);
int set_status(const struct tare_set *handle, int slot);
void set_tolerate_failures(struct tare_set *handle);

/* The rest is for the counters of regions, which read a set at less cost than set_read has. The set
 * must be running, have no free slot, and be used by one thread. Neither way of reading is a
 * point of cancellation. */

/* The slot's only term, if the caller can read the whole set inline: by input_read on each term's
 * input, and then slot_term_value. NULL if the set needs set_refresh instead. */
const struct slot_term *set_inline_term(const struct tare_set *handle, int slot);

/* Reads the set's files. */
void set_refresh(struct tare_set *handle);

/* After set_refresh, or an input_read that returned false: gives the slot's value, and returns its
 * flags as slot_take_status does. */
unsigned set_take_slot(struct tare_set *handle, int slot, int64_t *value);

/* Makes the values count on from what the files show, and not from 0, so that the sets of other
 * threads and processes agree with this one. */
void set_count_as_shown(struct tare_set *handle);

/* How old a value of the slot may be, or 0. */
uint64_t set_renewal_ns(const struct tare_set *handle, int slot);

/* Equal for slots that read the same files. */
uint64_t set_files_hash(const struct tare_set *handle, int slot);
