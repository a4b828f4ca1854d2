#include "symbols/stripped.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/elf_file.h"

enum {
    STUB_SIZE = 16, /* in the procedure linkage table */
    X86_STUBS_HEADER_SIZE = 16,
    ARM_STUBS_HEADER_SIZE = 32
};

/* .eh_frame_hdr, in the one form that linkers write. Its entries count from its own address. */
struct unwind_table {
    uint8_t form[4];
    int32_t frames;
    uint32_t count;
    struct unwind_entry {
        int32_t start, description;
    } entries[];
};

/* The start of a frame description in .eh_frame. */
struct unwind_description {
    uint32_t length, common_part;
    int32_t start; /* counts from its own address */
    uint32_t size;
};

static const struct unwind_table *unwind_table_of(const struct elf_file *elf, uint64_t *address)
{
    /* The version, and the DWARF encodings of `frames`, `count` and the entries. */
    static const uint8_t form[] = {1, 0x1b, 0x03, 0x3b};

    for (size_t i = 0; i < elf->segment_count; i++) {
        const ElfW(Phdr) *segment = &elf->segments[i];
        if (segment->p_type != PT_GNU_EH_FRAME || segment->p_filesz < sizeof(struct unwind_table))
            continue;
        const struct unwind_table *table =
            elf_file_part(elf, segment->p_offset, segment->p_filesz, _Alignof(struct unwind_table));
        *address = segment->p_vaddr;
        if (table && memcmp(table->form, form, sizeof form) == 0 &&
            table->count <= (segment->p_filesz - sizeof *table) / sizeof *table->entries)
            return table;
    }
    return NULL;
}

uint64_t stripped_function_start(const struct binary *binary, uint64_t address)
{
    uint64_t base = 0;
    const struct unwind_table *table = unwind_table_of(binary_file(binary), &base);
    size_t low = 0, high = table ? table->count : 0;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (base + table->entries[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return 0;

    uint64_t start = base + table->entries[low - 1].start;
    uint64_t described_at = base + table->entries[low - 1].description;
    const struct unwind_description *description =
        elf_file_loaded(binary_file(binary), described_at, sizeof *description,
                        _Alignof(struct unwind_description));
    /* Where the start is not the same, the description has wider fields. */
    bool has_size = description && start == described_at + description->start +
                                                offsetof(struct unwind_description, start);
    return has_size && address - start >= description->size ? 0 : start;
}

static const ElfW(Shdr) * section_at(const struct elf_file *elf, const char *name, uint64_t address)
{
    const ElfW(Shdr) *section = elf_file_section(elf, name);

    return section && address - section->sh_addr < section->sh_size ? section : NULL;
}

/* A relocation with no symbol points at a function that chooses the target at load time. */
static const char *target_of(const struct binary *binary, const ElfW(Rela) * relocation)
{
    struct elf_symbols imports;
    size_t index = ELF64_R_SYM(relocation->r_info);
    bool is_entry;

    if (index && elf_file_symbols(binary_file(binary), SHT_DYNSYM, &imports))
        return elf_symbol_name(&imports, index);
    const char *chooser = binary_function_at(binary, relocation->r_addend, &is_entry);
    return chooser ? chooser : "";
}

/* Stubs have the order of their slots in the global offset table, which relocations may not. */
static const char *target_of_stub(const struct binary *binary, const ElfW(Shdr) * stubs,
                                  size_t header_size, uint64_t address)
{
    const struct elf_file *elf = binary_file(binary);
    const ElfW(Shdr) *table = elf_file_section(elf, ".rela.plt");
    const ElfW(Rela) *relocations =
        table ? elf_file_part(elf, table->sh_offset, table->sh_size, sizeof(long)) : NULL;
    size_t count = relocations ? table->sh_size / sizeof *relocations : 0;
    uint64_t slot = UINT64_MAX;

    if (stubs->sh_size != header_size + count * STUB_SIZE || address < stubs->sh_addr + header_size)
        return "";
    for (size_t i = 0; i < count; i++)
        slot = MIN(slot, relocations[i].r_offset);
    slot += (address - stubs->sh_addr - header_size) / STUB_SIZE * sizeof(void *);
    for (size_t i = 0; i < count; i++)
        if (relocations[i].r_offset == slot)
            return target_of(binary, &relocations[i]);
    return "";
}

const char *stripped_stub_target(const struct binary *binary, uint64_t address)
{
    const struct elf_file *elf = binary_file(binary);
    const ElfW(Shdr) *stubs = section_at(elf, ".plt", address);

    if (stubs)
        return target_of_stub(binary, stubs,
                              elf->header->e_machine == EM_X86_64 ? X86_STUBS_HEADER_SIZE
                                                                  : ARM_STUBS_HEADER_SIZE,
                              address);
    stubs = section_at(elf, ".plt.sec", address);
    if (stubs)
        return target_of_stub(binary, stubs, 0, address);
    return section_at(elf, ".plt.got", address) ? "" : NULL;
}

/* Of several names, the shortest is the usual one: sin, and not sinf64. */
static const char *find_choice(const struct elf_symbols *exports, void *library, uintptr_t address)
{
    const char *found = NULL;

    for (size_t i = 0; i < exports->count; i++) {
        const char *name = elf_symbol_name(exports, i);
        if (ELF64_ST_TYPE(exports->symbols[i].st_info) == STT_GNU_IFUNC &&
            (uintptr_t)dlsym(library, name) == address && (!found || strlen(name) < strlen(found)))
            found = name;
    }
    return found;
}

const char *stripped_chosen_function(const struct binary *binary, uint64_t start)
{
    void *library = dlopen(binary_path(binary), RTLD_LAZY | RTLD_NOLOAD);
    const char *found = NULL;
    struct elf_symbols exports;
    struct link_map *loaded;

    if (!library)
        return NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 &&
        elf_file_symbols(binary_file(binary), SHT_DYNSYM, &exports))
        found = find_choice(&exports, library, loaded->l_addr + start);
    dlclose(library);
    return found;
}
