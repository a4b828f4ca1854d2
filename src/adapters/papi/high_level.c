/* Wraps PAPI's high-level API, and makes a region of tare's for each of its regions. Ours lies
 * inside PAPI's, so that PAPI's reads are not in our figures. Our rare work, such as a name's first
 * use, is done before PAPI's begin, so that it is not in PAPI's figures. */
#include <dlfcn.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "adapters/libtare.h"
#include "adapters/weak.h"
#include "base/hot.h"
#include "timing/adapter.h"

enum {
    WITHOUT_PAPI = 0, /* PAPI_OK: the result in a process that has our wrappers and no PAPI */
    FORTRAN_NAME_MAX = 127,
};

typedef int c_function(const char *name);
typedef void fortran_function(const char *name, int *result, int length);

/* Set inside PAPI's Fortran binding. That calls the C function through our wrapper, unless PAPI was
 * linked with -Bsymbolic, and the region must not be recorded twice. */
static THREAD_LOCAL bool is_in_binding;

struct function_lookup {
    const char *name;
    void *function;
};

/* No tool wraps PAPI_strerror, so it tells PAPI from the tools that stand in front of it. */
static int look_in_papi(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct function_lookup *lookup = argument;

    (void)size;
    if (dynamic_function(dynamic_of(object), "PAPI_strerror"))
        lookup->function = dynamic_function(dynamic_of(object), lookup->name);
    return lookup->function != NULL;
}

/* An interpreter loads PAPI where RTLD_NEXT does not look. */
static void find_function(void *argument)
{
    struct function_lookup *lookup = argument;

    lookup->function = dlsym(RTLD_NEXT, lookup->name);
    if (!lookup->function) {
        dlerror();
        dl_iterate_phdr(look_in_papi, lookup);
    }
    /* So that the address stays good after the program's dlclose. */
    Dl_info place;
    if (lookup->function && dladdr(lookup->function, &place))
        dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static bool is_wrapped(const char *name)
{
    return strncasecmp(name, "PAPI_hl_region_", strlen("PAPI_hl_region_")) == 0 ||
           strncasecmp(name, "PAPIf_hl_region_", strlen("PAPIf_hl_region_")) == 0;
}

static int clear_weak_imports(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    weak_imports_clear(dynamic_of(program), is_wrapped);
    return 1;
}

/* Only the program itself, which comes first: reading every library would slow each start. */
__attribute__((constructor)) static void on_load(void)
{
    dl_iterate_phdr(clear_weak_imports, NULL);
}

/* PAPI's function of this name, or NULL. `known` keeps it. */
static void *real_function(void *_Atomic *known, const char *name)
{
    struct function_lookup lookup = {name, *known};

    if (!lookup.function) {
        run_on_spare_stack(find_function, &lookup);
        *known = lookup.function;
    }
    return lookup.function;
}

static bool is_recorded(const char *name)
{
    return name && !is_in_binding && libtare_is_ours();
}

/* Returns 0 if the call is only passed on. */
static tare_region_t prepare_region(const char *name)
{
    tare_region_t region = is_recorded(name) ? tare_region(name) : 0;

    if (region)
        tare_prepare(region);
    return region;
}

static void end_region(const char *name)
{
    if (is_recorded(name))
        tare_end(tare_region(name));
}

/* A begin also looks up the end, so that this does not happen inside the region. */
static void *_Atomic real_c_begin, *_Atomic real_c_end;

int PAPI_hl_region_begin(const char *name)
{
    c_function *real = real_function(&real_c_begin, __func__);

    real_function(&real_c_end, "PAPI_hl_region_end");
    tare_region_t region = prepare_region(name);
    int result = real ? real(name) : WITHOUT_PAPI;
    if (region)
        tare_begin(region);
    return result;
}

int PAPI_hl_region_end(const char *name)
{
    end_region(name);
    c_function *real = real_function(&real_c_end, __func__);
    return real ? real(name) : WITHOUT_PAPI;
}

/* Copies the name into `text`, cut as PAPI cuts it. */
static const char *from_fortran(char text[FORTRAN_NAME_MAX + 1], const char *name, int length)
{
    size_t size = length < 0 ? 0 : strnlen(name, MIN(length, FORTRAN_NAME_MAX));

    while (size && name[size - 1] == ' ')
        size--;
    memcpy(text, name, size);
    text[size] = '\0';
    return text;
}

static void call_binding(fortran_function *real, const char *name, int *result, int length)
{
    bool was_in_binding = is_in_binding;

    *result = WITHOUT_PAPI;
    is_in_binding = true;
    if (real)
        real(name, result, length);
    is_in_binding = was_in_binding;
}

#define FORTRAN_PAIR(begin_name, end_name)                                                         \
    static void *_Atomic real_##begin_name, *_Atomic real_##end_name;                              \
    void begin_name(const char *name, int *result, int length)                                     \
    {                                                                                              \
        char text[FORTRAN_NAME_MAX + 1];                                                           \
        fortran_function *real = real_function(&real_##begin_name, #begin_name);                   \
        real_function(&real_##end_name, #end_name);                                                \
        real_function(&real_c_end, "PAPI_hl_region_end");                                          \
        tare_region_t region = prepare_region(from_fortran(text, name, length));                   \
        call_binding(real, name, result, length);                                                  \
        if (region)                                                                                \
            tare_begin(region);                                                                    \
    }                                                                                              \
    void end_name(const char *name, int *result, int length)                                       \
    {                                                                                              \
        char text[FORTRAN_NAME_MAX + 1];                                                           \
        end_region(from_fortran(text, name, length));                                              \
        call_binding(real_function(&real_##end_name, #end_name), name, result, length);            \
    }

/* Each way in which a Fortran compiler may spell the names. */
FORTRAN_PAIR(papif_hl_region_begin, papif_hl_region_end)
FORTRAN_PAIR(papif_hl_region_begin_, papif_hl_region_end_)
FORTRAN_PAIR(papif_hl_region_begin__, papif_hl_region_end__)
FORTRAN_PAIR(PAPIF_HL_REGION_BEGIN, PAPIF_HL_REGION_END)
