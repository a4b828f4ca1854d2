/* A command such as timeout(1) makes its own process group. Started by a shell it leads the group
 * that has the terminal, and keeps it; under tare it has to be given the terminal. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The controlling terminal, or -1 if there is none that is tare's to give. */
int terminal_open(void);

/* Gives it to the command if that has left tare's group in the foreground, and says whether. */
bool terminal_follow(int terminal, pid_t command);

/* Takes it back. */
void terminal_close(int terminal, pid_t command);
