#include "adapters/gomp/binding.h"

#include <dlfcn.h>
#include <string.h>

/* The loader has relocated some entries, and which depends on the machine. */
static uintptr_t dynamic_value(const struct object *object, long tag, bool is_address)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val +
                   (is_address && entry->d_un.d_val < object->start ? object->bias : 0);
    return 0;
}

static const char *text_at(const struct object *object, size_t offset)
{
    return (const char *)dynamic_value(object, DT_STRTAB, true) + offset;
}

static bool defines_version(const struct object *object, const char *name)
{
    const ElfW(Verdef) *version = (const void *)dynamic_value(object, DT_VERDEF, true);

    for (; version; version = version->vd_next ? (const void *)version + version->vd_next : NULL) {
        const ElfW(Verdaux) *label = (const void *)version + version->vd_aux;
        if (strcmp(text_at(object, label->vda_name), name) == 0)
            return true;
    }
    return false;
}

bool is_runtime(const struct object *object)
{
    return defines_version(object, "GOMP_1.0") && !defines_version(object, "TARE_GOMP");
}

bool is_libgomp(const struct object *object)
{
    return defines_version(object, "GOMP_PLUGIN_1.0");
}

static bool runtime_at(uintptr_t address, struct object *runtime)
{
    return address && tare_object_at(address, runtime) && is_runtime(runtime);
}

static bool is_other_runtime(const struct object *object, void *start)
{
    return object->start != (uintptr_t)start && is_runtime(object);
}

bool first_runtime(struct object *runtime)
{
    return tare_object_find(is_other_runtime, NULL, runtime);
}

struct imports {
    bool any, is_bound;
    struct object runtime; /* to which one is bound that we do not stand in front of */
};

static void read_table(const struct object *object, long table_tag, long size_tag,
                       const char *prefix, struct imports *imports)
{
    const ElfW(Rela) *table = (const void *)dynamic_value(object, table_tag, true);
    const ElfW(Sym) *symbols = (const void *)dynamic_value(object, DT_SYMTAB, true);
    const char *names = text_at(object, 0);
    size_t count = table && symbols ? dynamic_value(object, size_tag, false) / sizeof *table : 0;

    for (size_t i = 0; i < count && !imports->is_bound; i++) {
        const char *name = names + symbols[ELF64_R_SYM(table[i].r_info)].st_name;
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        imports->any = true;
        imports->is_bound =
            runtime_at(*(const uintptr_t *)(object->bias + table[i].r_offset), &imports->runtime);
    }
}

static void read_imports(const struct object *object, const char *prefix, struct imports *imports)
{
    read_table(object, DT_JMPREL, DT_PLTRELSZ, prefix, imports);
    read_table(object, DT_RELA, DT_RELASZ, prefix, imports);
}

/* Whether `object` is `library`, or needs it. */
static bool leads_to(const struct object *object, void *context)
{
    const struct object *library = context;
    size_t soname = dynamic_value(library, DT_SONAME, false);
    const char *name = basename(soname ? text_at(library, soname) : library->name);

    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(basename(text_at(object, entry->d_un.d_val)), name) == 0)
            return true;
    return object->start == library->start;
}

/* A library's calls bind among all that one dlopen brought along with it. */
static uintptr_t bound_in_own_scope(struct object library)
{
    struct object user;

    while (tare_object_find(leads_to, &library, &user) && user.start != library.start)
        library = user;
    void *scope = dlopen(library.name, RTLD_LAZY | RTLD_NOLOAD);
    void *function = scope ? dlsym(scope, "GOMP_barrier") : NULL;
    if (scope)
        dlclose(scope);
    return (uintptr_t)function;
}

/* dlsym comes last, since it waits while another thread runs a library's constructor. */
bool binding_of(uintptr_t address, struct object *runtime)
{
    struct object caller, second;
    struct imports imports = {0};

    if (!first_runtime(runtime))
        return false;
    if (!tare_object_find(is_other_runtime, (void *)runtime->start, &second))
        return true;
    if (!tare_object_at(address, &caller))
        return false;
    if (runtime_at(address, runtime))
        return true;
    read_imports(&caller, "GOMP_", &imports);
    read_imports(&caller, "omp_", &imports);
    *runtime = imports.runtime;
    return imports.is_bound ||
           (imports.any && (runtime_at((uintptr_t)dlsym(RTLD_NEXT, "GOMP_barrier"), runtime) ||
                            runtime_at(bound_in_own_scope(caller), runtime)));
}

bool llvm_binding_of(uintptr_t address, struct object *runtime)
{
    struct object caller;
    struct imports imports = {0};

    if (tare_object_at(address, &caller))
        read_imports(&caller, "__kmpc_", &imports);
    *runtime = imports.runtime;
    return imports.is_bound;
}
