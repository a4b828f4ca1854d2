/* Counts the events that could not be measured, by cause, so that they can be reported at exit.
 *
 * Ownership: it allocates nothing, and the texts are constants.
 * Threads: any, and signal handlers. */
#pragma once

enum loss {
    LOST_TO_REENTRY,
    LOST_TO_DEPTH,
    LOST_TO_MEMORY,
    LOST_TO_NAME,
    LOST_TO_LONE_END,
    LOST_TO_CLOCK,
    LOSS_KINDS
};

void lose_event(enum loss cause);
unsigned long long losses_of(enum loss cause);
const char *loss_text(enum loss cause);
void losses_forget(void); /* in the child of a fork */
