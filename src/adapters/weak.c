#include "adapters/weak.h"

#include <sys/mman.h>
#include <unistd.h>

typedef bool name_test(const char *name);

struct import_change {
    void **slot;
    void *function;
};

/* dl_iterate_phdr holds a lock, so no other thread protects a page while this one writes it. */
static int change_if_in_object(struct dl_phdr_info *object, size_t size, void *context)
{
    const struct import_change *change = context;
    uintptr_t address = (uintptr_t)change->slot;
    uintptr_t page_size = getpagesize();
    uintptr_t page = address & -page_size;
    const ElfW(Phdr) *segment = dynamic_segment(object, PT_LOAD, address);

    (void)size;
    if (!segment)
        return false;
    if (!(segment->p_flags & PF_W) || address % sizeof(void *))
        return true;

    /* The loader has protected each page whose end lies in this segment. */
    bool is_read_only = dynamic_segment(object, PT_GNU_RELRO, page + page_size - 1);
    if (is_read_only && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return true;
    *change->slot = change->function;
    if (is_read_only)
        mprotect((void *)page, page_size, PROT_READ);
    return true;
}

void import_bind(struct import import, void *function)
{
    dl_iterate_phdr(change_if_in_object, &(struct import_change){import.slot, function});
}

static int is_other_definer(struct dl_phdr_info *object, size_t size, void *name)
{
    struct dynamic dynamic = dynamic_of(object);

    (void)size;
    return dynamic.entries != _DYNAMIC && dynamic_symbol(dynamic, name);
}

static bool is_weak_address(struct import import)
{
    return ELF32_ST_BIND(import.symbol->st_info) == STB_WEAK &&
           import.symbol->st_shndx == SHN_UNDEF && !import.is_call;
}

static bool clear_if_only_ours(struct import import, void *context)
{
    name_test *is_wrapped = *(name_test **)context;

    if (!is_weak_address(import) || !is_wrapped(import.name) || !*import.slot)
        return false;
    if (!dl_iterate_phdr(is_other_definer, (void *)import.name))
        import_bind(import, NULL);
    return false;
}

void weak_imports_clear(struct dynamic object, name_test *is_wrapped)
{
    dynamic_find_import(object, clear_if_only_ours, &is_wrapped);
}
