/* Sampled addresses, and the names that are split into fields. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/objects.h"
#include "describe.h"
#include "format/code.h"
#include "symbols/binary.h"

/* Under an emulator, stat of the link itself finds the emulator. */
static const char *own_binary(void)
{
    static char path[PATH_MAX];

    ck_assert_ptr_nonnull(realpath("/proc/self/exe", path));
    return path;
}

static __attribute__((noinline)) struct trace_name look_up(uint64_t stamp)
{
    static char text[TRACE_TEXT_MAX + 1];
    struct test_process *process = test_process_open("trace", (struct trace_header){0});
    struct object object;

    ck_assert(tare_object_at((uintptr_t)look_up, &object));
    code_format(text, &(struct code){.path = own_binary(),
                                     .stamp = stamp,
                                     .addresses = {(uintptr_t)look_up + 4 - object.bias},
                                     .depth = 1});
    test_define(process, "run+0x10", KIND_FUNCTION, NAME_CODE | NAME_PLACE, text);
    test_process_close(process, 10);

    struct trace *trace = open_trace();
    struct trace_name name = trace->names.items[0];
    snprintf(text, sizeof text, "%s", name.text);
    name.text = text;
    trace_close(trace);
    return name;
}

TEST(a_sampled_address_gets_its_fields_and_keeps_its_flag)
{
    struct trace_name name = look_up(tare_binary_stamp(own_binary()));

    ck_assert_uint_eq(name.flags, NAME_PLACE);
    ck_assert_ptr_nonnull(strchr(name.text, '\t'));
    ck_assert_str_eq(code_place_split((char *)name.text).function, "look_up");
}

TEST(a_sampled_address_of_another_build_stays_an_address)
{
    struct trace_name name = look_up(1);

    ck_assert_uint_eq(name.flags, NAME_PLACE);
    ck_assert_str_eq(name.text, "run+0x10");
}

TEST(empty_fields_of_a_place_are_not_known)
{
    struct code_place place = code_place_split((char[]){"f(int)\t\ta b.c\t12"});

    ck_assert_str_eq(place.function, "f(int)");
    ck_assert_ptr_null(place.inlined);
    ck_assert_str_eq(place.file, "a b.c");
    ck_assert_int_eq(place.line, 12);
    place = code_place_split((char[]){"run+0x10"});
    ck_assert_str_eq(place.function, "run+0x10");
    ck_assert(!place.inlined && !place.file && !place.line);
}
