#include "mappings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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
        struct mapped_file *file = *PUSH(&files) = NEW(struct mapped_file, 1);
        *file = (struct mapped_file){text_of("%s", path), stamp, NULL, false};
        *number = files.count;
    }
    return files.items[*number - 1];
}

void mappings_add(mappings *list, const struct task_event *mapped)
{
    struct mapping added = {mapped->address, mapped->address + mapped->size, mapped->offset,
                            file_for(mapped->pid, mapped->text)};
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

struct mapped_place mappings_find(const mappings *list, uint64_t address)
{
    for (size_t i = list->count; i-- > 0;) {
        const struct mapping *mapping = &list->items[i];
        struct mapped_file *file = mapping->file;
        if (address < mapping->start || address >= mapping->end)
            continue;
        if (!file->is_tried)
            file->binary = binary_open_without_symbols(file->path, file->stamp);
        file->is_tried = true;
        uint64_t offset = address - mapping->start + mapping->offset;
        return (struct mapped_place){
            file, file->binary ? binary_address_of_offset(file->binary, offset) : offset};
    }
    return (struct mapped_place){0};
}

void mappings_forget_files(void)
{
    EACH (file, &files) {
        tare_binary_close((*file)->binary);
        free((*file)->path);
        free(*file);
    }
    free(files.items);
    memset(&files, 0, sizeof files);
    tare_map_free(&file_numbers);
}
