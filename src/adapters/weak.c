#include "adapters/weak.h"

#include <sys/mman.h>
#include <unistd.h>

typedef bool name_test(const char *name);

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

void import_bind(struct import import, void *function)
{
    dl_iterate_phdr(bind_if_holds, &(struct binding){import.slot, function});
}

static int defines(struct dl_phdr_info *object, size_t size, void *name)
{
    struct dynamic dynamic = dynamic_of(object);

    (void)size;
    return dynamic.entries != _DYNAMIC && dynamic_symbol(dynamic, name);
}

static bool clear_if_only_ours(struct import import, void *is_wrapped)
{
    if (ELF32_ST_BIND(import.symbol->st_info) == STB_WEAK && import.symbol->st_shndx == SHN_UNDEF &&
        !import.is_call && (*(name_test **)is_wrapped)(import.name) && *import.slot &&
        !dl_iterate_phdr(defines, (void *)import.name))
        import_bind(import, NULL);
    return false;
}

void weak_imports_clear(struct dynamic object, name_test *is_wrapped)
{
    dynamic_find_import(object, clear_if_only_ours, &is_wrapped);
}
