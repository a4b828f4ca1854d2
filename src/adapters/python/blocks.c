/* The context managers Region and Span, which are both called blocks here. One object may be open
 * many times at once, in any threads and tasks. The interpreter's lock guards it, and is never
 * given up between a change and its probe. */
#include "adapters/python/python.h"

#include <pthread.h>

/* One entry into a block that has yet to be left. */
struct block_opening {
    const void *frame; /* that has entered; only compared */
    uint64_t span;     /* 0 for a region */
    pthread_t thread;
    unsigned forks; /* the count of that name, at the entry */
};

struct block {
    PyObject head;
    const struct module_state *state;
    PyObject *text; /* of the name */
    tare_region_t name;
    size_t count, capacity;
    struct block_opening *openings; /* `first`, until more are needed */
    struct block_opening first;
};

static const struct module_state *newest_state;
static unsigned forks; /* rises in the child of each */

static void count_fork(void)
{
    forks++;
}

/* The stable ABI leads from a type to its module only since 3.10. */
static const struct module_state *state_of(PyTypeObject *type)
{
    const struct module_state *state = newest_state;

    while (state->older && !PyType_IsSubtype(type, (PyTypeObject *)state->region_type) &&
           !PyType_IsSubtype(type, (PyTypeObject *)state->span_type))
        state = state->older;
    return state;
}

static PyObject *make_block(PyTypeObject *type, const struct module_state *state, PyObject *text,
                            tare_region_t name)
{
    struct block *block = (struct block *)PyType_GenericAlloc(type, 0);

    if (block) {
        Py_IncRef(text);
        block->state = state;
        block->text = text;
        block->name = name;
        block->capacity = 1;
        block->openings = &block->first;
    }
    return (PyObject *)block;
}

static PyObject *block_copy(PyObject *self, PyObject *nothing)
{
    const struct block *block = (struct block *)self;

    (void)nothing;
    return make_block(self->ob_type, block->state, block->text, block->name);
}

/* Dask and the like pickle a decorated function with all that it holds. */
static PyObject *block_reduce(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    return Py_BuildValue("O(O)", self->ob_type, ((struct block *)self)->text);
}

static PyObject *block_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"name", NULL};
    PyObject *name;

    if (!keywords && PyTuple_Size(arguments) == 1) /* which takes half the time of parsing */
        name = PyTuple_GetItem(arguments, 0);
    else if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", names, &name))
        return NULL;
    const struct module_state *state = state_of(type);
    tare_region_t handle = handle_of(state, name);
    return handle ? make_block(type, state, name, handle) : NULL;
}

static void free_openings(struct block *block)
{
    if (block->openings != &block->first)
        PyMem_Free(block->openings);
}

/* Who releases the type differs between versions, so it is left to the inherited destructor. */
static void block_finalize(PyObject *self)
{
    struct block *block = (struct block *)self;

    free_openings(block);
    block->openings = &block->first;
    block->capacity = 1;
    block->count = 0;
    Py_DecRef(block->text);
    block->text = NULL;
}

static bool grow(struct block *block)
{
    struct block_opening *more = PyMem_Malloc(2 * block->capacity * sizeof *more);

    if (!more)
        return false;
    memcpy(more, block->openings, block->count * sizeof *more);
    free_openings(block);
    block->openings = more;
    block->capacity *= 2;
    return true;
}

static PyObject *open_block(PyObject *self, const void *frame, bool nests)
{
    struct block *block = (struct block *)self;
    uint64_t span = nests ? 0 : tare_span_id();

    if (block->count == block->capacity && !grow(block))
        return PyErr_NoMemory();
    block->openings[block->count++] = (struct block_opening){
        .frame = frame, .span = span, .thread = pthread_self(), .forks = forks};
    if (span)
        tare_span_begin(block->name, span);
    else
        tare_begin(block->name);
    return none();
}

static PyObject *enter_region(PyObject *self, PyObject *nothing)
{
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    int nests = block_nests(((struct block *)self)->state->entrances, frame);

    (void)nothing;
    return nests < 0 ? NULL : open_block(self, frame, nests);
}

static PyObject *enter_span(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    return open_block(self, PyEval_GetFrame(), false);
}

/* A with statement leaves from the frame that entered. A wrapper does not, and then the one to
 * close is the thread's latest, or else the latest span. */
static size_t opening_to_close(const struct block *block)
{
    const void *frame = PyEval_GetFrame();
    const struct block_opening *openings = block->openings;

    for (size_t i = block->count; i--;)
        if (openings[i].frame == frame &&
            (openings[i].span || openings[i].thread == pthread_self()))
            return i;
    for (size_t i = block->count; i--;)
        if (openings[i].thread == pthread_self())
            return i;
    for (size_t i = block->count; i--;)
        if (openings[i].span)
            return i;
    return 0;
}

static PyObject *leave(PyObject *self, PyObject *exception)
{
    struct block *block = (struct block *)self;

    (void)exception;
    if (!block->count) {
        tare_end(block->name); /* which tells of the misuse */
        return none();
    }
    size_t index = block->count == 1 ? 0 : opening_to_close(block);
    struct block_opening *opening = &block->openings[index];
    if (!opening->span)
        tare_end(block->name);
    else if (opening->forks == forks) /* or else it is the parent's */
        tare_span_end(block->name, opening->span);
    block->count--;
    if (index < block->count)
        memmove(opening, opening + 1, (block->count - index) * sizeof *opening);
    return none();
}

/* Returns a reference beside that of the module, or NULL with an exception set. */
static PyObject *add_type(PyObject *module, const char *name, PyMethodDef *methods)
{
    PyType_Slot slots[] = {
        {Py_tp_new, block_new}, {Py_tp_finalize, block_finalize}, {Py_tp_methods, methods}, {0}};
    PyType_Spec spec = {.name = name,
                        .basicsize = sizeof(struct block),
                        .flags =
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_FINALIZE,
                        .slots = slots};
    PyObject *type = PyType_FromSpec(&spec);

    if (type && PyObject_SetAttrString(module, strrchr(name, '.') + 1, type) == 0)
        return type;
    Py_DecRef(type);
    return NULL;
}

static PyMethodDef region_methods[] = {
    {"__enter__", enter_region, METH_NOARGS, NULL},
    {"__exit__", leave, METH_VARARGS, NULL},
    {"__copy__", block_copy, METH_NOARGS, NULL},
    {"__reduce__", block_reduce, METH_NOARGS, NULL},
    {0},
};

static PyMethodDef span_methods[] = {
    {"__enter__", enter_span, METH_NOARGS, NULL},
    {"__exit__", leave, METH_VARARGS, NULL},
    {"__copy__", block_copy, METH_NOARGS, NULL},
    {"__reduce__", block_reduce, METH_NOARGS, NULL},
    {0},
};

int blocks_start(PyObject *module, struct module_state *state)
{
    if (!newest_state && pthread_atfork(NULL, NULL, count_fork) != 0) {
        PyErr_NoMemory();
        return -1;
    }
    state->region_type = add_type(module, "tare._probes.Region", region_methods);
    if (!state->region_type)
        return -1;
    state->span_type = add_type(module, "tare._probes.Span", span_methods);
    if (!state->span_type)
        return -1;
    state->older = newest_state;
    newest_state = state;
    return 0;
}
