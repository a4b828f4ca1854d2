/* What keeps tare's libraries out of a program. */
#pragma once

/* For a word of a command line: a phrase such as "is linked statically", or NULL if the word names
 * no program, or one that can be entered. */
const char *program_obstacle(const char *word);
