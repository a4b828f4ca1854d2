/* Tells what a terminal may be shown from control characters and broken UTF-8, the same way in
 * every locale.
 *
 * Ownership: it allocates nothing.
 * Threads: any, and signal handlers. */
#pragma once

#include <stddef.h>

/* The bytes of the character that `text` starts with. 0 for a control character, NUL and C1
 * included, and for what is not valid UTF-8. */
size_t tare_printable_length(const char *text);

/* Replaces each byte that is no part of a printable character by '?'. */
void tare_make_printable(char *text);
