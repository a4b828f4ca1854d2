#include "base/globs.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "format/format.h"
#include "support/test.h"
#include "symbols/filter.h"

/* As the demangler prints them. */
static const char *const names[] = {
    "main",
    "solver+0x1a2b",
    "CalcElemVolume(double const*, double const*, double const*)",
    "Domain::x(int)",
    "Grid::size() const",
    "Grid::take() const volatile &&",
    "relax(Grid&) [clone .constprop.0] [clone .cold]",
    "label[abi:cxx11](int, int)",
    "(anonymous namespace)::step(int, long)",
    "std::vector<double, std::allocator<double> >::operator[](unsigned long)",
    "double const& std::max<double>(double const&, double const&)",
    "unsigned long long* ul<int>(int)",
    "unsigned __int128 wide<int>(int)",
    "float __vector(4) packed<int>(int)",
    "double _Complex root<int>(int)",
    "Foo const* const* table<int>(int)",
    "Foo const volatile* port<int>(int)",
    "Foo Foo::* member<int>(int)",
    "Foo (&row<int>(int)) [3][2]",
    "void (*handler<int>(int))(int, int)",
    "int (Foo::*method<int>(int))(int) const",
    "(anonymous namespace)::An (anonymous namespace)::make<int>(int)",
    "decltype ({parm#1}->m) get<Foo*>(Foo*)",
    "decltype ({parm#1}<{parm#2}) less<int>(int, int)",
    "std::enable_if<(1)<(3), void>::type lt<1>(int, int)",
    "std::enable_if<((4)>(3)), Foo>::type gt<4>(int, int)",
    "std::enable_if<size<int>::value>=(1), Foo>::type ge<int>(int, int)",
    "std::enable_if<size<int>::value<(3), Foo>::type few<int>(int, int)",
    "std::conditional<true, !is_void<int>::value, Foo>::type no<int>(int, int)",
    "std::array<int, (4)>>(1)> half<4>(int, int)",
    "Op::operator,(int)",
    "Op::operator!()",
    "Op::operator->()",
    "Op::operator<=>(Op const&) const",
    "operator<(A const&, A const&)",
    "operator>(A const&, A const&)",
    "operator new[](unsigned long, void*)",
    "void* Op::operator new<int>(unsigned long, int, int)",
    "Foo Op::operator< <int>(int)",
    "Foo Op::operator*<int>(int)",
    "Foo Op::operator()<int>(int, int)",
    "Op::operator char const*() const",
    "Op::operator Foo const* const*()",
    "Op::operator std::vector<int, std::allocator<int> >() const",
    "Op::operator void (*)(int, int)()",
    "operator\"\" _km(long double)",
    "Foo operator\"\" _f<(char)49, (char)50>()",
    "Op::g() const::{lambda(int, int)#1}::operator()(int, int) const",
    "Op::g() const::{unnamed type#1}::h()",
    "non-virtual thunk to Op::~Op()",
    "TLS wrapper function for name[abi:cxx11]",
};

/* With a `|` after each glob. */
static const char *globs_of(const char *list)
{
    static char text[4 * TRACE_TEXT_MAX];
    char *end = text;

    *end = '\0';
    for (struct function_glob glob = {0}; tare_filter_next(list, &glob);)
        end += sprintf(end, "%s%.*s|", glob.excludes ? "!" : "", (int)glob.length, glob.text);
    return text;
}

static void check_pair(const char *first, const char *second)
{
    static const char *const separators[] = {",", ", ", ";", "\n"};
    char list[4 * TRACE_TEXT_MAX], wanted[sizeof list];

    for (size_t i = 0; i < 2 * COUNT_OF(separators); i++) {
        const char *sign = i % 2 ? "!" : "";
        sprintf(list, "%s%s%s%s%s", sign, first, separators[i / 2], sign, second);
        sprintf(wanted, "%s%s|%s%s|", sign, first, sign, second);
        if (strcmp(globs_of(list), wanted) != 0 || tare_filter_wants(list, first) == i % 2 ||
            tare_filter_wants(list, second) == i % 2 || tare_filter_wants(list, "other") != i % 2)
            ck_abort_msg("'%.400s' is read as '%.400s'", list, globs_of(list));
    }
    sprintf(list, "%s,%s", first, second);
    ck_assert_uint_eq(tare_glob_span(list, list, ","), strlen(first));
}

TEST(a_copied_name_selects_its_function)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            if (i == j || !strchr(names[i], '*'))
                ck_assert_msg(tare_filter_wants(names[i], names[j]) == (i == j), "%s", names[i]);
            check_pair(names[i], names[j]);
        }
    }
}

TEST(a_name_that_was_cut_selects_its_function)
{
    char name[TRACE_TEXT_MAX + 1] = "Foo make<";

    for (size_t i = strlen(name); i < TRACE_TEXT_MAX; i++)
        name[i] = "int*, "[i % 6];
    check_pair(name, "f(int, int)");
    check_pair("f(int, int)", name);
}

