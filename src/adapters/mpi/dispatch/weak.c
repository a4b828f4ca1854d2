#include "adapters/mpi/dispatch/weak.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "adapters/mpi/dispatch/dynamic.h"

#define SYMBOL_OF _ElfW(ELF, __ELF_NATIVE_CLASS, R_SYM)

static int defines(struct dl_phdr_info *object, size_t size, void *name)
{
    struct dynamic dynamic = dynamic_of(object);

    (void)size;
    return dynamic.entries != _DYNAMIC && dynamic_defines(dynamic, name);
}

static bool is_only_ours(const char *name)
{
    return strncmp(name + (*name == 'P'), "MPI_", 4) == 0 &&
           !dl_iterate_phdr(defines, (void *)name);
}

static void clear(const struct dl_phdr_info *object, uintptr_t address)
{
    const ElfW(Phdr) *segment = dynamic_segment(object, PT_LOAD, address);
    uintptr_t page_size = getpagesize(), page = address & -page_size;
    /* The loader has protected each page whose end lies in this segment. */
    bool locked = dynamic_segment(object, PT_GNU_RELRO, page + page_size - 1);

    if (!segment || !(segment->p_flags & PF_W) || address % sizeof(void *) || !*(void **)address ||
        (locked && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0))
        return;
    *(void **)address = NULL;
    if (locked)
        mprotect((void *)page, page_size, PROT_READ);
}

static void unbind_all(const struct dl_phdr_info *object, int table_tag, int size_tag, size_t step)
{
    struct dynamic dynamic = dynamic_of(object);
    const char *table = dynamic_table(dynamic, table_tag),
               *texts = dynamic_table(dynamic, DT_STRTAB);
    const ElfW(Sym) *symbols = dynamic_table(dynamic, DT_SYMTAB);

    for (size_t at = 0, size = dynamic_number(dynamic, size_tag); at < size; at += step) {
        const ElfW(Rel) *relocation = (const void *)(table + at);
        const ElfW(Sym) *symbol = &symbols[SYMBOL_OF(relocation->r_info)];
        if (ELF32_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF &&
            is_only_ours(texts + symbol->st_name))
            clear(object, dynamic.bias + relocation->r_offset);
    }
}

/* dl_iterate_phdr holds a lock, so no other thread protects a page while this one writes it. */
static int unbind_if_holds(struct dl_phdr_info *object, size_t size, void *address)
{
    (void)size;
    if (!dynamic_segment(object, PT_LOAD, (uintptr_t)address))
        return false;
    unbind_all(object, DT_RELA, DT_RELASZ, sizeof(ElfW(Rela)));
    unbind_all(object, DT_REL, DT_RELSZ, sizeof(ElfW(Rel)));
    return true;
}

void weak_unbind(const void *address)
{
    int saved_errno = errno;

    dl_iterate_phdr(unbind_if_holds, (void *)address);
    errno = saved_errno;
}

/* gprof's hook. glibc's start-up code in each object calls it, where it exists, after relocation
 * and before the object's constructors. A program that is built for gprof keeps its own. */
void __gmon_start__(void)
{
    weak_unbind(__builtin_return_address(0));
}
