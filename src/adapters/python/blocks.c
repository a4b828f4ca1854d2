/* The context managers. One object may be open many times at once, in any threads and tasks. The
 * interpreter's lock guards it, and is never given up between a change and its probe. */
#include "adapters/python/python.h"

#include <pthread.h>

struct opening {
    const void *frame; /* that has entered; only compared */
    uint64_t span;     /* 0 for a region */
    pthread_t thread;
    unsigned forks;
};

struct block {
    PyObject head;
    const struct state *state;
    PyObject *text; /* of the name */
    tare_region_t name;
    size_t count, capacity;
    struct opening *openings, first;
};

static const struct state *newest;
static unsigned forks;

static void count_fork(void)
{
    forks++;
}

/* The stable ABI leads from a type to its module only since 3.10. */
static const struct state *state_of(PyTypeObject *type)
{
    const struct state *state = newest;

    while (state->older && !PyType_IsSubtype(type, (PyTypeObject *)state->region_type) &&
           !PyType_IsSubtype(type, (PyTypeObject *)state->span_type))
        state = state->older;
    return state;
}

static PyObject *make_block(PyTypeObject *type, const struct state *state, PyObject *text,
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
    const struct state *state = state_of(type);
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
    struct opening *more = PyMem_Malloc(2 * block->capacity * sizeof *more);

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
    block->openings[block->count++] = (struct opening){frame, span, pthread_self(), forks};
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

/* A with statement leaves from the frame that entered. A wrapper does not, and then it is the
 * thread's latest, or the latest span. */
static size_t opening_to_close(const struct block *block)
{
    const void *frame = PyEval_GetFrame();
    const struct opening *openings = block->openings;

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
    struct opening *opening = &block->openings[index];
    if (!opening->span)
        tare_end(block->name);
    else if (opening->forks == forks) /* or else it is the parent's */
        tare_span_end(block->name, opening->span);
    if (index < --block->count)
        memmove(opening, opening + 1, (block->count - index) * sizeof *opening);
    return none();
}

/* Returns a reference beside that of the module, or NULL with an exception set. */
static PyObject *add_type(PyObject *module, const char *name, PyMethodDef *methods)
{
    PyType_Slot slots[] = {
        {Py_tp_new, block_new}, {Py_tp_finalize, block_finalize}, {Py_tp_methods, methods}, {0}};
    PyObject *type = PyType_FromSpec(
        &(PyType_Spec){name, sizeof(struct block), 0,
                       Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_FINALIZE, slots});

    if (type && PyObject_SetAttrString(module, strrchr(name, '.') + 1, type) == 0)
        return type;
    Py_DecRef(type);
    return NULL;
}

#define COMMON_METHODS                                                                             \
    {"__exit__", leave, METH_VARARGS, NULL}, {"__copy__", block_copy, METH_NOARGS, NULL},          \
        {"__reduce__", block_reduce, METH_NOARGS, NULL},

int blocks_start(PyObject *module, struct state *state)
{
    static PyMethodDef region[] = {{"__enter__", enter_region, METH_NOARGS, NULL},
                                   COMMON_METHODS{0}};
    static PyMethodDef span[] = {{"__enter__", enter_span, METH_NOARGS, NULL}, COMMON_METHODS{0}};

    if (!newest && pthread_atfork(NULL, NULL, count_fork) != 0) {
        PyErr_NoMemory();
        return -1;
    }
    state->region_type = add_type(module, "tare._probes.Region", region);
    state->span_type = state->region_type ? add_type(module, "tare._probes.Span", span) : NULL;
    if (!state->span_type)
        return -1;
    state->older = newest;
    newest = state;
    return 0;
}
