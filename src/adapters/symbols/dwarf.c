#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/symbols/symbols.h"
#include "base/array.h"

struct function {
    uintptr_t start, size;
    const char *name;
    bool demangled;
};

/* libdw's own search goes through every symbol each time. */
typedef ARRAY(struct function) function_table;

static Dwfl *session;

/* libdw's own callback would leave a descriptor open in the program. */
static int map_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                      char **path, Elf **elf)
{
    int fd = name[0] == '/' ? open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

    (void)module, (void)data, (void)base, (void)path;
    if (fd >= 0) {
        if ((*elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL)))
            elf_cntl(*elf, ELF_C_FDDONE);
        close(fd);
    }
    return -1;
}

static void report_modules(void)
{
    /* The standard search for debugging files could ask a server, and block the program. */
    static const Dwfl_Callbacks callbacks = {.find_elf = map_module,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};

    if (!session && !(session = dwfl_begin(&callbacks)))
        return;
    dwfl_report_begin(session);
    dwfl_linux_proc_report(session, getpid());
    dwfl_report_end(session, NULL, NULL);
}

static int by_start(const void *left, const void *right)
{
    const struct function *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

static int holds(const void *address, const void *entry)
{
    const struct function *function = entry;

    return (uintptr_t)address < function->start
               ? -1
               : (uintptr_t)address - function->start >= function->size;
}

static function_table *functions_of(Dwfl_Module *module)
{
    void **data;
    function_table *table;

    dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
    if (*data || !(*data = table = calloc(1, sizeof *table)))
        return *data;
    for (int i = dwfl_module_getsymtab(module); i-- > 1;) {
        GElf_Sym symbol;
        GElf_Addr start;
        struct function *function;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
            (function = ARRAY_APPEND(table)))
            *function = (struct function){start, symbol.st_size, name, false};
    }
    if (table->items)
        qsort(table->items, table->count, sizeof *table->items, by_start);
    return table;
}

static const char *name_of(struct function *function)
{
    char *demangled = function->demangled ? NULL : symbols_demangle(function->name);

    function->demangled = true;
    return function->name = demangled ? demangled : function->name;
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
static void find_line(Dwfl_Module *module, uintptr_t address, bool is_entry, struct place *place)
{
    Dwarf_Addr bias;

    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
        Dwarf_Line *line =
            dwarf_haspc(unit, address - bias) > 0 ? dwarf_getsrc_die(unit, address - bias) : NULL;
        line = line && is_entry ? first_at(unit, line) : line;
        const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
        if (path && dwarf_lineno(line, &place->line) == 0 && place->line) {
            place->file = basename(path);
            return;
        }
    }
}

/* libdw also answers for an address that lies after a module's end. */
static Dwfl_Module *module_at(uintptr_t address, struct place *place)
{
    Dwfl_Module *module = session ? dwfl_addrmodule(session, address) : NULL;
    Dwarf_Addr start, end;
    const char *path = dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL);

    if (!path || address < start || address >= end)
        return NULL;
    *place = (struct place){.module = basename(path), .offset = address - start};
    return module;
}

struct place symbols_find(uintptr_t address, bool with_line)
{
    struct place place = {.module = "?", .offset = address};
    Dwfl_Module *module = module_at(address, &place);

    if (!module) {
        report_modules();
        module = module_at(address, &place);
    }

    function_table *table = module ? functions_of(module) : NULL;
    struct function *function =
        table && table->count
            ? bsearch((void *)address, table->items, table->count, sizeof *function, holds)
            : NULL;
    if (function)
        place.function = name_of(function);
    if (module && with_line)
        find_line(module, address, function && function->start == address, &place);
    return place;
}

static int prepare_module(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start,
                          void *wanted)
{
    bool uses = false;

    (void)data, (void)path;
    for (int i = dwfl_module_getsymtab(module); !uses && i-- > 1;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        uses = name && symbol.st_shndx == SHN_UNDEF && strncmp(name, wanted, strlen(wanted)) == 0;
    }

    function_table *table = uses ? functions_of(module) : NULL;
    for (size_t i = 0; table && i < table->count; i++)
        name_of(&table->items[i]);
    dwfl_addrmodule(session, start); /* its first call allocates */
    return DWARF_CB_OK;
}

void symbols_prepare(const char *symbol)
{
    report_modules();
    if (session)
        dwfl_getmodules(session, prepare_module, (void *)symbol, 0);
}
