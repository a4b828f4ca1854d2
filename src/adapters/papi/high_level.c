/* Makes regions of those of PAPI's high-level API. Ours lie inside PAPI's, so that its reads are
 * not in our figures, and our rare work is done before its begin, so that it is not in PAPI's. */
#include <dlfcn.h>
#include <string.h>
#include <strings.h>

#include "adapters/libtare.h"
#include "adapters/weak.h"
#include "base/hot.h"
#include "timing/adapter.h"

enum {
    WITHOUT_PAPI = 0, /* PAPI_OK, for a caller that has found only us */
    FORTRAN_NAME_MAX = 127,
};

typedef int c_function(const char *name);
typedef void fortran_function(const char *name, int *result, int length);

/* Set inside a Fortran binding, which calls the C function through us or, if PAPI was linked with
 * -Bsymbolic, past us. */
static THREAD_LOCAL bool is_in_binding;

struct search {
    const char *name;
    void *function;
};

/* No tool wraps PAPI_strerror, so it tells PAPI from the tools that stand in front of it. */
static int look_in(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct search *search = argument;

    (void)size;
    if (dynamic_function(dynamic_of(object), "PAPI_strerror"))
        search->function = dynamic_function(dynamic_of(object), search->name);
    return search->function != NULL;
}

/* An interpreter loads PAPI where RTLD_NEXT does not look. */
static void find_function(void *argument)
{
    struct search *search = argument;

    if (!(search->function = dlsym(RTLD_NEXT, search->name))) {
        dlerror();
        dl_iterate_phdr(look_in, search);
    }
    /* So that the address stays good after the program's dlclose. */
    Dl_info place;
    if (search->function && dladdr(search->function, &place))
        dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static bool is_wrapped(const char *name)
{
    return strncasecmp(name, "PAPI_hl_region_", strlen("PAPI_hl_region_")) == 0 ||
           strncasecmp(name, "PAPIf_hl_region_", strlen("PAPIf_hl_region_")) == 0;
}

static int clear_weak_imports(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    weak_imports_clear(dynamic_of(program), is_wrapped);
    return 1;
}

/* Only the program itself, which comes first: reading every library would slow each start. */
__attribute__((constructor)) static void on_load(void)
{
    dl_iterate_phdr(clear_weak_imports, NULL);
}

static void *real_function(void *_Atomic *known, const char *name)
{
    struct search search = {name, *known};

    if (!search.function) {
        run_on_spare_stack(find_function, &search);
        *known = search.function;
    }
    return search.function;
}

static bool is_recorded(const char *name)
{
    return name && !is_in_binding && libtare_is_ours();
}

/* Returns 0 if the call is only passed on. */
static tare_region_t prepare(const char *name)
{
    tare_region_t region = is_recorded(name) ? tare_region(name) : 0;

    if (region)
        tare_prepare(region);
    return region;
}

static void end(const char *name)
{
    if (is_recorded(name))
        tare_end(tare_region(name));
}

static void *_Atomic c_begin, *_Atomic c_end;

int PAPI_hl_region_begin(const char *name)
{
    c_function *real = real_function(&c_begin, __func__);

    real_function(&c_end, "PAPI_hl_region_end");
    tare_region_t region = prepare(name);
    int result = real ? real(name) : WITHOUT_PAPI;
    if (region)
        tare_begin(region);
    return result;
}

int PAPI_hl_region_end(const char *name)
{
    end(name);
    c_function *real = real_function(&c_end, __func__);
    return real ? real(name) : WITHOUT_PAPI;
}

/* Cut as PAPI cuts it. */
static const char *from_fortran(char text[FORTRAN_NAME_MAX + 1], const char *name, int length)
{
    size_t size = strnlen(name, length < 0                  ? 0
                                : length < FORTRAN_NAME_MAX ? length
                                                            : FORTRAN_NAME_MAX);

    while (size && name[size - 1] == ' ')
        size--;
    *(char *)mempcpy(text, name, size) = '\0';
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
        real_function(&c_end, "PAPI_hl_region_end");                                               \
        tare_region_t region = prepare(from_fortran(text, name, length));                          \
        call_binding(real, name, result, length);                                                  \
        if (region)                                                                                \
            tare_begin(region);                                                                    \
    }                                                                                              \
    void end_name(const char *name, int *result, int length)                                       \
    {                                                                                              \
        char text[FORTRAN_NAME_MAX + 1];                                                           \
        end(from_fortran(text, name, length));                                                     \
        call_binding(real_function(&real_##end_name, #end_name), name, result, length);            \
    }

FORTRAN_PAIR(papif_hl_region_begin, papif_hl_region_end)
FORTRAN_PAIR(papif_hl_region_begin_, papif_hl_region_end_)
FORTRAN_PAIR(papif_hl_region_begin__, papif_hl_region_end__)
FORTRAN_PAIR(PAPIF_HL_REGION_BEGIN, PAPIF_HL_REGION_END)
