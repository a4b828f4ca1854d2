#include "symbols/binary.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/sort.h"

struct elf {
    const char *bytes;
    size_t size;
    const ElfW(Shdr) * sections;
    size_t section_count;
};

struct binary {
    struct elf own, debug;
    const ElfW(Sym) * symbols;
    const char *names;
    size_t names_size;
    uint32_t *functions; /* indexes of `symbols`, by address */
    size_t function_count;
    struct arena memory;
    char debug_path[PATH_MAX];
};

uint64_t tare_binary_stamp(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return status.st_size * 0x9e3779b97f4a7c15 + status.st_mtim.tv_sec * UINT64_C(1000000000) +
           status.st_mtim.tv_nsec;
}

/* NULL unless it lies within the file. */
static const void *part_of(const struct elf *elf, uint64_t offset, uint64_t size, size_t alignment)
{
    return offset <= elf->size && size <= elf->size - offset && offset % alignment == 0
               ? elf->bytes + offset
               : NULL;
}

static bool map_elf(struct elf *elf, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return false;
    off_t size = lseek(fd, 0, SEEK_END);
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    *elf = (struct elf){.bytes = bytes, .size = size};

    const ElfW(Ehdr) *header = part_of(elf, 0, sizeof *header, 1);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shentsize != sizeof *elf->sections)
        return false;
    elf->sections =
        part_of(elf, header->e_shoff, header->e_shnum * sizeof *elf->sections, sizeof(long));
    elf->section_count = elf->sections ? header->e_shnum : 0;
    return true;
}

/* Distributions keep what they strip under the file's build id. */
static bool map_debug_file(struct binary *binary)
{
    enum {
        ID_MAX = 64
    };
    const struct elf *elf = &binary->own;

    for (size_t i = 0; i < elf->section_count; i++) {
        const ElfW(Shdr) *section = &elf->sections[i];
        const ElfW(Nhdr) *note = part_of(elf, section->sh_offset, sizeof *note, 4);
        if (section->sh_type != SHT_NOTE || !note || note->n_type != NT_GNU_BUILD_ID ||
            note->n_namesz != sizeof "GNU" || note->n_descsz > ID_MAX)
            continue;
        const uint8_t *id =
            part_of(elf, section->sh_offset + sizeof *note + sizeof "GNU", note->n_descsz, 1);
        char *end = stpcpy(binary->debug_path, "/usr/lib/debug/.build-id/");
        for (size_t byte = 0; id && byte < note->n_descsz; byte++)
            end += sprintf(end, byte ? "%02x" : "%02x/", id[byte]);
        stpcpy(end, ".debug");
        return map_elf(&binary->debug, binary->debug_path);
    }
    return false;
}

/* Of the names for one address, a global one comes last. */
static uint64_t address_of(uint32_t index, const void *symbols)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)symbols + index;

    return 2 * symbol->st_value + (ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL);
}

static bool list_functions(struct binary *binary, const struct elf *elf, uint32_t type)
{
    size_t i = 0;

    while (i < elf->section_count && elf->sections[i].sh_type != type)
        i++;
    if (i == elf->section_count || elf->sections[i].sh_link >= elf->section_count)
        return false;
    const ElfW(Shdr) *table = &elf->sections[i], *texts = &elf->sections[table->sh_link];
    size_t count = table->sh_size / sizeof *binary->symbols;
    binary->symbols = part_of(elf, table->sh_offset, table->sh_size, sizeof(long));
    binary->names = part_of(elf, texts->sh_offset, texts->sh_size, 1);
    binary->names_size = texts->sh_size;
    if (!binary->symbols || !binary->names || !texts->sh_size || binary->names[texts->sh_size - 1])
        return false;
    binary->functions = arena_take(&binary->memory, count * sizeof *binary->functions);
    for (size_t index = 0; binary->functions && index < count; index++) {
        const ElfW(Sym) *symbol = &binary->symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size &&
            symbol->st_shndx != SHN_UNDEF && symbol->st_name < binary->names_size)
            binary->functions[binary->function_count++] = index;
    }
    sort_by_key(binary->functions, binary->function_count, address_of, binary->symbols);
    return true;
}

struct binary *tare_binary_open(const char *path, uint64_t stamp)
{
    struct arena memory = {0};
    struct binary *binary =
        stamp && tare_binary_stamp(path) == stamp ? arena_take(&memory, sizeof *binary) : NULL;

    if (!binary)
        return NULL;
    binary->memory = memory;
    if (!map_elf(&binary->own, path)) {
        tare_binary_close(binary);
        return NULL;
    }
    if (!map_debug_file(binary))
        snprintf(binary->debug_path, sizeof binary->debug_path, "%s", path);
    if (!list_functions(binary, &binary->own, SHT_SYMTAB) &&
        !list_functions(binary, &binary->debug, SHT_SYMTAB))
        list_functions(binary, &binary->own, SHT_DYNSYM);
    return binary;
}

static void unmap_elf(const struct elf *elf)
{
    if (elf->bytes)
        munmap((void *)elf->bytes, elf->size);
}

void tare_binary_close(struct binary *binary)
{
    if (!binary)
        return;
    unmap_elf(&binary->debug);
    unmap_elf(&binary->own);
    arena_release(binary->memory);
}

const char *tare_binary_debug_path(const struct binary *binary)
{
    return binary->debug_path;
}

const char *binary_function_at(const struct binary *binary, uint64_t address, bool *is_entry)
{
    size_t low = 0, high = binary->function_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (binary->symbols[binary->functions[middle]].st_value <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const ElfW(Sym) *symbol = low ? &binary->symbols[binary->functions[low - 1]] : NULL;
    if (!symbol || address - symbol->st_value >= symbol->st_size)
        return NULL;
    *is_entry = address == symbol->st_value;
    return binary->names + symbol->st_name;
}
