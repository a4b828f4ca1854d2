#include "adapters/kokkos/traits.h"

#include <string.h>

#include "adapters/dynamic.h"
#include "symbols/elf_file.h"

/* bool Kokkos::Tools::profileLibraryLoaded() */
#define HAS_CALLBACKS "_ZN6Kokkos5Tools20profileLibraryLoadedEv"

static int find_segment(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct kokkos *kokkos = argument;
    const ElfW(Phdr) *segment = dynamic_segment(object, PT_LOAD, (uintptr_t)kokkos->constants);

    (void)size;
    if (!segment || segment->p_flags & PF_W)
        return false;
    *kokkos = (struct kokkos){.path = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe",
                              .bias = object->dlpi_addr,
                              .constants = (const char *)object->dlpi_addr + segment->p_vaddr,
                              .size = segment->p_filesz};
    return true;
}

bool kokkos_at(const char *constant, struct kokkos *found)
{
    found->constants = constant;
    return dl_iterate_phdr(find_segment, found) &&
           kokkos_has_text(found, "Unable to load KokkosP library");
}

bool kokkos_has_text(const struct kokkos *kokkos, const char *text)
{
    return memmem(kokkos->constants, kokkos->size, text, strlen(text));
}

/* This came with the settings by which a tool declines them. */
bool kokkos_fences_for_tools(const struct kokkos *kokkos)
{
    return !kokkos_has_text(kokkos, "Tool has not provided a help message");
}

bool kokkos_announces_tools(const struct kokkos *kokkos)
{
    return kokkos_has_text(kokkos, "KokkosP: Library Loaded");
}

static const ElfW(Sym) * find_function(const struct elf_file *elf, uint32_t type, const char *name)
{
    struct elf_symbols table;

    if (!elf_file_symbols(elf, type, &table))
        return NULL;
    for (size_t i = 0; i < table.count; i++)
        if (table.symbols[i].st_shndx != SHN_UNDEF && strcmp(elf_symbol_name(&table, i), name) == 0)
            return &table.symbols[i];
    return NULL;
}

bool kokkos_has_callbacks(const struct kokkos *kokkos)
{
    struct elf_file elf;

    if (!elf_file_map(&elf, kokkos->path))
        return false;
    const ElfW(Sym) *symbol = find_function(&elf, SHT_DYNSYM, HAS_CALLBACKS);
    symbol = symbol ? symbol : find_function(&elf, SHT_SYMTAB, HAS_CALLBACKS);

    /* The file may have been replaced since it was loaded. */
    const void *constants =
        elf_file_loaded(&elf, (uintptr_t)kokkos->constants - kokkos->bias, kokkos->size, 1);
    bool is_same = symbol && constants && memcmp(constants, kokkos->constants, kokkos->size) == 0;
    bool (*has_callbacks)(void) = is_same ? (void *)(kokkos->bias + symbol->st_value) : NULL;

    elf_file_unmap(&elf);
    return has_callbacks && has_callbacks();
}
