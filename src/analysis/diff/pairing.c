/* Names that differ only in their line or address make a group, such as the loops of one function.
 * An edit seldom reorders those, so the two sides of a group are aligned as two texts would be, at
 * the least cost. */
#include "analysis/diff/pairing.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/memory.h"

/* The costs of an alignment: what speaks against it. Any one of them can decide, but two that
 * disagree come closer than SURE_MARGIN, and so leave a guess. */
#define COST_UNPAIRED 2.0
#define COST_OTHER_CALLS 1.5
#define COST_OTHER_TIME 1.5  /* for four times as long, or more */
#define COST_OTHER_SHIFT 1.0 /* for neighbours that have not moved equally far */
#define COST_OTHER_TREND 0.6 /* if code shrinks where constructs were added, or the reverse */
#define SURE_MARGIN 0.7

enum {
    ALIGNED_MAX = 300 /* names of a group on one side; the work grows with the cube */
};

#define NO_PARTNER SIZE_MAX

struct placed_name {
    const struct measure *measure;
    char *group;       /* the key of its group: the kind, and the name without its position */
    uint64_t position; /* its line or address */
    bool is_in_b;
    double place_ns; /* see find_place_times */
};

typedef ARRAY(struct placed_name) placed_name_list;

struct name_group {
    const struct placed_name *a, *b; /* each by position */
    size_t a_count, b_count;
    size_t *partners; /* by index of `a`: that of `b`, or NO_PARTNER */
    bool *is_guess;   /* by index of `a` */
};

/* The least costs of aligning the first i of `a` with the first j of `b`. */
struct alignment_cell {
    double pair_cost;        /* of the ith with the jth */
    double paired, unpaired; /* where the alignment ends with that pair, and where it does not */
};

/* The plus sign of a word such as "solver+0x1a2b", or NULL. */
static const char *address_in(const char *word)
{
    const char *plus = strrchr(word, '+');

    if (!plus || strncmp(plus, "+0x", 3) != 0 || !plus[3])
        return NULL;
    return plus[3 + strspn(plus + 3, "0123456789abcdef")] ? NULL : plus;
}

/* The colon of a word such as "grid.cc:41", or NULL. The file must have a suffix, so that "step:2"
 * is no place. */
static const char *line_in(const char *word)
{
    const char *colon = strrchr(word, ':'), *dot = strrchr(word, '.');

    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return NULL;
    return dot && isalpha((unsigned char)dot[1]) ? colon : NULL;
}

const char *place_in_name(const char *name)
{
    const char *space = strrchr(name, ' '), *word = space ? space + 1 : name;

    return address_in(word) || line_in(word) ? word : NULL;
}

/* A group's key has neither the file's folder nor the program's name, since both may differ between
 * builds. */
static struct placed_name placed_name_of(const struct diff_side *side,
                                         const struct measure *measure, bool is_in_b)
{
    const char *name = measure->name, *place = place_in_name(name);
    struct placed_name placed = {.measure = measure, .is_in_b = is_in_b};

    if (!place || measure->kind == MEASURE_FUNCTION) {
        placed.group = text_of("%d=%s", measure->kind, name);
        return placed;
    }
    const char *address = address_in(place);
    const char *separator = address ? address : line_in(place);
    OWNED *file = text_of("%.*s", (int)(separator - place), place);
    bool is_program = address && tare_names_find(&side->programs, file) >= 0;
    placed.group = text_of("%d%c%.*s%s", measure->kind, *separator, (int)(place - name), name,
                           is_program ? "" : basename(file));
    placed.position = strtoull(separator + 1, NULL, address ? 16 : 10);
    return placed;
}

static uint64_t *time_at_place(struct tare_map *times, const struct placed_name *placed)
{
    const char *name = placed->measure->name;

    return map_at(times, placed->is_in_b, tare_hash_text(name + strcspn(name, " ")));
}

/* A parallel region, its implicit task and its barrier have one place. Each is recognized by the
 * longest time there, so that they are paired alike, and a barrier not by its chance waits. */
static void find_place_times(placed_name_list *names)
{
    struct tare_map times = {0};

    EACH (placed, names) {
        uint64_t *longest = time_at_place(&times, placed);
        placed->place_ns = fmax(0, timing_mean(&placed->measure->timing));
        *longest = MAX(*longest, (uint64_t)placed->place_ns);
    }
    EACH (placed, names)
        if (strncmp(placed->measure->name, "omp:", strlen("omp:")) == 0)
            placed->place_ns = (double)*time_at_place(&times, placed);
    tare_map_free(&times);
}

