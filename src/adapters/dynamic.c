#include "adapters/dynamic.h"

#include <string.h>

#define SYMBOL_OF _ElfW(ELF, __ELF_NATIVE_CLASS, R_SYM)

enum {
    NOT_DEFAULT_VERSION = 0x8000, /* a bit of a symbol's entry in DT_VERSYM */
    SYMBOL_COUNT_WORD = 1,        /* of the table of DT_HASH */
};

const ElfW(Phdr) *
    dynamic_segment(const struct dl_phdr_info *object, unsigned type, uintptr_t address)
{
    /* A new library lies below the others, so a search for it need not read their headers. */
    if ((intptr_t)(address - object->dlpi_addr) < 0)
        return NULL;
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

static const ElfW(Sym) * definition_at(struct dynamic object, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const ElfW(Versym) *versions = dynamic_table(object, DT_VERSYM);
    const char *strings = dynamic_table(object, DT_STRTAB);

    if (!symbols || symbols[index].st_shndx == SHN_UNDEF ||
        (versions && versions[index] & NOT_DEFAULT_VERSION))
        return NULL;
    return strcmp(strings + symbols[index].st_name, name) == 0 ? &symbols[index] : NULL;
}

/* The table of DT_GNU_HASH. */
struct gnu_table {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    ElfW(Addr) filter[]; /* and then the buckets, and a hash for each symbol */
};

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;

    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    return hash;
}

static const ElfW(Sym) *
    find_in_gnu_table(struct dynamic object, const struct gnu_table *table, const char *name)
{
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *hashes = buckets + table->bucket_count;
    uint32_t hash = gnu_hash(name);

    if (!table->bucket_count)
        return NULL;
    for (uint32_t i = buckets[hash % table->bucket_count]; i; i++) {
        uint32_t stored = hashes[i - table->first_symbol]; /* its low bit ends the bucket */
        const ElfW(Sym) *symbol = stored >> 1 == hash >> 1 ? definition_at(object, i, name) : NULL;
        if (symbol || stored & 1)
            return symbol;
    }
    return NULL;
}

const ElfW(Sym) * dynamic_symbol(struct dynamic object, const char *name)
{
    const struct gnu_table *table = dynamic_table(object, DT_GNU_HASH);
    const Elf_Symndx *old_table = dynamic_table(object, DT_HASH);
    const ElfW(Sym) *symbol = NULL;

    if (table)
        return find_in_gnu_table(object, table, name);
    for (uint32_t i = 0; !symbol && old_table && i < old_table[SYMBOL_COUNT_WORD]; i++)
        symbol = definition_at(object, i, name);
    return symbol;
}

void *dynamic_function(struct dynamic object, const char *name)
{
    const ElfW(Sym) *symbol = dynamic_symbol(object, name);

    return symbol ? (void *)(object.bias + symbol->st_value) : NULL;
}

bool dynamic_defines_version(struct dynamic object, const char *name)
{
    const ElfW(Verdef) *version = dynamic_table(object, DT_VERDEF);
    const char *strings = dynamic_table(object, DT_STRTAB);

    while (version) {
        const ElfW(Verdaux) *label = (const void *)version + version->vd_aux;
        if (strcmp(strings + label->vda_name, name) == 0)
            return true;
        version = version->vd_next ? (const void *)version + version->vd_next : NULL;
    }
    return false;
}

/* `form` is DT_RELA or DT_REL. An entry of the first starts with one of the second. */
static bool find_in_relocations(struct dynamic object, int table_tag, int size_tag, int form,
                                bool (*visit)(struct import import, void *context), void *context)
{
    const char *table = dynamic_table(object, table_tag);
    const char *strings = dynamic_table(object, DT_STRTAB);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    size_t size = table && symbols ? dynamic_number(object, size_tag) : 0;
    size_t step = form == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));

    for (size_t at = 0; at < size; at += step) {
        const ElfW(Rel) *relocation = (const void *)(table + at);
        const ElfW(Sym) *symbol = &symbols[SYMBOL_OF(relocation->r_info)];
        struct import import = {.name = strings + symbol->st_name,
                                .symbol = symbol,
                                .slot = (void **)(object.bias + relocation->r_offset),
                                .is_call = table_tag == DT_JMPREL};
        /* A relocation that needs no symbol names the table's first. */
        if (symbol != symbols && visit(import, context))
            return true;
    }
    return false;
}

bool dynamic_find_import(struct dynamic object, bool (*visit)(struct import import, void *context),
                         void *context)
{
    int form_of_calls = dynamic_number(object, DT_PLTREL);

    return find_in_relocations(object, DT_JMPREL, DT_PLTRELSZ, form_of_calls, visit, context) ||
           find_in_relocations(object, DT_RELA, DT_RELASZ, DT_RELA, visit, context) ||
           find_in_relocations(object, DT_REL, DT_RELSZ, DT_REL, visit, context);
}
