#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/scopes.h"

struct lines {
    Dwarf *dwarf;
    Dwarf *shared; /* what dwz has moved into a file for several binaries, or NULL */
    struct units units;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

__attribute__((constructor)) static void on_load(void)
{
    elf_version(EV_CURRENT);
    pthread_atfork(lock, unlock, unlock);
}

/* dwarf_begin would keep the descriptor. */
static Dwarf *open_dwarf(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    elf_cntl(elf, ELF_C_FDREAD);
    close(fd);
    if (!dwarf)
        elf_end(elf);
    return dwarf;
}

static void close_dwarf(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);

    dwarf_end(dwarf);
    elf_end(elf);
}

/* Left to itself, libdw would keep the descriptor of this file too, and accept one of another
 * build. False if the file is there, and is of another build. */
static bool open_shared(struct lines *lines, const char *path)
{
    char shared_path[PATH_MAX];
    const char *name;
    const void *wanted, *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &name, &wanted);

    if (size <= 0)
        return true;
    snprintf(shared_path, sizeof shared_path, "%.*s%s",
             name[0] == '/' ? 0 : (int)(basename(path) - path), path, name);
    lines->shared = open_dwarf(shared_path);
    if (!lines->shared)
        return true;
    dwarf_setalt(lines->dwarf, lines->shared);
    return dwelf_elf_gnu_build_id(dwarf_getelf(lines->shared), &id) == size &&
           memcmp(id, wanted, size) == 0;
}

static void close_lines(struct lines *lines)
{
    units_free(&lines->units);
    close_dwarf(lines->dwarf);
    close_dwarf(lines->shared);
    free(lines);
}

static struct lines *open_lines(const char *path)
{
    struct lines *lines = calloc(1, sizeof *lines);

    if (!lines)
        return NULL;
    lines->dwarf = open_dwarf(path);
    if (!lines->dwarf || !open_shared(lines, path)) {
        close_lines(lines);
        return NULL;
    }
    units_list(&lines->units, lines->dwarf);
    return lines;
}

static bool begins_statement_at(Dwarf_Line *line, Dwarf_Addr wanted)
{
    Dwarf_Addr address;
    bool ends_sequence, begins_statement;

    if (dwarf_lineaddr(line, &address) != 0 || address != wanted)
        return false;
    if (dwarf_lineendsequence(line, &ends_sequence) != 0 || ends_sequence)
        return false;
    return dwarf_linebeginstatement(line, &begins_statement) == 0 && begins_statement;
}

/* Several lines may share an address. At a function's entry, the first is that of its head. */
static Dwarf_Line *first_at(Dwarf_Die *unit, Dwarf_Line *last)
{
    Dwarf_Addr wanted;
    Dwarf_Lines *lines;
    size_t count = 0;

    dwarf_lineaddr(last, &wanted);
    dwarf_getsrclines(unit, &lines, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        if (begins_statement_at(line, wanted))
            return line;
    }
    return last;
}

