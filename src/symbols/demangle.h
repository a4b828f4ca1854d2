#pragma once

#include "format/format.h"

/* Copies a symbol as a C++ programmer writes it, or else as it is. It calls no malloc, and takes
 * much stack instead. */
void tare_demangle(char name[TRACE_TEXT_MAX + 1], const char *symbol);
