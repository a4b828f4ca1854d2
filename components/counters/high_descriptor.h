/* Numbers for descriptors that are read with no check. A program that closes all descriptors gets
 * the lowest numbers for its next files, so ours lie far above: a read then fails, and does not see
 * the program's file. For the same reason no number is given out twice, even if the program has
 * closed it. All of it is safe in a signal handler. */
#pragma once

/* Moves `fd` to `wanted` or a higher number; -1 leaves the choice. Where the limit has no room, the
 * number is a low one. Returns it or a negative errno; either way the caller no longer has `fd`. */
int high_descriptor_take(int fd, int wanted);

/* The same, but it never takes a low number, which the program may need. */
int high_descriptor_take_only(int fd);

/* Lets the number be given out again. It closes nothing, and accepts -1. */
void high_descriptor_release(int number);
