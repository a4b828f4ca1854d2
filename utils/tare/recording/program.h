/* Finds out why tare's libraries cannot be preloaded into a program.
 *
 * Ownership: its results are static texts.
 * Threads: any, while the environment does not change. */
#pragma once

/* For a word of a command line: a phrase such as "is linked statically", or NULL if the word names
 * no program, or one that can load them. */
const char *program_obstacle(const char *word);
