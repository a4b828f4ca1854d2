/* Tells builds of tare apart. Its libraries and plugins share private functions and structs, so
 * they work together only if they were built from the same source.
 *
 * Ownership: the texts are constants of their libraries.
 * Threads: any, and signal handlers. */
#pragma once

/* A hash of that source. Each part has its own copy, and a plugin exports it. */
extern const char tare_build[];

/* The `tare_build` of libtare. Release 1.0 lacks this function. */
const char *tare_library_build(void);

/* A format for tare_log, which takes the paths of the two parts. */
#define BUILDS_DIFFER                                                                              \
    "%s and %s come from different builds, so what needs both is not measured; use one "           \
    "installation of tare"
