/* Names for places in the program's code. Mostly the name is an address, which the trace's reader
 * looks up after the run. Where the running program may need the name, the same is looked up at
 * once. */
#include <inttypes.h>
#include <stdio.h>

#include "base/plugin.h"
#include "timing/lock.h"
#include "timing/modules.h"
#include "timing/process.h"
#include "timing/registry.h"
#include "timing/sites.h"

/* This runs without the lock: libdw calls malloc, and a thread inside malloc may be waiting for
 * it. */
static void read_lines(struct module *module)
{
#ifdef HAVE_DW
    if (module->has_read_lines || !module->symbols.binary)
        return;
    const struct line_reader *reader = plugin_load("line_reader");
    struct lines *lines =
        reader ? reader->open(tare_binary_debug_path(module->symbols.binary)) : NULL;

    process_lock();
    bool is_first = !module->has_read_lines;
    if (is_first) {
        module->symbols.line_reader = reader;
        module->symbols.lines = lines;
        module->has_read_lines = true;
    }
    process_unlock();
    if (lines && !is_first)
        reader->close(lines);
#else
    (void)module;
#endif
}

static void look_up(char name[TRACE_TEXT_MAX + 1], const char *unnamed, enum trace_kind kind,
                    const struct code *code, struct module *module)
{
    process_lock();
    if (!module->has_read_binary)
        module->symbols.binary = tare_binary_open(module->path, module->stamp);
    module->has_read_binary = true;
    process_unlock();
    if (kind != KIND_FUNCTION)
        read_lines(module);
    tare_name_code(name, unnamed, kind, code, &module->symbols);
}

/* Gives the name with an address, and `place` with the addresses of its binary's file. Returns that
 * binary, or NULL. */
static struct module *locate(char unnamed[TRACE_TEXT_MAX + 1], struct code *code,
                             const char *construct, const struct code *place)
{
    struct module *module = module_at(place->addresses[0]);
    uint64_t bias = module ? module->object.bias : 0;

    snprintf(unnamed, TRACE_TEXT_MAX + 1, "%s%s%s+%#" PRIx64, construct, construct[0] ? " " : "",
             module ? module->label : "?", place->addresses[0] - bias);
    if (!module)
        return NULL;
    *code = (struct code){.path = module->path, .stamp = module->stamp};
    for (size_t i = 0; i < place->depth && module_contains(module, place->addresses[i]); i++)
        code->addresses[code->depth++] = place->addresses[i] - bias;
    code->caller = module_contains(module, place->caller) ? place->caller - bias : 0;
    return module;
}

static tare_region_t name_place(const char *construct, enum trace_kind kind,
                                const struct code *place, bool at_once)
{
    char unnamed[TRACE_TEXT_MAX + 1], text[TRACE_TEXT_MAX + 1];
    struct code code;
    struct module *module = locate(unnamed, &code, construct, place);

    if (!module)
        return tare_region_of_kind(unnamed, kind);
    if (at_once) {
        look_up(text, unnamed, kind, &code, module);
        return tare_region_of_kind(text, kind);
    }
    code_format(text, &code);
    return registry_claim(unnamed, kind, text);
}

tare_region_t tare_code_region(const char *construct, enum trace_kind kind,
                               const struct code *place)
{
    return name_place(construct, kind, place, totals_are_wanted());
}

tare_region_t tare_code_name(const char *prefix, enum trace_kind kind, uintptr_t address)
{
    return name_place(prefix, kind, &(struct code){.addresses = {address}, .depth = 1}, false);
}

void tare_function_name(char name[TRACE_TEXT_MAX + 1], uintptr_t address)
{
    char unnamed[TRACE_TEXT_MAX + 1];
    struct code code;
    struct module *module =
        locate(unnamed, &code, "", &(struct code){.addresses = {address}, .depth = 1});

    if (module)
        look_up(name, unnamed, KIND_FUNCTION, &code, module);
    else
        snprintf(name, TRACE_TEXT_MAX + 1, "%s", unnamed);
}

_Atomic uint32_t *tare_binary_note(uintptr_t address)
{
    struct module *module = module_at(address);

    return module ? &module->note : NULL;
}
