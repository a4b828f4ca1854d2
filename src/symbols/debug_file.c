#include "symbols/debug_file.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

enum {
    BUILD_ID_MAX = 64
};

struct build_id {
    const uint8_t *bytes; /* NULL if there is none */
    size_t size;
};

static struct build_id build_id_of(const struct elf_file *elf)
{
    for (size_t i = 0; i < elf->section_count; i++) {
        uint64_t offset = elf->sections[i].sh_offset;
        const ElfW(Nhdr) *note = elf_file_part(elf, offset, sizeof *note, _Alignof(ElfW(Nhdr)));
        if (elf->sections[i].sh_type == SHT_NOTE && note && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == sizeof "GNU" && note->n_descsz <= BUILD_ID_MAX)
            return (struct build_id){
                elf_file_part(elf, offset + sizeof *note + sizeof "GNU", note->n_descsz, 1),
                note->n_descsz};
    }
    return (struct build_id){0};
}

static bool map_by_build_id(struct elf_file *debug, char path[PATH_MAX], struct build_id id)
{
    char *end = stpcpy(path, SYSTEM_FOLDER "/.build-id/");

    if (!id.bytes)
        return false;
    for (size_t i = 0; i < id.size; i++)
        end += sprintf(end, i ? "%02x" : "%02x/", id.bytes[i]);
    stpcpy(end, ".debug");
    return elf_file_map(debug, path);
}

/* CRC-32. The measured program is not to load zlib for it. */
static uint32_t checksum_of(const struct elf_file *elf)
{
    const uint32_t polynomial = 0xedb88320;
    uint32_t table[256], sum = UINT32_MAX;

    for (uint32_t i = 0; i < COUNT_OF(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? polynomial : 0);
    }
    for (size_t i = 0; i < elf->size; i++)
        sum = sum >> 8 ^ table[(uint8_t)(sum ^ elf->bytes[i])];
    return ~sum;
}

/* Build ids are preferred: they are quicker to compare, and compressing a file does not change
 * them. */
static bool is_same_build(const struct elf_file *debug, struct build_id id, uint32_t checksum)
{
    struct build_id other = build_id_of(debug);

    if (id.bytes && other.bytes)
        return id.size == other.size && memcmp(id.bytes, other.bytes, id.size) == 0;
    return checksum_of(debug) == checksum;
}

/* The link is a file's name, padding, and that file's checksum. */
static bool map_by_link(struct elf_file *debug, char path[PATH_MAX], const struct elf_file *own,
                        const char *own_path)
{
    static const struct {
        const char *before, *after; /* the binary's folder */
    } places[] = {{"", ""}, {"", ".debug/"}, {SYSTEM_FOLDER, ""}};
    const ElfW(Shdr) *link = elf_file_section(own, ".gnu_debuglink");
    const char *name = link ? elf_file_part(own, link->sh_offset, link->sh_size, 1) : NULL;
    uint32_t checksum;

    if (!name || strnlen(name, link->sh_size) + sizeof checksum >= link->sh_size)
        return false;
    memcpy(&checksum, name + link->sh_size - sizeof checksum, sizeof checksum);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(path, PATH_MAX, "%s%.*s%s%s", places[i].before,
                 (int)(basename(own_path) - own_path), own_path, places[i].after, name);
        if (strcmp(path, own_path) == 0 || !elf_file_map(debug, path))
            continue;
        if (is_same_build(debug, build_id_of(own), checksum))
            return true;
        elf_file_unmap(debug);
    }
    return false;
}

bool debug_file_map(struct elf_file *debug, char debug_path[PATH_MAX], const struct elf_file *own,
                    const char *own_path)
{
    if (elf_file_section(own, ".debug_info") && elf_file_section(own, ".symtab"))
        return false;
    if (map_by_build_id(debug, debug_path, build_id_of(own)))
        return true;
    return map_by_link(debug, debug_path, own, own_path);
}
