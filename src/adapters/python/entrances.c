/* Tells a block that nests from one that may be suspended, by the instruction that enters it.
 * tare/_entrances.py reads the bytecode, and this remembers its answers. */
#include "adapters/python/python.h"

#include <stdlib.h>

#include "base/array.h"

/* As in _entrances.py. */
enum entrance {
    CALL,
    CLOSED_WITH,
    SUSPENDED_WITH,
    IN_ENTER_METHOD,
    IN_CONTEXTMANAGER
};

struct place {
    PyObject *code; /* held, so that no other code gets its address */
    long offset;
    enum entrance entrance;
};

struct entrances {
    PyObject *classify, *f_code, *f_lasti, *f_back;
    struct place places[1024];
};

/* Takes over `code`. */
static int learn(PyObject *classify, struct place *place, PyObject *code, long offset)
{
    PyObject *answer = PyObject_CallFunction(classify, "Ol", code, offset), *unwanted = code;
    int entrance = answer ? (int)PyLong_AsLong(answer) : -1;

    if (answer) {
        unwanted = place->code;
        *place = (struct place){code, offset, entrance};
    }
    Py_DecRef(unwanted);
    Py_DecRef(answer);
    return entrance;
}

static int entrance_of(struct entrances *known, PyObject *frame)
{
    PyObject *number = PyObject_GetAttr(frame, known->f_lasti);
    PyObject *code = number ? PyObject_GetAttr(frame, known->f_code) : NULL;
    long offset = number ? PyLong_AsLong(number) : 0;

    Py_DecRef(number);
    if (!code)
        return -1;
    struct place *place =
        &known->places[((uintptr_t)code / 16 + offset / 2) % COUNT_OF(known->places)];
    if (place->code != code || place->offset != offset)
        return learn(known->classify, place, code, offset);
    Py_DecRef(code);
    return place->entrance;
}

/* The caller of a running frame is running too, which keeps it alive. */
static PyObject *caller_of(const struct entrances *known, PyObject *frame)
{
    PyObject *caller = PyObject_GetAttr(frame, known->f_back);

    Py_DecRef(caller);
    return caller == Py_None ? NULL : caller;
}

/* A context manager of the program's own passes the question on to its user. */
int block_nests(struct entrances *known, PyObject *frame)
{
    for (bool is_generator = false; frame; frame = caller_of(known, frame)) {
        int entrance = entrance_of(known, frame);
        if (entrance < 0)
            return -1;
        if (entrance == CALL || (is_generator && entrance != IN_CONTEXTMANAGER))
            return false;
        if (entrance == CLOSED_WITH)
            return true;
        is_generator = entrance == SUSPENDED_WITH;
    }
    return PyErr_Occurred() ? -1 : false;
}

struct entrances *entrances_new(void)
{
    struct entrances *known = calloc(1, sizeof *known);
    PyObject *module = known ? PyImport_ImportModule("tare._entrances") : PyErr_NoMemory();
    bool is_ready = known && module &&
                    (known->classify = PyObject_GetAttrString(module, "classify")) &&
                    (known->f_code = PyUnicode_InternFromString("f_code")) &&
                    (known->f_lasti = PyUnicode_InternFromString("f_lasti")) &&
                    (known->f_back = PyUnicode_InternFromString("f_back"));

    Py_DecRef(module);
    if (is_ready)
        return known;
    free(known);
    return NULL;
}
