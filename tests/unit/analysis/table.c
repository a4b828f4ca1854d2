/* The order, the cutting and the widths of tables. */
#include "analysis/output/shorten.h"
#include "jobs.h"

static const struct column columns[] = {{"name", "name", COLUMN_TEXT, true},
                                        {"self_ns", "self", COLUMN_NS, false},
                                        {.key = "path", .type = COLUMN_PATH},
                                        {0}};

struct test_row {
    const char *name;
    double self;
    int depth;
};

static const struct test_row flat[] = {{"b", 1, 0}, {"d", NAN, 0}, {"c", 5, 0}, {"a", 1, 0}, {0}};
static const struct test_row tree[] = {{"a", 1, 0}, {"x", 9, 1}, {"b", 2, 0}, {"y", 3, 1},
                                       {"z", 4, 1}, {";", 8, 2}, {0}};

static const char *printed(struct table_writer writer, const struct test_row *rows, size_t pinned)
{
    static char text[4096];

    writer.out = fmemopen(text, sizeof text, "w");
    table_begin(&writer, "key", "Title", columns);
    for (const struct test_row *row = rows; row->name; row++) {
        ROW(&writer, {row->name, NAN, row->depth}, FIGURE(row->self), WORDS(row->name));
        if (writer.rows == pinned)
            table_pin_rows(&writer);
    }
    table_end(&writer);
    fclose(writer.out);
    return text;
}

static const char *csv_rows(const struct test_row *rows, const char *sort, size_t top,
                            size_t pinned)
{
    struct table_writer writer = {.format = TABLE_CSV, .sort = sort, .top = top};

    return strchr(printed(writer, rows, pinned), '\n') + 1;
}

TEST(large_numbers_and_early_texts_come_first_and_equal_rows_keep_their_order)
{
    ck_assert_str_eq(csv_rows(flat, "self_ns", 0, 0), "c,5,c\nb,1,b\na,1,a\nd,,d\n");
    ck_assert_str_eq(csv_rows(flat, "SELF", 1, 0), "c,5,c\n");
    ck_assert_str_eq(csv_rows(flat, "name", 3, 0), "a,1,a\nb,1,b\nc,5,c\n");
    ck_assert_str_eq(csv_rows(flat, "other", 2, 0), "b,1,b\nd,,d\n");
}

TEST(pinned_rows_are_neither_moved_nor_cut)
{
    ck_assert_str_eq(csv_rows(flat, "self", 1, 2), "b,1,b\nd,,d\nc,5,c\n");
    ck_assert_str_eq(csv_rows(flat, "self", 1, 4), "b,1,b\nd,,d\nc,5,c\na,1,a\n");
}

TEST(a_tree_stays_a_tree)
{
    ck_assert_str_eq(
        csv_rows(tree, "self", 0, 0),
        "b,2,b\nz,4,\"b;z\"\n\";\",8,\"b;z;\\x3b\"\ny,3,\"b;y\"\na,1,a\nx,9,\"a;x\"\n");
    ck_assert_str_eq(printed((struct table_writer){.sort = "self", .top = 1}, tree, 0),
                     "Title\n  self  name\n  2 ns  b\n  4 ns    z\n  8 ns      ;\n"
                     "  ... and 3 more rows\n");
}

TEST(the_paths_of_a_deep_tree_stop_growing)
{
    struct table_writer writer = {.out = tmpfile(), .format = TABLE_CSV, .sort = "self"};

    table_begin(&writer, "key", "Title", columns);
    for (int depth = 0; depth < 100000; depth++)
        ROW(&writer, {"f", NAN, depth}, FIGURE(1), WORDS("f"));
    table_end(&writer);
    ck_assert_uint_eq(writer.written_rows, 100000);
    ck_assert_int_lt(ftell(writer.out), 2000000);
    fclose(writer.out);
}

TEST(a_name_loses_first_what_says_least)
{
    static const char name[] = "omp:loop lib::fem::Grid<double, 3>::relax(Grid const&) grid.cc:41";
    static const struct {
        const char *text;
        int width;
        const char *shortened;
    } cases[] = {{name, 65, name},
                 {name, 64, "omp:loop lib::fem::Grid<double, 3>::relax(...) grid.cc:41"},
                 {name, 56, "omp:loop lib::fem::Grid<...>::relax(...) grid.cc:41"},
                 {name, 45, "omp:loop ...Grid<...>::relax(...) grid.cc:41"},
                 {name, 38, "omp:loop ...Grid<...>::r... grid.cc:41"},
                 {"operator<<(Out&, Pair<int, int>)", 20, "operator<<(...)"},
                 {"Box<Ptr<long>>::operator->()", 24, "Box<...>::operator->()"},
                 {"ééééééééééééü", 9, "éééé...éü"}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OWNED *text = text_shortened(cases[i].text, cases[i].width);
        ck_assert_str_eq(text, cases[i].shortened);
    }
}

TEST(lines_fit_the_width)
{
    static const struct test_row rows[] = {{"relax(Grid const&, Grid const&) grid.cc:41", 1, 0},
                                           {0}};

    ck_assert_str_eq(printed((struct table_writer){.width = 40}, rows, 0),
                     "Title\n  self  name\n  1 ns  relax(...) grid.cc:41\n");
}
