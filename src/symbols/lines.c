#include "symbols/lines.h"

#include <elfutils/libdw.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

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
static struct lines *open_lines(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    elf_cntl(elf, ELF_C_FDREAD);
    close(fd);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        elf_end(elf);
    return (struct lines *)dwarf;
}

static void close_lines(struct lines *lines)
{
    Elf *elf = dwarf_getelf((Dwarf *)lines);

    dwarf_end((Dwarf *)lines);
    elf_end(elf);
}

/* Several lines may share an address. At a function's entry, the first is that of its head. */
static Dwarf_Line *first_at(Dwarf_Die *unit, Dwarf_Line *last)
{
    Dwarf_Addr wanted, address;
    Dwarf_Lines *lines;
    size_t count = 0;
    bool ends, is_statement;

    dwarf_lineaddr(last, &wanted);
    dwarf_getsrclines(unit, &lines, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        if (!dwarf_lineaddr(line, &address) && address == wanted &&
            !dwarf_lineendsequence(line, &ends) && !ends &&
            !dwarf_linebeginstatement(line, &is_statement) && is_statement)
            return line;
    }
    return last;
}

/* Unit by unit, since clang writes no table of address ranges. */
static struct source_line find_line(struct lines *lines, uint64_t address, bool is_entry)
{
    struct source_line found = {0};
    Dwarf_CU *position = NULL;
    Dwarf_Die unit;

    lock();
    while (!found.file &&
           dwarf_get_units((Dwarf *)lines, position, &position, NULL, NULL, &unit, NULL) == 0) {
        Dwarf_Line *line =
            dwarf_haspc(&unit, address) > 0 ? dwarf_getsrc_die(&unit, address) : NULL;
        line = line && is_entry ? first_at(&unit, line) : line;
        const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
        if (path && dwarf_lineno(line, &found.number) == 0 && found.number)
            found.file = basename(path);
    }
    unlock();
    return found;
}

const struct line_reader tare_line_reader = {open_lines, find_line, close_lines};
