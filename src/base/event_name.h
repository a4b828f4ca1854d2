/* Turns any text, such as a region's name, into a label that can be part of an event's name, and
 * back.
 *
 * Ownership: the caller gives the buffers.
 * Threads: any, and signal handlers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Percent-encodes what PAPI's lists or a terminal cannot carry. A label that would not fit in
 * `size`, which is above 20, keeps its start and ends in '~' and a hash of the whole text. */
void tare_event_label(char *label, size_t size, const char *text);

/* Decodes `length` bytes into `text`, which has room for one more. False for a bad escape. */
bool tare_event_unlabel(char *text, const char *label, size_t length);
