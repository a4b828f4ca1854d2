/* Turns the symbol of a C++ function into its name as a programmer writes it.
 *
 * Ownership: it writes into the caller's buffer.
 * Threads: any thread may call it. It calls no malloc, and takes much stack instead. */
#pragma once

#include "format/format.h"

/* Any other symbol is copied as it is. */
void tare_demangle(char name[TRACE_TEXT_MAX + 1], const char *symbol);
