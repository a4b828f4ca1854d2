/* Gives high numbers to the descriptors that are read with no check that they are still ours. A
 * program that closes all descriptors gets the lowest numbers for its next files, so a read of
 * ours then fails, and does not see the program's file. For the same reason no number is given
 * out again until it is released, even if the program has closed it.
 *
 * Ownership: it allocates nothing. The caller closes the descriptor, and releases its number.
 * Threads: any thread may call it, also from a signal handler. */
#pragma once

/* Moves `fd` to `wanted` or a higher number; with -1, to any high one. Where the limit has no room,
 * the number is a low one. Returns it or a negative errno; either way the caller no longer has
 * `fd`. */
int high_descriptor_take(int fd, int wanted);

/* The same, but it never takes a low number, which the program may need. */
int high_descriptor_take_only(int fd);

/* Lets the number be given out again. It closes nothing, and accepts -1. */
void high_descriptor_release(int number);
