/* Only the stable ABI, so that one binary serves every CPython from 3.6. The module calls only what
 * tare.h declares, so it works with the libtare of any build. */
#pragma once

#define Py_LIMITED_API 0x03060000
#include <Python.h>
#include <stdbool.h>

#include "tare.h"

/* Newer headers leave the count out of Py_RETURN_NONE, which older interpreters need. */
static inline PyObject *none(void)
{
    Py_IncRef(Py_None);
    return Py_None;
}

/* An object belongs to one interpreter, so each import has its own. A block may outlive the module,
 * so this is never freed. */
struct state {
    PyObject *handles; /* by name */
    PyObject *region_type, *span_type;
    struct entrances *entrances;
    const struct state *older;
};

/* Returns 0 with an exception set. */
tare_region_t handle_of(const struct state *state, PyObject *name);

/* Whether the block that `frame` is entering will end before its thread runs any other code than
 * the block's. Returns -1 with an exception set. */
int block_nests(struct entrances *known, PyObject *frame);

/* Returns NULL with an exception set. */
struct entrances *entrances_new(void);

/* Returns -1 with an exception set. */
int blocks_start(PyObject *module, struct state *state);
