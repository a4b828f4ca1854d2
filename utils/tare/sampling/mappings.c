#include "mappings.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "symbols/binary.h"

static ARRAY(struct mapped_file *) files;
static struct tare_map file_numbers; /* the path's hash and the stamp -> index + 1 */

/* In a container, the path may name another file than it does here. */
static uint64_t stamp_for(pid_t pid, const char *path)
{
    OWNED *own_path = text_of("/proc/%d/root%s", pid, path);
    uint64_t stamp = tare_binary_stamp(own_path);

    return stamp ? stamp : tare_binary_stamp(path);
}

static struct mapped_file *file_for(pid_t pid, const char *path)
{
    bool is_anonymous = !*path || strcmp(path, "//anon") == 0;

    if (is_anonymous)
        path = "[generated code]";
    uint64_t stamp = *path == '/' ? stamp_for(pid, path) : 0;
    uint64_t *number = map_at(&file_numbers, tare_hash_text(path), stamp);

    if (!*number) {
        struct mapped_file *file = NEW(struct mapped_file, 1);
        *file = (struct mapped_file){.path = text_of("%s", path), .stamp = stamp};
        *PUSH(&files) = file;
        *number = files.count;
    }
    return files.items[*number - 1];
}

void mappings_add(mappings *list, const struct task_event *mapped)
{
    struct mapping added = {.start = mapped->address,
                            .end = mapped->address + mapped->size,
                            .offset = mapped->offset,
                            .file = file_for(mapped->pid, mapped->text)};
    size_t kept = 0;

    EACH (mapping, list)
        if (mapping->start < added.start || mapping->end > added.end)
            list->items[kept++] = *mapping;
    list->count = kept;
    *PUSH(list) = added;
}

mappings mappings_copy(const mappings *list)
{
    mappings copy = {0};

    EACH (mapping, list)
        *PUSH(&copy) = *mapping;
    return copy;
}

/* A line of /proc/PID/maps is "START-END r-xp OFFSET DEVICE INODE PATH". */
static void add_line(mappings *list, pid_t pid, char *line)
{
    struct task_event mapped = {.pid = pid};
    char *rest;
    int path = 0;

    mapped.address = strtoull(line, &rest, 16);
    mapped.size = strtoull(rest + 1, &rest, 16) - mapped.address;
    if (strlen(rest) < sizeof " r-xp" || rest[3] != 'x')
        return;
    mapped.offset = strtoull(rest + sizeof " r-xp", &rest, 16);
    rest[strcspn(rest, "\n")] = '\0';
    sscanf(rest, "%*s %*s %n", &path); /* the device and the inode */
    mapped.text = rest + path;
    mappings_add(list, &mapped);
}

void mappings_read(mappings *list, pid_t pid)
{
    OWNED *path = text_of("/proc/%d/maps", pid), *line = NULL;
    FILE *maps = fopen(path, "re");
    size_t size = 0;

    if (!maps)
        return;
    while (getline(&line, &size, maps) > 0)
        add_line(list, pid, line);
    fclose(maps);
}

static void read_segments(struct mapped_file *file)
{
    bool is_same = file->stamp && tare_binary_stamp(file->path) == file->stamp;
    int fd = is_same ? open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    file->is_tried = true;
    if (fd < 0)
        return;
    bool is_elf = pread(fd, &header, sizeof header, 0) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_phentsize == sizeof segment;
    for (size_t i = 0; is_elf && i < header.e_phnum; i++) {
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment)
            continue;
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            *PUSH(&file->segments) = segment;
    }
    close(fd);
}

static uint64_t address_in(struct mapped_file *file, uint64_t offset)
{
    if (!file->is_tried)
        read_segments(file);
    EACH (segment, &file->segments)
        if (offset - segment->p_offset < segment->p_filesz)
            return offset - segment->p_offset + segment->p_vaddr;
    return 0;
}

struct mapped_place mappings_find(const mappings *list, uint64_t address)
{
    for (size_t i = list->count; i-- > 0;) {
        const struct mapping *mapping = &list->items[i];
        if (address >= mapping->start && address < mapping->end)
            return (struct mapped_place){
                .file = mapping->file,
                .address = address_in(mapping->file, address - mapping->start + mapping->offset)};
    }
    return (struct mapped_place){0};
}

void mappings_forget_files(void)
{
    EACH (file, &files) {
        free((*file)->segments.items);
        free((*file)->path);
        free(*file);
    }
    free(files.items);
    memset(&files, 0, sizeof files);
    tare_map_free(&file_numbers);
}
