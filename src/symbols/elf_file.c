#include "symbols/elf_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const void *elf_file_part(const struct elf_file *elf, uint64_t offset, uint64_t size,
                          size_t alignment)
{
    if (offset > elf->size || size > elf->size - offset || offset % alignment != 0)
        return NULL;
    return elf->bytes + offset;
}

const void *elf_file_loaded(const struct elf_file *elf, uint64_t address, uint64_t size,
                            size_t alignment)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const ElfW(Phdr) *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return elf_file_part(elf, address - segment->p_vaddr + segment->p_offset, size,
                                 alignment);
    }
    return NULL;
}

bool elf_file_map(struct elf_file *elf, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    *elf = (struct elf_file){0};
    if (fd < 0)
        return false;
    off_t size = lseek(fd, 0, SEEK_END);
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    *elf = (struct elf_file){.bytes = bytes, .size = size};

    const ElfW(Ehdr) *header = elf_file_part(elf, 0, sizeof *header, 1);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ehsize != sizeof *header) {
        elf_file_unmap(elf);
        return false;
    }
    elf->header = header;
    elf->sections =
        elf_file_part(elf, header->e_shoff, header->e_shnum * sizeof *elf->sections, sizeof(long));
    elf->section_count = elf->sections ? header->e_shnum : 0;
    elf->segments =
        elf_file_part(elf, header->e_phoff, header->e_phnum * sizeof *elf->segments, sizeof(long));
    elf->segment_count = elf->segments ? header->e_phnum : 0;
    return true;
}

void elf_file_unmap(struct elf_file *elf)
{
    if (elf->bytes)
        munmap((void *)elf->bytes, elf->size);
    *elf = (struct elf_file){0};
}

/* NULL unless that section is a table of texts whose last one ends. */
static const char *texts_of(const struct elf_file *elf, size_t index, size_t *size)
{
    if (index >= elf->section_count)
        return NULL;
    *size = elf->sections[index].sh_size;
    const char *texts = elf_file_part(elf, elf->sections[index].sh_offset, *size, 1);
    return texts && *size && !texts[*size - 1] ? texts : NULL;
}

const ElfW(Shdr) * elf_file_section(const struct elf_file *elf, const char *name)
{
    size_t size;
    const char *names = elf->header ? texts_of(elf, elf->header->e_shstrndx, &size) : NULL;

    for (size_t i = 0; names && i < elf->section_count; i++)
        if (elf->sections[i].sh_name < size && strcmp(names + elf->sections[i].sh_name, name) == 0)
            return &elf->sections[i];
    return NULL;
}

bool elf_file_symbols(const struct elf_file *elf, uint32_t type, struct elf_symbols *table)
{
    for (size_t i = 0; i < elf->section_count; i++) {
        const ElfW(Shdr) *section = &elf->sections[i];
        if (section->sh_type != type)
            continue;
        table->symbols = elf_file_part(elf, section->sh_offset, section->sh_size, sizeof(long));
        table->count = section->sh_size / sizeof *table->symbols;
        table->names = texts_of(elf, section->sh_link, &table->names_size);
        return table->symbols && table->names;
    }
    return false;
}

const char *elf_symbol_name(const struct elf_symbols *table, size_t index)
{
    if (index >= table->count || table->symbols[index].st_name >= table->names_size)
        return "";
    return table->names + table->symbols[index].st_name;
}
