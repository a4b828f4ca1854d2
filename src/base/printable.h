/* What a terminal may be shown. Safe in a signal handler, and the same in every locale. */
#pragma once

#include <stddef.h>

/* The bytes of the character that `text` starts with. 0 for a control character, NUL and C1
 * included, and for what is not valid UTF-8. */
size_t tare_printable_length(const char *text);

/* Replaces every other byte by '?'. */
void tare_make_printable(char *text);
