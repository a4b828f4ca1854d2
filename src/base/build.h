/* Parts of tare share private functions and structs, so they work together only if they were built
 * from the same source. */
#pragma once

/* A hash of that source. Each part has its own copy, and a plugin exports it. */
extern const char tare_build[];

/* That of libtare. Release 1.0 lacks this function. */
const char *tare_library_build(void);

/* For the paths of two parts. */
#define BUILDS_DIFFER                                                                              \
    "%s and %s come from different builds, so what needs both is not measured; use one "           \
    "installation of tare"
