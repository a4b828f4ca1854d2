/* File descriptors inside someone else's program, which may close them and reuse their numbers. So
 * tare notes the identity of each file that it opens, and checks it before it trusts the number.
 *
 * Ownership: the caller owns its descriptors; descriptor_keep takes one over and gives one back.
 * Threads: any, and signal handlers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Takes the result of open or socket, and returns a descriptor or a negative errno. It is never 0,
 * 1 or 2, which a program that has closed them expects to get back. */
int descriptor_keep(int fd);

/* An identity is a hash of device and inode; 0 if nothing is there. */
uint64_t descriptor_identity(int fd);
uint64_t path_identity(const char *path);

bool descriptor_is(int fd, uint64_t identity);

/* Closes it only if it still has that identity. */
void descriptor_close(int fd, uint64_t identity);
