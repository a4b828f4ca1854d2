/* Hands the terminal to a command that makes its own process group, as timeout(1) does. Started
 * by a shell, such a command already leads the group that has the terminal, and keeps it. Under
 * tare it has to be given the terminal.
 *
 * Ownership: terminal_close closes the descriptor of terminal_open.
 * Threads: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The controlling terminal, or -1 if there is none that is tare's to give. */
int terminal_open(void);

/* If the command has left tare's group, and that is in the foreground, gives the terminal to the
 * command and returns true. */
bool terminal_follow(int terminal, pid_t command);

/* Takes the terminal back from the command. Accepts -1. */
void terminal_close(int terminal, pid_t command);
