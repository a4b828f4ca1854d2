#include "adapters/mpi/dispatch/dynamic.h"

#include <string.h>

const ElfW(Phdr) *
    dynamic_segment(const struct dl_phdr_info *object, unsigned type, uintptr_t address)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

struct dynamic dynamic_of(const struct dl_phdr_info *object)
{
    struct dynamic dynamic = {object->dlpi_addr, NULL};

    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic.entries = (const void *)(dynamic.bias + object->dlpi_phdr[i].p_vaddr);
    return dynamic;
}

uintptr_t dynamic_number(struct dynamic object, int tag)
{
    for (const ElfW(Dyn) *entry = object.entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

const void *dynamic_table(struct dynamic object, int tag)
{
    uintptr_t address = dynamic_number(object, tag);

    /* The loader relocates these entries on most processors, but not on all. */
    return (const void *)(address && address < object.bias ? address + object.bias : address);
}

static bool is_definition(struct dynamic object, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_table(object, DT_SYMTAB) + index;
    const char *texts = dynamic_table(object, DT_STRTAB);

    return symbol->st_shndx != SHN_UNDEF && strcmp(texts + symbol->st_name, name) == 0;
}

struct gnu_table {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    ElfW(Addr) filter[]; /* and then the buckets, and a hash for each symbol */
};

static bool is_in_gnu_table(struct dynamic object, const struct gnu_table *table, const char *name)
{
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words),
                   *hashes = buckets + table->bucket_count;
    uint32_t hash = 5381;

    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t i = table->bucket_count ? buckets[hash % table->bucket_count] : 0; i; i++) {
        uint32_t stored = hashes[i - table->first_symbol]; /* its low bit ends the bucket */
        if (stored >> 1 == hash >> 1 && is_definition(object, i, name))
            return true;
        if (stored & 1)
            break;
    }
    return false;
}

bool dynamic_defines(struct dynamic object, const char *name)
{
    const struct gnu_table *table = dynamic_table(object, DT_GNU_HASH);
    const Elf_Symndx *old_table = dynamic_table(object, DT_HASH);

    if (table)
        return is_in_gnu_table(object, table, name);
    for (uint32_t i = 0; old_table && i < old_table[1]; i++)
        if (is_definition(object, i, name))
            return true;
    return false;
}
