#include "adapters/kokkos/copy.h"

#include <string.h>

#include "adapters/dynamic.h"
#include "symbols/elf_file.h"

#define GET_CALLBACKS "_ZN6Kokkos5Tools12Experimental13get_callbacksEv"
#define SET_CALLBACKS "_ZN6Kokkos5Tools12Experimental13set_callbacksE25Kokkos_Profiling_EventSet"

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
                              .constants_size = segment->p_filesz,
                              .get_callbacks = dynamic_function(dynamic_of(object), GET_CALLBACKS),
                              .set_callbacks = dynamic_function(dynamic_of(object), SET_CALLBACKS)};
    return true;
}

bool kokkos_at(const char *constant, struct kokkos *found)
{
    found->constants = constant;
    return dl_iterate_phdr(find_segment, found) &&
           kokkos_has_text(found, "Raised by Kokkos::initialize");
}

/* AddressSanitizer would end the program if libc's functions read the gaps between constants. */
static bool are_equal(const char *one, const char *other, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (one[i] != other[i])
            return false;
    return true;
}

bool kokkos_has_text(const struct kokkos *kokkos, const char *text)
{
    size_t length = strlen(text);

    for (size_t at = 0; at + length <= kokkos->constants_size; at++)
        if (are_equal(kokkos->constants + at, text, length))
            return true;
    return false;
}

/* That option came in the same version as the settings by which a tool declines the fences. */
bool kokkos_fences_for_tools(const struct kokkos *kokkos)
{
    return !kokkos_has_text(kokkos, "--kokkos-tools-help");
}

static void *find_function(const struct elf_file *elf, uintptr_t bias, const char *name)
{
    struct elf_symbols table;

    if (!elf_file_symbols(elf, SHT_SYMTAB, &table))
        return NULL;
    for (size_t i = 0; i < table.count; i++)
        if (table.symbols[i].st_shndx != SHN_UNDEF && strcmp(elf_symbol_name(&table, i), name) == 0)
            return (void *)(bias + table.symbols[i].st_value);
    return NULL;
}

bool kokkos_find_functions(struct kokkos *kokkos)
{
    struct elf_file elf;

    if (kokkos->get_callbacks && kokkos->set_callbacks) /* they are exported */
        return true;
    if (!elf_file_map(&elf, kokkos->path))
        return false;
    kokkos->get_callbacks = find_function(&elf, kokkos->bias, GET_CALLBACKS);
    kokkos->set_callbacks = find_function(&elf, kokkos->bias, SET_CALLBACKS);

    /* The file may have been replaced since it was loaded. */
    const void *constants = elf_file_loaded(&elf, (uintptr_t)kokkos->constants - kokkos->bias,
                                            kokkos->constants_size, 1);
    bool is_same = constants && are_equal(constants, kokkos->constants, kokkos->constants_size);

    elf_file_unmap(&elf);
    return is_same && kokkos->get_callbacks && kokkos->set_callbacks;
}
