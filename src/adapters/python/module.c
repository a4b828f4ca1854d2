/* The extension module tare._probes, which gives Python the functions of tare.h. */
#include "adapters/python/python.h"

#include <stdlib.h>

#include "format/format.h"

static tare_region_t look_up(PyObject *name)
{
    /* A file's name may hold surrogates. */
    PyObject *bytes = PyUnicode_AsEncodedString(name, "utf-8", "backslashreplace");
    char *text;
    tare_region_t handle = 0;

    if (bytes && PyBytes_AsStringAndSize(bytes, &text, NULL) == 0)
        handle = tare_region(text);

    Py_DecRef(bytes);
    return handle;
}

tare_region_t handle_of(const struct module_state *state, PyObject *name)
{
    if (!PyUnicode_CheckExact(name) && !PyUnicode_Check(name)) {
        PyErr_Format(PyExc_TypeError, "tare needs a name that is a str, not %R", name);
        return 0;
    }
    PyObject *known = PyDict_GetItem(state->handles, name);
    if (known)
        return PyLong_AsLong(known);

    tare_region_t handle = look_up(name);
    if (handle && PyDict_Size(state->handles) < TRACE_NAMES_MAX) {
        PyObject *number = PyLong_FromLong(handle);
        if (!number || PyDict_SetItem(state->handles, name, number) < 0)
            handle = 0;
        Py_DecRef(number);
    }
    return handle;
}

static tare_region_t handle_in(PyObject *module, PyObject *name)
{
    return handle_of(*(struct module_state **)PyModule_GetState(module), name);
}

/* A converter for PyArg_ParseTuple, which takes NumPy's integers too. A negative id, such as a
 * hash, wraps around as it does in C. */
static int convert_id(PyObject *object, uint64_t *id)
{
    PyObject *number = PyNumber_Index(object);

    *id = number ? PyLong_AsUnsignedLongLongMask(number) : 0;
    Py_DecRef(number);
    return number != NULL;
}

static PyObject *span_event(PyObject *module, PyObject *arguments, const char *format,
                            void (*probe)(tare_region_t, uint64_t))
{
    PyObject *name;
    uint64_t id;

    if (!PyArg_ParseTuple(arguments, format, &name, convert_id, &id))
        return NULL;
    tare_region_t handle = handle_in(module, name);
    if (!handle)
        return NULL;
    probe(handle, id);
    return none();
}

static PyObject *span_begin(PyObject *module, PyObject *arguments)
{
    return span_event(module, arguments, "OO&:span_begin", tare_span_begin);
}

static PyObject *span_end(PyObject *module, PyObject *arguments)
{
    return span_event(module, arguments, "OO&:span_end", tare_span_end);
}

static PyObject *span_id(PyObject *module, PyObject *nothing)
{
    (void)module;
    (void)nothing;
    return PyLong_FromUnsignedLongLong(tare_span_id());
}

static PyObject *mark(PyObject *module, PyObject *name)
{
    tare_region_t handle = handle_in(module, name);

    if (!handle)
        return NULL;
    tare_mark(handle);
    return none();
}

static PyObject *value(PyObject *module, PyObject *arguments)
{
    PyObject *name;
    double number;

    if (!PyArg_ParseTuple(arguments, "Od:value", &name, &number))
        return NULL;
    tare_region_t handle = handle_in(module, name);
    if (!handle)
        return NULL;
    tare_value(handle, number);
    return none();
}

static PyObject *pause_process(PyObject *module, PyObject *nothing)
{
    (void)module;
    (void)nothing;
    tare_pause();
    return none();
}

static PyObject *resume_process(PyObject *module, PyObject *nothing)
{
    (void)module;
    (void)nothing;
    tare_resume();
    return none();
}

static PyMethodDef functions[] = {
    {"span_begin", span_begin, METH_VARARGS,
     "span_begin(name, id, /)\n--\n\nBegin a span, which any thread or task may end."},
    {"span_end", span_end, METH_VARARGS,
     "span_end(name, id, /)\n--\n\nEnd the span that has this name and id."},
    {"span_id", span_id, METH_NOARGS,
     "span_id()\n--\n\nReturn an id that no other call in this process returns."},
    {"mark", mark, METH_O, "mark(name, /)\n--\n\nRecord an instant."},
    {"value", value, METH_VARARGS,
     "value(name, number, /)\n--\n\nRecord a number of the program's own at this instant."},
    {"pause", pause_process, METH_NOARGS,
     "pause()\n--\n\nMeasure no region that begins from now on, on any thread."},
    {"resume", resume_process, METH_NOARGS, "resume()\n--\n\nMeasure again, after pause."},
    {0}};

static int start(PyObject *module)
{
    struct module_state *state = calloc(1, sizeof *state);

    if (!state) {
        PyErr_NoMemory();
        return -1;
    }
    *(struct module_state **)PyModule_GetState(module) = state;
    state->handles = PyDict_New();
    if (!state->handles)
        return -1;
    state->entrances = entrances_new();
    if (!state->entrances)
        return -1;
    return blocks_start(module, state);
}

PyMODINIT_FUNC PyInit__probes(void)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, start}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tare._probes",
                                     .m_size = sizeof(struct module_state *),
                                     .m_methods = functions, .m_slots = slots};

    return PyModuleDef_Init(&definition);
}