static void check_lists(const char *const lists[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        ck_assert_str_eq(globs_of(lists[i][0]), lists[i][1]);
}

TEST(lists_with_spaces_and_open_brackets_keep_their_meaning)
{
    static const char *const lists[][2] = {
        {"", ""},
        {"a b", "a|b|"},
        {" a;b\tc\r\nd,, e ", "a|b|c|d|e|"},
        {"* !foo", "*|!foo|"},
        {"*,!std::*", "*|!std::*|"},
        {"* !std::* std::sort*", "*|!std::*|std::sort*|"},
        {"!* solver::*", "!*|solver::*|"},
        {"!* main,solve", "!*|main|solve|"},
        {"!* Grid::*,main", "!*|Grid::*|main|"},
        {"!* restrict,prolong", "!*|restrict|prolong|"},
        {"main restrict solve* restrict(int)", "main|restrict|solve*|restrict(int)|"},
        {"a::b c::d", "a::b|c::d|"},
        {"f(int) g(int)", "f(int)|g(int)|"},
        {"main const* int* void_*", "main|const*|int*|void_*|"},
        {"main Vec<int>::at(int) Vec<*>", "main|Vec<int>::at(int)|Vec<*>|"},
        {"main *max<int>(*) void?f<int>(int)", "main|*max<int>(*)|void?f<int>(int)|"},
        {"main (anonymous*", "main|(anonymous*|"},
        {"f() [a-c]* g", "f()|[a-c]*|g|"},
        {"*operator main apply_operator new_grid", "*operator|main|apply_operator|new_grid|"},
        {"Op::operator main", "Op::operator|main|"},
        {"*operator,main", "*operator|main|"},
        {"*operator<*,*operator>*", "*operator<*|*operator>*|"},
        {"f(*,g(* h(int)", "f(*|g(*|h(int)|"},
        {"*vector<*,!*>::size", "*vector<*|!*>::size|"},
        {"*vector<* !*>::size", "*vector<*|!*>::size|"},
        {"f(*;*)", "f(*|*)|"},
    };

    check_lists(lists, COUNT_OF(lists));
}

TEST(a_glob_may_hold_spaces_and_commas)
{
    static const char *const lists[][2] = {
        {"*,!std::*,!* std::*", "*|!std::*|!* std::*|"},
        {"* max<*,main", "* max<*|main|"},
        {"f(*, *) pair<*,*>::*", "f(*, *)|pair<*,*>::*|"},
        {"f() const restrict main", "f() const restrict|main|"},
        {"int* restrict f<int>(int) main", "int* restrict f<int>(int)|main|"},
        {"void * main", "void *|main|"},
        {"!*) const main", "!*) const|main|"},
        {"*operator new* *::operator *", "*operator new*|*::operator *|"},
        {"(anonymous namespace)::* main", "(anonymous namespace)::*|main|"},
        {"a\\ b c\\,d e\\", "a\\ b|c\\,d|e\\|"},
    };

    check_lists(lists, COUNT_OF(lists));
}

TEST(the_last_glob_that_matches_decides)
{
    const char *list = "*,!std::*,!* std::*,std::thread::join";

    ck_assert(tare_filter_wants(list, "Domain::x(int)"));
    ck_assert(tare_filter_wants(list, "std::thread::join()"));
    ck_assert(!tare_filter_wants(list, "std::thread::detach()"));
    ck_assert(!tare_filter_wants(list, "int const& std::max<int>(int const&, int const&)"));
    ck_assert(!tare_filter_wants(list, "f() const::{lambda()#1} std::for_each<int*>(int*, int*)"));
    ck_assert(!tare_filter_wants(list, "decltype (x) std::operator< <int>(int) [clone .cold]"));
    ck_assert(tare_filter_wants(list, "solve(int, std::string)"));
    ck_assert(tare_filter_wants(list, "void solve<int, std::string>(int, std::string)"));
    ck_assert(tare_filter_wants(list, "Op::operator std::string() const"));
    ck_assert(tare_filter_wants("* const", "Grid::size() const"));
    ck_assert(tare_filter_wants("a\\ b", "a b"));
    ck_assert(tare_filter_wants("", "main"));
}

TEST(any_list_comes_to_its_end)
{
    static const char *const pieces[] = {"<",  ">",   "(",     ")",    "[",       "]",  "{",
                                         " ",  ",",   "!",     "*",    "=",       "\\", "a",
                                         "::", "int", "const", "\"\"", "operator"};

    for (uint64_t i = 0, seed = 1; i < 20000; i++) {
        char text[200], *end = text;
        for (uint64_t count = 1 + test_random(&seed, 20); count--;)
            end = stpcpy(end, pieces[test_random(&seed, COUNT_OF(pieces))]);
        char *list = strdup(text); /* so that a sanitizer sees its ends */
        for (struct function_glob glob = {0}; tare_filter_next(list, &glob);)
            if (glob.text + glob.length > list + (end - text))
                ck_abort_msg("%s", list);
        free(list);
    }
}
