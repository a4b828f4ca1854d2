#include "adapters/mpi/dispatch/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "adapters/mpi/dispatch/objects.h"

static bool is_of_mpi(const char *name)
{
    return strncmp(name + (*name == 'P'), "MPI_", 4) == 0;
}

struct binding {
    void **slot;
    void *function;
};

/* dl_iterate_phdr holds a lock, so no other thread protects a page while this one writes it. */
static int bind_if_holds(struct dl_phdr_info *object, size_t size, void *context)
{
    const struct binding *binding = context;
    uintptr_t address = (uintptr_t)binding->slot, page_size = getpagesize(),
              page = address & -page_size;
    const ElfW(Phdr) *segment = dynamic_segment(object, PT_LOAD, address);
    /* The loader has protected each page whose end lies in this segment. */
    bool locked = dynamic_segment(object, PT_GNU_RELRO, page + page_size - 1);

    (void)size;
    if (!segment || !(segment->p_flags & PF_W) || address % sizeof(void *) ||
        (locked && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0))
        return segment != NULL;
    *binding->slot = binding->function;
    if (locked)
        mprotect((void *)page, page_size, PROT_READ);
    return true;
}

static void bind_to(struct import import, void *function)
{
    dl_iterate_phdr(bind_if_holds, &(struct binding){import.slot, function});
}

static int defines(struct dl_phdr_info *object, size_t size, void *name)
{
    struct dynamic dynamic = dynamic_of(object);

    (void)size;
    return dynamic.entries != _DYNAMIC && dynamic_symbol(dynamic, name);
}

static bool clear_if_only_ours(struct import import, void *unused)
{
    (void)unused;
    if (ELF32_ST_BIND(import.symbol->st_info) == STB_WEAK && import.symbol->st_shndx == SHN_UNDEF &&
        !import.is_call && is_of_mpi(import.name) && *import.slot &&
        !dl_iterate_phdr(defines, (void *)import.name))
        bind_to(import, NULL);
    return false;
}

void imports_clear_weak(const void *address)
{
    int saved_errno = errno;

    dynamic_find_import(object_tables(address), clear_if_only_ours, NULL);
    errno = saved_errno;
}

static bool names_mpi(struct import import, void *unused)
{
    (void)unused;
    return is_of_mpi(import.name);
}

static bool bind_to_stub(struct import import, void *scope)
{
    if (!is_of_mpi(import.name) || object_symbol(RTLD_DEFAULT, import.name) ||
        dlsym(RTLD_NEXT, import.name))
        return false;
    void *stub = object_symbol(scope, import.name);
    if (stub)
        bind_to(import, stub);
    return false;
}

/* By its first call a real MPI may be in the global scope, since Open MPI puts itself there. */
static void bind_to_own_stubs(const void *address)
{
    struct dynamic tables = object_tables(address);

    if (!dynamic_find_import(tables, names_mpi, NULL))
        return;
    void *scope = dlsym(RTLD_NEXT, SIGN_OF_MPI) ? NULL : object_open(address);
    if (scope && !dlsym(scope, SIGN_OF_MPI))
        dynamic_find_import(tables, bind_to_stub, scope);
    if (scope)
        dlclose(scope);
    dlerror(); /* our failed searches are not the program's */
}

/* The objects that a program starts with are all in the global scope, and need nothing of this. */
static bool has_started;

__attribute__((constructor)) static void note_start(void)
{
    has_started = true;
}

/* gprof's hook. glibc's start-up code in each object calls it, where it exists, after relocation
 * and before the object's constructors. A program that is built for gprof keeps its own. */
void __gmon_start__(void)
{
    const void *address = __builtin_return_address(0);
    int saved_errno = errno;

    imports_clear_weak(address);
    if (has_started)
        bind_to_own_stubs(address);
    errno = saved_errno;
}
