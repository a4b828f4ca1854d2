#include "symbols/binary.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/sort.h"
#include "symbols/debug_file.h"

struct binary {
    struct elf_file own, debug;
    struct elf_symbols table;
    uint32_t *functions; /* indexes of `table`, by address */
    size_t function_count;
    struct arena memory;
    char path[PATH_MAX], debug_path[PATH_MAX];
};

uint64_t tare_binary_stamp(const char *path)
{
    const uint64_t mix_factor = 0x9e3779b97f4a7c15; /* traces hold stamps, so it never changes */
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    uint64_t changed_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    return status.st_size * mix_factor + changed_ns;
}

/* Of the names for one address, the best comes last: one with a size, then a global one, then the
 * one with the fewest underscores in front. */
static uint64_t order_of(uint32_t index, const void *context)
{
    const struct elf_symbols *table = context;
    const ElfW(Sym) *symbol = &table->symbols[index];
    size_t underscores = strspn(elf_symbol_name(table, index), "_");
    uint64_t order = symbol->st_value << 4;

    if (symbol->st_size)
        order |= 1 << 3;
    if (ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL)
        order |= 1 << 2;
    return order | (3 - MIN(underscores, 3));
}

/* The dynamic symbols come last, since they are only the exported ones. */
static bool find_symbols(struct binary *binary)
{
    if (elf_file_symbols(&binary->own, SHT_SYMTAB, &binary->table))
        return true;
    if (elf_file_symbols(&binary->debug, SHT_SYMTAB, &binary->table))
        return true;
    return elf_file_symbols(&binary->own, SHT_DYNSYM, &binary->table);
}

static void list_functions(struct binary *binary)
{
    const struct elf_symbols *table = &binary->table;

    if (!find_symbols(binary))
        return;
    binary->functions = arena_take(&binary->memory, table->count * sizeof *binary->functions);
    for (size_t index = 0; binary->functions && index < table->count; index++) {
        const ElfW(Sym) *symbol = &table->symbols[index];
        int type = ELF64_ST_TYPE(symbol->st_info);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF &&
            *elf_symbol_name(table, index))
            binary->functions[binary->function_count++] = index;
    }
    sort_by_key(binary->functions, binary->function_count, order_of, table);
}

struct binary *tare_binary_open(const char *path, uint64_t stamp)
{
    struct arena memory = {0};

    if (!stamp || tare_binary_stamp(path) != stamp)
        return NULL;
    struct binary *binary = arena_take(&memory, sizeof *binary);
    if (!binary)
        return NULL;
    binary->memory = memory;
    snprintf(binary->path, sizeof binary->path, "%s", path);
    if (!elf_file_map(&binary->own, path)) {
        tare_binary_close(binary);
        return NULL;
    }
    debug_file_map(&binary->debug, binary->debug_path, &binary->own, path);
    list_functions(binary);
    return binary;
}

void tare_binary_close(struct binary *binary)
{
    if (!binary)
        return;
    elf_file_unmap(&binary->debug);
    elf_file_unmap(&binary->own);
    arena_release(binary->memory);
}

const char *binary_path(const struct binary *binary)
{
    return binary->path;
}

const char *tare_binary_debug_path(const struct binary *binary)
{
    return binary->debug.bytes ? binary->debug_path : binary->path;
}

const struct elf_file *binary_file(const struct binary *binary)
{
    return &binary->own;
}

const char *binary_function_at(const struct binary *binary, uint64_t address, bool *is_entry)
{
    const ElfW(Sym) *symbols = binary->table.symbols;
    size_t low = 0, high = binary->function_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols[binary->functions[middle]].st_value <= address)
            low = middle + 1;
        else
            high = middle;
    }
    /* A symbol with no size, as assembly code may have, stands only for its first byte. */
    while (low--) {
        const ElfW(Sym) *symbol = &symbols[binary->functions[low]];
        if (address - symbol->st_value < MAX(symbol->st_size, 1)) {
            *is_entry = address == symbol->st_value;
            return elf_symbol_name(&binary->table, binary->functions[low]);
        }
        if (symbol->st_size)
            break;
    }
    return NULL;
}
