/* Finds the function at an address of a program or library on disk, from its symbols or those of
 * its separate debugging file. Addresses are as the file has them, and not as it is loaded.
 *
 * Ownership: tare_binary_open maps the files, and all texts last until tare_binary_close.
 * Threads: any number may read an open binary. Nothing here calls malloc or takes a lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct binary;
struct elf_file;

/* A stamp is a hash of size and time, which differs between two builds of a file. 0 if there is no
 * such file. */
uint64_t tare_binary_stamp(const char *path);

/* NULL if it is no ELF file of this machine's kind, or its stamp is another. */
struct binary *tare_binary_open(const char *path, uint64_t stamp);
void tare_binary_close(struct binary *binary);

const char *binary_path(const struct binary *binary);
const struct elf_file *binary_file(const struct binary *binary);

/* The file that has its debugging information, which may be itself. */
const char *tare_binary_debug_path(const struct binary *binary);

/* The symbol of the function that holds `address`, or NULL. `is_entry` tells whether the function
 * starts there. */
const char *binary_function_at(const struct binary *binary, uint64_t address, bool *is_entry);
