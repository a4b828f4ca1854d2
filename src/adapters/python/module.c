/* tare._probes: the functions of tare.h. */
#include "adapters/python/python.h"

#include "format/format.h"

static PyObject *handles; /* by name */

static tare_region_t look_up(PyObject *name)
{
    /* A file's name may hold surrogates. */
    PyObject *bytes = PyUnicode_AsEncodedString(name, "utf-8", "backslashreplace");
    char *text;
    tare_region_t handle =
        bytes && PyBytes_AsStringAndSize(bytes, &text, NULL) == 0 ? tare_region(text) : 0;

    Py_DecRef(bytes);
    return handle;
}

tare_region_t handle_of(PyObject *name)
{
    if (!PyUnicode_CheckExact(name) && !PyUnicode_Check(name)) {
        PyErr_Format(PyExc_TypeError, "tare needs a name that is a str, not %R", name);
        return 0;
    }
    PyObject *known = PyDict_GetItem(handles, name);
    if (known)
        return PyLong_AsLong(known);

    tare_region_t handle = look_up(name);
    if (handle && PyDict_Size(handles) < TRACE_NAMES_MAX) {
        PyObject *number = PyLong_FromLong(handle);
        if (!number || PyDict_SetItem(handles, name, number) < 0)
            handle = 0;
        Py_DecRef(number);
    }
    return handle;
}

static int take_name(PyObject *name, tare_region_t *handle)
{
    return (*handle = handle_of(name)) != 0;
}

/* NumPy's integers too. A negative one, such as a hash, counts as it does in C. */
static int take_id(PyObject *object, uint64_t *id)
{
    PyObject *number = PyNumber_Index(object);

    *id = number ? PyLong_AsUnsignedLongLongMask(number) : 0;
    Py_DecRef(number);
    return number != NULL;
}

static PyObject *span_event(PyObject *arguments, const char *format,
                            void (*probe)(tare_region_t, uint64_t))
{
    tare_region_t name;
    uint64_t id;

    if (!PyArg_ParseTuple(arguments, format, take_name, &name, take_id, &id))
        return NULL;
    probe(name, id);
    return none();
}

static PyObject *span_begin(PyObject *module, PyObject *arguments)
{
    (void)module;
    return span_event(arguments, "O&O&:span_begin", tare_span_begin);
}

static PyObject *span_end(PyObject *module, PyObject *arguments)
{
    (void)module;
    return span_event(arguments, "O&O&:span_end", tare_span_end);
}

static PyObject *span_id(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    return PyLong_FromUnsignedLongLong(tare_span_id());
}

static PyObject *mark(PyObject *module, PyObject *name)
{
    tare_region_t handle = handle_of(name);

    (void)module;
    if (!handle)
        return NULL;
    tare_mark(handle);
    return none();
}

static PyObject *value(PyObject *module, PyObject *arguments)
{
    tare_region_t name;
    double number;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&d:value", take_name, &name, &number))
        return NULL;
    tare_value(name, number);
    return none();
}

static PyObject *pause_process(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    tare_pause();
    return none();
}

static PyObject *resume_process(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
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

PyMODINIT_FUNC PyInit__probes(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tare._probes", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);

    if (module && (handles = PyDict_New()) && entrances_start() == 0 && blocks_start(module) == 0)
        return module;
    Py_DecRef(module);
    return NULL;
}
