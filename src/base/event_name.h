/* Any text as a part of an event's name. Both are safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Percent-encodes what PAPI's lists or a terminal cannot carry. A label that would not fit in
 * `size`, which is above 20, keeps its start and ends in '~' and a hash of the whole text. */
void tare_event_label(char *label, size_t size, const char *text);

/* Decodes `length` bytes into `text`, which has room for one more. False for a bad escape. */
bool tare_event_unlabel(char *text, const char *label, size_t length);
