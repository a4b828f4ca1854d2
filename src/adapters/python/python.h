/* What the C files of the extension tare._probes have in common. It uses only the stable ABI, so
 * that one binary serves every CPython from 3.6. It calls only what tare.h declares, so it works
 * with the libtare of any build.
 *
 * Ownership: a module's state, with all that it refers to, is never freed, since a block may
 * outlive the module.
 * Threads: the caller holds the interpreter's lock. */
#pragma once

#define Py_LIMITED_API 0x03060000
#include <Python.h>
#include <stdbool.h>

#include "tare.h"

/* In place of Py_RETURN_NONE, which in newer headers does not count the reference. Older
 * interpreters need that. */
static inline PyObject *none(void)
{
    Py_IncRef(Py_None);
    return Py_None;
}

/* An object belongs to one interpreter, so each import of the module has a state of its own. */
struct module_state {
    PyObject *handles; /* a dict from a name to its region */
    PyObject *region_type, *span_type;
    struct entrances *entrances;
    const struct module_state *older; /* that of the import before */
};

/* The region of this name, or 0 with an exception set. */
tare_region_t handle_of(const struct module_state *state, PyObject *name);

/* Whether the block that `frame` is entering will end before its thread runs any other code than
 * the block's. Returns -1 with an exception set. */
int block_nests(struct entrances *known, PyObject *frame);

/* An empty cache for block_nests, or NULL with an exception set. */
struct entrances *entrances_new(void);

/* Adds the types Region and Span to the module. Returns 0, or -1 with an exception set. */
int blocks_start(PyObject *module, struct module_state *state);
