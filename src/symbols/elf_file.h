/* Gives the parts of an ELF file, each checked against the file's size.
 *
 * Ownership: elf_file_map maps the file, and all pointers into it last until elf_file_unmap.
 * Threads: any number may read a mapped file. Nothing here calls malloc or takes a lock. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* All zero is a file with no parts. */
struct elf_file {
    const char *bytes;
    size_t size;
    const ElfW(Ehdr) * header;
    const ElfW(Shdr) * sections;
    const ElfW(Phdr) * segments;
    size_t section_count, segment_count;
};

struct elf_symbols {
    const ElfW(Sym) * symbols;
    const char *names;
    size_t count, names_size;
};

/* False, and all zero, if it is no ELF file of this machine's kind. */
bool elf_file_map(struct elf_file *elf, const char *path);
void elf_file_unmap(struct elf_file *elf);

/* NULL unless it lies within the file, and is aligned. */
const void *elf_file_part(const struct elf_file *elf, uint64_t offset, uint64_t size,
                          size_t alignment);

/* The same for what is loaded at an address. */
const void *elf_file_loaded(const struct elf_file *elf, uint64_t address, uint64_t size,
                            size_t alignment);

/* NULL if there is none. */
const ElfW(Shdr) * elf_file_section(const struct elf_file *elf, const char *name);

/* `type` is SHT_SYMTAB or SHT_DYNSYM. False if it has no such table. */
bool elf_file_symbols(const struct elf_file *elf, uint32_t type, struct elf_symbols *table);

/* Empty if it has none, or if there is no such symbol. */
const char *elf_symbol_name(const struct elf_symbols *table, size_t index);
