/* Tells a block that nests from one that may be suspended, by its entrance: the instruction that
 * calls its __enter__. tare/_entrances.py reads the bytecode, and this file remembers the
 * answers. */
#include "adapters/python/python.h"

#include <stdlib.h>

#include "base/array.h"

/* As in _entrances.py, which explains them. */
enum entrance {
    CALL,
    CLOSED_WITH,
    SUSPENDED_WITH,
    IN_ENTER_METHOD,
    IN_CONTEXTMANAGER
};

struct cached_entrance {
    PyObject *code; /* a reference, so that no other code gets its address */
    long offset;
    enum entrance entrance;
};

struct entrances {
    PyObject *classify;                  /* the function of _entrances.py */
    PyObject *f_code, *f_lasti, *f_back; /* the names of a frame's attributes */
    struct cached_entrance cache[1024];
};

/* Takes over the reference to `code`. Returns the entrance, or -1 with an exception set. */
static int classify_and_cache(PyObject *classify, struct cached_entrance *cached, PyObject *code,
                              long offset)
{
    PyObject *answer = PyObject_CallFunction(classify, "Ol", code, offset);

    if (!answer) {
        Py_DecRef(code);
        return -1;
    }
    int entrance = (int)PyLong_AsLong(answer);
    PyObject *replaced = cached->code;

    *cached = (struct cached_entrance){.code = code, .offset = offset, .entrance = entrance};
    Py_DecRef(replaced);
    Py_DecRef(answer);
    return entrance;
}

static struct cached_entrance *cache_slot(struct entrances *known, const PyObject *code,
                                          long offset)
{
    enum {
        OBJECT_ALIGNMENT = 16,
        INSTRUCTION_SIZE = 2
    };
    uintptr_t hash = (uintptr_t)code / OBJECT_ALIGNMENT + offset / INSTRUCTION_SIZE;

    return &known->cache[hash % COUNT_OF(known->cache)];
}

static int entrance_of(struct entrances *known, PyObject *frame)
{
    PyObject *number = PyObject_GetAttr(frame, known->f_lasti);

    if (!number)
        return -1;
    long offset = PyLong_AsLong(number);
    Py_DecRef(number);
    PyObject *code = PyObject_GetAttr(frame, known->f_code);
    if (!code)
        return -1;
    struct cached_entrance *cached = cache_slot(known, code, offset);
    if (cached->code != code || cached->offset != offset)
        return classify_and_cache(known->classify, cached, code, offset);
    Py_DecRef(code);
    return cached->entrance;
}

/* The caller of a running frame is running too, which keeps it alive. */
static PyObject *caller_of(const struct entrances *known, PyObject *frame)
{
    PyObject *caller = PyObject_GetAttr(frame, known->f_back);

    Py_DecRef(caller);
    return caller == Py_None ? NULL : caller;
}

/* Where the block is entered inside a context manager of the program's own, the answer is that of
 * the with statement which uses the manager, further up the stack. */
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

static bool fill_in(struct entrances *known)
{
    PyObject *module = PyImport_ImportModule("tare._entrances");

    if (!module)
        return false;
    known->classify = PyObject_GetAttrString(module, "classify");
    Py_DecRef(module);
    if (!known->classify)
        return false;
    known->f_code = PyUnicode_InternFromString("f_code");
    if (!known->f_code)
        return false;
    known->f_lasti = PyUnicode_InternFromString("f_lasti");
    if (!known->f_lasti)
        return false;
    known->f_back = PyUnicode_InternFromString("f_back");
    return known->f_back;
}

struct entrances *entrances_new(void)
{
    struct entrances *known = calloc(1, sizeof *known);

    if (!known) {
        PyErr_NoMemory();
        return NULL;
    }
    if (!fill_in(known)) {
        free(known);
        return NULL;
    }
    return known;
}
