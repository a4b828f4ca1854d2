/* The option --region-events: checks its list before the command starts, and passes it on as
 * TARE_REGION_EVENTS.
 *
 * Ownership: the caller frees the list.
 * Threads: tare's main thread only. It changes the environment. */
#pragma once

/* Appends to a list from malloc, which starts as NULL. */
void region_events_add(char **list, const char *more);

/* Tries the events as the program will, and then sets the variable. Accepts NULL. A failure is
 * logged. */
int region_events_pass_on(const char *list);