static bool is_system_header(const char *path)
{
    static const char *const folders[] = {"/usr/include/", "/include/c++/", "/lib/gcc/",
                                          "/lib64/gcc/", "/lib/clang/"};

    for (size_t i = 0; path && i < COUNT_OF(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    return false;
}

static const char *function_of(Dwarf_Die *entry)
{
    static const int names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    const char *name = NULL;

    for (size_t i = 0; !name && i < COUNT_OF(names); i++)
        name = dwarf_formstring(dwarf_attr_integrate(entry, names[i], &attribute));
    return name;
}

/* dwarf_decl_file takes the file 0 for none, though DWARF 5 uses it. */
static const char *file_of(Dwarf_Die *entry, int name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Files *files;
    Dwarf_Die unit;

    if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static int line_of(Dwarf_Die *entry, int name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;

    dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &line);
    return (int)line;
}

static struct scope *outermost_scope_at(const struct unit *unit, uint64_t address)
{
    struct scope *scope = innermost_scope_at(unit, address);

    while (scope && outer_scope(unit, scope))
        scope = outer_scope(unit, scope);
    return scope;
}

/* Once the array is full, each frame replaces the last, so that it ends with the outermost. */
static void add_frame(struct source_frames *frames, struct scope *scope, const char *path, int line)
{
    if (frames->count < SOURCE_FRAMES_MAX)
        frames->count++;
    frames->items[frames->count - 1] = (struct source_frame){
        .function = scope ? function_of(&scope->entry) : NULL,
        .file = path ? basename(path) : NULL,
        .line = line,
        .is_system = is_system_header(path) ||
                     (scope && is_system_header(file_of(&scope->entry, DW_AT_decl_file)))};
}

static void find_in_unit(struct unit *unit, uint64_t address, bool is_entry,
                         struct source_frames *frames)
{
    struct scope *scope =
        is_entry ? outermost_scope_at(unit, address) : innermost_scope_at(unit, address);
    Dwarf_Line *row = dwarf_getsrc_die(&unit->entry, address);
    int line = 0;

    if (row && is_entry)
        row = first_at(&unit->entry, row);
    dwarf_lineno(row, &line);
    add_frame(frames, scope, dwarf_linesrc(row, NULL, NULL), line);
    while (scope && outer_scope(unit, scope)) {
        struct scope *outer = outer_scope(unit, scope);
        add_frame(frames, outer, file_of(&scope->entry, DW_AT_call_file),
                  line_of(&scope->entry, DW_AT_call_line));
        scope = outer;
    }
}

static void find_frames(struct lines *lines, uint64_t address, bool is_entry,
                        struct source_frames *frames)
{
    lock();
    struct unit *unit = unit_at(&lines->units, address);
    frames->count = 0;
    if (unit)
        find_in_unit(unit, address, is_entry, frames);
    unlock();
}

/* Whether an OpenMP construct can be taken to stand in this function. That rules out what the
 * compiler has made, and lambdas and other local functions, whose text may end before the
 * construct. */
static bool can_own_body(const char *function)
{
    return function && function[0] != '.' && strncmp(function, "_ZZ", 3) != 0 &&
           strncmp(function, "__omp_", 6) != 0;
}

/* Nothing links a construct's body to its function. So that is taken to be the last one to start
 * before the body, in the same file. `has_instances` is set if several start on that line, as a
 * template's do. */
static Dwarf_Die *owner_of(const struct unit *unit, Dwarf_Die *body, bool *has_instances)
{
    const char *file = file_of(body, DW_AT_decl_file);
    int body_line = line_of(body, DW_AT_decl_line), owner_line = 0;
    Dwarf_Die *owner = NULL;

    for (size_t i = 0; file && i < unit->scopes.count; i++) {
        Dwarf_Die *entry = &unit->scopes.items[i].entry;
        int line = unit->scopes.items[i].outer == NO_SCOPE ? line_of(entry, DW_AT_decl_line) : 0;
        if (!line || line < owner_line || line > body_line)
            continue;
        const char *function = function_of(entry), *its_file = file_of(entry, DW_AT_decl_file);
        if (!can_own_body(function) || !its_file || strcmp(its_file, file) != 0)
            continue;
        *has_instances =
            line == owner_line && (*has_instances || strcmp(function, function_of(owner)) != 0);
        owner = entry;
        owner_line = line;
    }
    return owner;
}

static bool find_owner(struct lines *lines, uint64_t address, char name[TRACE_TEXT_MAX + 1])
{
    bool has_instances = false;

    lock();
    struct unit *unit = unit_at(&lines->units, address);
    struct scope *body = unit ? outermost_scope_at(unit, address) : NULL;
    Dwarf_Die *owner = body ? owner_of(unit, &body->entry, &has_instances) : NULL;
    const char *found = NULL;
    if (owner)
        found = has_instances ? dwarf_diename(owner) : function_of(owner);
    if (found)
        snprintf(name, TRACE_TEXT_MAX + 1, "%.*s", (int)strcspn(found, "<"), found);
    unlock();
    return found != NULL;
}

const struct line_reader tare_line_reader = {
    .open = open_lines, .find = find_frames, .find_owner = find_owner, .close = close_lines};