static int by_group_side_and_position(const void *left, const void *right)
{
    const struct placed_name *a = left, *b = right;
    int order = strcmp(a->group, b->group);

    if (!order)
        order = COMPARE(a->is_in_b, b->is_in_b);
    if (!order)
        order = COMPARE(a->position, b->position);
    return order ? order : strcmp(a->measure->name, b->measure->name);
}

static bool have_equal_calls(const struct name_group *group, size_t i, size_t j)
{
    const struct measure *a = group->a[i].measure, *b = group->b[j].measure;

    return a->calls * b->timing.runs == b->calls * a->timing.runs;
}

static double pair_cost(const struct name_group *group, size_t i, size_t j)
{
    double doublings = fabs(log2((group->a[i].place_ns + 1) / (group->b[j].place_ns + 1)));

    return (have_equal_calls(group, i, j) ? 0 : COST_OTHER_CALLS) +
           COST_OTHER_TIME * fmin(doublings / 2, 1);
}

static uint64_t shift_of(const struct name_group *group, size_t i, size_t j)
{
    return group->b[j].position - group->a[i].position;
}

static struct alignment_cell *cell_at(const struct name_group *group, struct alignment_cell *cells,
                                      size_t i, size_t j)
{
    return &cells[i * (group->b_count + 1) + j];
}

static double cost_of(const struct alignment_cell *cell)
{
    return MIN(cell->paired, cell->unpaired);
}

/* The cost up to the pair of the ith and the jth, if the two names before them are a pair too. */
static double cost_after_pair(const struct name_group *group, struct alignment_cell *cells,
                              size_t i, size_t j)
{
    double cost = cell_at(group, cells, i - 1, j - 1)->paired;

    if (i == 1 || j == 1)
        return cost;
    int64_t growth = (int64_t)(shift_of(group, i - 1, j - 1) - shift_of(group, i - 2, j - 2));
    if (COMPARE(growth, 0) * COMPARE(group->b_count, group->a_count) < 0)
        cost += COST_OTHER_TREND;
    return growth ? cost + COST_OTHER_SHIFT : cost;
}

/* Returns the cost of the best alignment. */
static double fill_cells(const struct name_group *group, struct alignment_cell *cells)
{
    for (size_t i = 0; i <= group->a_count; i++) {
        for (size_t j = 0; j <= group->b_count; j++) {
            struct alignment_cell *cell = cell_at(group, cells, i, j);
            if (!i || !j) {
                *cell = (struct alignment_cell){.paired = INFINITY,
                                                .unpaired = COST_UNPAIRED * (double)(i + j)};
                continue;
            }
            cell->paired = cell->pair_cost + MIN(cost_after_pair(group, cells, i, j),
                                                 cell_at(group, cells, i - 1, j - 1)->unpaired);
            cell->unpaired = COST_UNPAIRED + MIN(cost_of(cell_at(group, cells, i - 1, j)),
                                                 cost_of(cell_at(group, cells, i, j - 1)));
        }
    }
    return cost_of(cell_at(group, cells, group->a_count, group->b_count));
}

/* Sets the partners, from the last cell back along the best alignment. */
static void trace_back(struct name_group *group, struct alignment_cell *cells)
{
    size_t i = group->a_count, j = group->b_count;
    const struct alignment_cell *cell = cell_at(group, cells, i, j);

    bool is_paired = cell->paired <= cell->unpaired;
    while (i && j) {
        if (is_paired) {
            group->partners[i - 1] = j - 1;
            is_paired = cost_after_pair(group, cells, i, j) <=
                        cell_at(group, cells, i - 1, j - 1)->unpaired;
            i--;
            j--;
            continue;
        }
        if (cost_of(cell_at(group, cells, i - 1, j)) < cost_of(cell_at(group, cells, i, j - 1)))
            i--;
        else
            j--;
        cell = cell_at(group, cells, i, j);
        is_paired = cell->paired <= cell->unpaired;
    }
}

static void align(struct name_group *group)
{
    struct alignment_cell *cells =
        NEW(struct alignment_cell, (group->a_count + 1) * (group->b_count + 1));

    for (size_t i = 0; i < group->a_count; i++)
        for (size_t j = 0; j < group->b_count; j++)
            cell_at(group, cells, i + 1, j + 1)->pair_cost = pair_cost(group, i, j);
    double best = fill_cells(group, cells);
    trace_back(group, cells);

    /* A pair is sure if the best alignment without it is clearly worse. */
    for (size_t i = 0; i < group->a_count; i++) {
        if (group->partners[i] == NO_PARTNER)
            continue;
        struct alignment_cell *cell = cell_at(group, cells, i + 1, group->partners[i] + 1);
        cell->pair_cost = INFINITY;
        group->is_guess[i] = fill_cells(group, cells) < best + SURE_MARGIN;
        cell->pair_cost = pair_cost(group, i, group->partners[i]);
    }
    free(cells);
}

