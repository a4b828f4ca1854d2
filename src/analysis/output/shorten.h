/* Makes a long name fit a column, and keeps what identifies it. Texts must be valid UTF-8.
 *
 * Ownership: the caller frees the result.
 * Threads: it has no state. */
#pragma once

/* In characters. */
int text_width(const char *text);

/* Leaves out, as far as it must and in this order: parameters, template arguments, leading
 * namespaces, and then the end of what stands before a trailing FILE:LINE.  */
char *text_shortened(const char *text, int width);
