/* Tells a block that nests from one that may be suspended, by the instruction that enters it.
 * tare/_entrances.py reads the bytecode, and this remembers its answers. */
#include "adapters/python/python.h"

#include "base/array.h"

/* As in _entrances.py. */
enum entrance {
    CALL,
    CLOSED_WITH,
    SUSPENDED_WITH,
    IN_ENTER_METHOD,
    IN_CONTEXTMANAGER
};

static struct place {
    PyObject *code; /* held, so that no other code gets its address */
    long offset;
    enum entrance entrance;
} places[1024];

static PyObject *classify, *f_code, *f_lasti, *f_back;

/* Takes over `code`. */
static int learn(struct place *place, PyObject *code, long offset)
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

static int entrance_of(PyObject *frame)
{
    PyObject *number = PyObject_GetAttr(frame, f_lasti);
    PyObject *code = number ? PyObject_GetAttr(frame, f_code) : NULL;
    long offset = number ? PyLong_AsLong(number) : 0;

    Py_DecRef(number);
    if (!code)
        return -1;
    struct place *place = &places[((uintptr_t)code / 16 + offset / 2) % COUNT_OF(places)];
    if (place->code != code || place->offset != offset)
        return learn(place, code, offset);
    Py_DecRef(code);
    return place->entrance;
}

/* The caller of a running frame is running too, which keeps it alive. */
static PyObject *caller_of(PyObject *frame)
{
    PyObject *caller = PyObject_GetAttr(frame, f_back);

    Py_DecRef(caller);
    return caller == Py_None ? NULL : caller;
}

/* A context manager of the program's own passes the question on to its user. */
int block_nests(PyObject *frame)
{
    for (bool is_generator = false; frame; frame = caller_of(frame)) {
        int entrance = entrance_of(frame);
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

int entrances_start(void)
{
    PyObject *module = PyImport_ImportModule("tare._entrances");
    bool is_ready = module && (classify = PyObject_GetAttrString(module, "classify")) &&
                    (f_code = PyUnicode_InternFromString("f_code")) &&
                    (f_lasti = PyUnicode_InternFromString("f_lasti")) &&
                    (f_back = PyUnicode_InternFromString("f_back"));

    Py_DecRef(module);
    return is_ready ? 0 : -1;
}