static bool has_moved_as_one(const struct name_group *group)
{
    if (group->a_count != group->b_count)
        return false;
    for (size_t i = 1; i < group->a_count; i++)
        if (shift_of(group, i, i) != shift_of(group, 0, 0))
            return false;
    return true;
}

/* For a group that is too large to align. */
static void pair_equal_positions(struct name_group *group)
{
    for (size_t i = 0, j = 0; i < group->a_count; i++) {
        while (j < group->b_count && group->b[j].position < group->a[i].position)
            j++;
        if (j < group->b_count && group->b[j].position == group->a[i].position) {
            group->is_guess[i] = !have_equal_calls(group, i, j);
            group->partners[i] = j++;
        }
    }
}

/* Whether the calls of two pairs have changed by the same factor, as with more threads or more
 * steps. */
static bool have_calls_scaled_alike(const struct name_group *group, size_t i, size_t other)
{
    return group->a[i].measure->calls * group->b[group->partners[other]].measure->calls ==
           group->a[other].measure->calls * group->b[group->partners[i]].measure->calls;
}

/* Marks as guesses the constructs that may have changed places: one has the calls of the other's
 * partner. */
static void doubt_exchanges(struct name_group *group)
{
    for (size_t i = 0; i < group->a_count; i++) {
        if (group->partners[i] == NO_PARTNER || have_equal_calls(group, i, group->partners[i]))
            continue;
        for (size_t other = 0; other < group->a_count; other++) {
            size_t j = group->partners[other];
            if (j != NO_PARTNER && have_equal_calls(group, i, j) &&
                !have_equal_calls(group, other, j) && !have_calls_scaled_alike(group, i, other))
                group->is_guess[i] = group->is_guess[other] = true;
        }
    }
}

static void pair_group(pair_list *pairs, struct name_group group)
{
    bool is_in_order = has_moved_as_one(&group);
    bool *is_taken = NEW(bool, group.b_count);

    group.partners = NEW(size_t, group.a_count);
    group.is_guess = NEW(bool, group.a_count);
    for (size_t i = 0; i < group.a_count; i++)
        group.partners[i] = is_in_order ? i : NO_PARTNER;
    if (!is_in_order && MAX(group.a_count, group.b_count) > ALIGNED_MAX)
        pair_equal_positions(&group);
    else if (!is_in_order)
        align(&group);
    doubt_exchanges(&group);
    /* If any pair is a guess, so is which names are left over. */
    bool has_guess = memchr(group.is_guess, true, group.a_count);
    for (size_t i = 0; i < group.a_count; i++) {
        size_t j = group.partners[i];
        if (j == NO_PARTNER) {
            *PUSH(pairs) = (struct measure_pair){group.a[i].measure, NULL, has_guess};
            continue;
        }
        assert(j < group.b_count && !is_taken[j]);
        is_taken[j] = true;
        *PUSH(pairs) =
            (struct measure_pair){group.a[i].measure, group.b[j].measure, group.is_guess[i]};
    }
    for (size_t j = 0; j < group.b_count; j++)
        if (!is_taken[j])
            *PUSH(pairs) = (struct measure_pair){NULL, group.b[j].measure, has_guess};
    free(is_taken);
    free(group.is_guess);
    free(group.partners);
}

pair_list pair_measures(const struct diff_side *a, const struct diff_side *b)
{
    placed_name_list names = {0};
    pair_list pairs = {0};

    EACH (measure, &a->measures)
        *PUSH(&names) = placed_name_of(a, measure, false);
    EACH (measure, &b->measures)
        *PUSH(&names) = placed_name_of(b, measure, true);
    find_place_times(&names);
    SORT(&names, by_group_side_and_position);
    for (size_t next = 0; next < names.count;) {
        struct name_group group = {.a = &names.items[next]};
        for (; next < names.count && strcmp(names.items[next].group, group.a->group) == 0; next++) {
            if (names.items[next].is_in_b)
                group.b_count++;
            else
                group.a_count++;
        }
        group.b = group.a + group.a_count;
        pair_group(&pairs, group);
    }
    EACH (placed, &names)
        free(placed->group);
    free(names.items);
    return pairs;
}
