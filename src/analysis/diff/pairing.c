/* Names that differ only in their line or address make a group, such as the loops of one function.
 * An edit seldom reorders those, so the two sides of a group are aligned as two texts would be, at
 * the least cost. */
#include "analysis/diff/pairing.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/memory.h"

/* What speaks against an alignment. Any one kind of evidence can decide, but two that disagree come
 * closer than MARGIN, and so leave a guess. */
#define COST_UNPAIRED 2.0
#define COST_OTHER_CALLS 1.5
#define COST_OTHER_TIME 1.5  /* for four times as long, or more */
#define COST_OTHER_SHIFT 1.0 /* for neighbours that have not moved equally far */
#define COST_OTHER_TREND                                                                           \
    0.6 /* for code that shrinks where constructs were added, or the reverse                       \
         */
#define MARGIN 0.7

enum {
    ALIGNED_MAX = 300 /* names of a group on one side; the work grows with the cube */
};

#define NONE SIZE_MAX

struct entry {
    const struct measure *measure;
    char *group;
    uint64_t position; /* its line or address */
    bool is_in_b;
    double place_ns; /* see find_place_times */
};

typedef ARRAY(struct entry) entry_list;

struct group {
    const struct entry *a, *b;
    size_t a_count, b_count;
    size_t *partners; /* by index of `a`: that of `b`, or NONE */
    bool *is_guess;   /* by index of `a` */
};

/* The least costs of aligning the first i of `a` with the first j of `b`. */
struct step {
    double pair_cost;        /* of the ith with the jth */
    double paired, unpaired; /* where the alignment ends with that pair, and where it does not */
};

static const char *address_in(const char *word)
{
    const char *plus = strrchr(word, '+');

    if (!plus || strncmp(plus, "+0x", 3) != 0 || !plus[3])
        return NULL;
    return plus[3 + strspn(plus + 3, "0123456789abcdef")] ? NULL : plus;
}

/* The file must have a suffix, so that "step:2" is no place. */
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

/* A build may lie in another folder, and its program have another name. */
static struct entry entry_of(const struct side *side, const struct measure *measure, bool is_in_b)
{
    const char *name = measure->name, *place = place_in_name(name);

    if (!place || measure->kind == MEASURE_FUNCTION)
        return (struct entry){measure, text_of("%d=%s", measure->kind, name), 0, is_in_b, 0};
    const char *address = address_in(place), *end = address ? address : line_in(place);
    OWNED *file = text_of("%.*s", (int)(end - place), place);
    bool is_program = address && tare_names_find(&side->programs, file) >= 0;
    return (struct entry){measure,
                          text_of("%d%c%.*s%s", measure->kind, *end, (int)(place - name), name,
                                  is_program ? "" : basename(file)),
                          strtoull(end + 1, NULL, address ? 16 : 10), is_in_b, 0};
}

static uint64_t *time_at_place(struct tare_map *times, const struct entry *entry)
{
    const char *name = entry->measure->name;

    return map_at(times, entry->is_in_b, tare_hash_text(name + strcspn(name, " ")));
}

/* A parallel region, its implicit task and its barrier have one place. Each is recognized by the
 * longest time there, so that they are paired alike, and a barrier not by its chance waits. */
static void find_place_times(entry_list *entries)
{
    struct tare_map times = {0};

    EACH (entry, entries) {
        uint64_t *longest = time_at_place(&times, entry);
        entry->place_ns = fmax(0, timing_mean(&entry->measure->timing));
        *longest = MAX(*longest, (uint64_t)entry->place_ns);
    }
    EACH (entry, entries)
        if (strncmp(entry->measure->name, "omp:", strlen("omp:")) == 0)
            entry->place_ns = (double)*time_at_place(&times, entry);
    tare_map_free(&times);
}

static int by_group_side_and_position(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strcmp(a->group, b->group);

    order = order ? order : COMPARE(a->is_in_b, b->is_in_b);
    order = order ? order : COMPARE(a->position, b->position);
    return order ? order : strcmp(a->measure->name, b->measure->name);
}

static bool have_equal_calls(const struct group *group, size_t i, size_t j)
{
    const struct measure *a = group->a[i].measure, *b = group->b[j].measure;

    return a->calls * b->timing.runs == b->calls * a->timing.runs;
}

static double pair_cost(const struct group *group, size_t i, size_t j)
{
    double doublings = fabs(log2((group->a[i].place_ns + 1) / (group->b[j].place_ns + 1)));

    return (have_equal_calls(group, i, j) ? 0 : COST_OTHER_CALLS) +
           COST_OTHER_TIME * fmin(doublings / 2, 1);
}

static uint64_t shift_of(const struct group *group, size_t i, size_t j)
{
    return group->b[j].position - group->a[i].position;
}

static struct step *step_at(const struct group *group, struct step *steps, size_t i, size_t j)
{
    return &steps[i * (group->b_count + 1) + j];
}

static double least(const struct step *step)
{
    return MIN(step->paired, step->unpaired);
}

/* Of coming to the pair of the ith and the jth from the pair just before it. */
static double cost_after_pair(const struct group *group, struct step *steps, size_t i, size_t j)
{
    double cost = step_at(group, steps, i - 1, j - 1)->paired;

    if (i == 1 || j == 1)
        return cost;
    int64_t growth = (int64_t)(shift_of(group, i - 1, j - 1) - shift_of(group, i - 2, j - 2));
    if (COMPARE(growth, 0) * COMPARE(group->b_count, group->a_count) < 0)
        cost += COST_OTHER_TREND;
    return growth ? cost + COST_OTHER_SHIFT : cost;
}

/* Returns the cost of the best alignment. */
static double fill_steps(const struct group *group, struct step *steps)
{
    for (size_t i = 0; i <= group->a_count; i++) {
        for (size_t j = 0; j <= group->b_count; j++) {
            struct step *step = step_at(group, steps, i, j);
            if (!i || !j) {
                *step = (struct step){0, INFINITY, COST_UNPAIRED * (double)(i + j)};
                continue;
            }
            step->paired = step->pair_cost + MIN(cost_after_pair(group, steps, i, j),
                                                 step_at(group, steps, i - 1, j - 1)->unpaired);
            step->unpaired = COST_UNPAIRED + MIN(least(step_at(group, steps, i - 1, j)),
                                                 least(step_at(group, steps, i, j - 1)));
        }
    }
    return least(step_at(group, steps, group->a_count, group->b_count));
}

static void follow_steps_back(struct group *group, struct step *steps)
{
    size_t i = group->a_count, j = group->b_count;
    const struct step *step = step_at(group, steps, i, j);

    for (bool is_paired = step->paired <= step->unpaired; i && j;) {
        if (is_paired) {
            group->partners[i - 1] = j - 1;
            is_paired = cost_after_pair(group, steps, i, j) <=
                        step_at(group, steps, i - 1, j - 1)->unpaired;
            i--, j--;
            continue;
        }
        if (least(step_at(group, steps, i - 1, j)) < least(step_at(group, steps, i, j - 1)))
            i--;
        else
            j--;
        step = step_at(group, steps, i, j);
        is_paired = step->paired <= step->unpaired;
    }
}

static void align(struct group *group)
{
    struct step *steps = NEW(struct step, (group->a_count + 1) * (group->b_count + 1));

    for (size_t i = 0; i < group->a_count; i++)
        for (size_t j = 0; j < group->b_count; j++)
            step_at(group, steps, i + 1, j + 1)->pair_cost = pair_cost(group, i, j);
    double best = fill_steps(group, steps);
    follow_steps_back(group, steps);

    /* A pair is sure if the best alignment without it is clearly worse. */
    for (size_t i = 0; i < group->a_count; i++) {
        if (group->partners[i] == NONE)
            continue;
        struct step *step = step_at(group, steps, i + 1, group->partners[i] + 1);
        step->pair_cost = INFINITY;
        group->is_guess[i] = fill_steps(group, steps) < best + MARGIN;
        step->pair_cost = pair_cost(group, i, group->partners[i]);
    }
    free(steps);
}

static bool has_moved_as_one(const struct group *group)
{
    if (group->a_count != group->b_count)
        return false;
    for (size_t i = 1; i < group->a_count; i++)
        if (shift_of(group, i, i) != shift_of(group, 0, 0))
            return false;
    return true;
}

/* For a group that is too large to align. */
static void pair_equal_positions(struct group *group)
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

/* As with more threads or more steps. */
static bool have_calls_scaled_alike(const struct group *group, size_t i, size_t other)
{
    return group->a[i].measure->calls * group->b[group->partners[other]].measure->calls ==
           group->a[other].measure->calls * group->b[group->partners[i]].measure->calls;
}

/* Constructs that have changed places show in their calls: one has those of another's partner. */
static void doubt_exchanges(struct group *group)
{
    for (size_t i = 0; i < group->a_count; i++) {
        if (group->partners[i] == NONE || have_equal_calls(group, i, group->partners[i]))
            continue;
        for (size_t other = 0; other < group->a_count; other++) {
            size_t j = group->partners[other];
            if (j != NONE && have_equal_calls(group, i, j) && !have_equal_calls(group, other, j) &&
                !have_calls_scaled_alike(group, i, other))
                group->is_guess[i] = group->is_guess[other] = true;
        }
    }
}

static void pair_group(pair_list *pairs, struct group group)
{
    bool is_in_order = has_moved_as_one(&group), *is_taken = NEW(bool, group.b_count);

    group.partners = NEW(size_t, group.a_count);
    group.is_guess = NEW(bool, group.a_count);
    for (size_t i = 0; i < group.a_count; i++)
        group.partners[i] = is_in_order ? i : NONE;
    if (!is_in_order && MAX(group.a_count, group.b_count) > ALIGNED_MAX)
        pair_equal_positions(&group);
    else if (!is_in_order)
        align(&group);
    doubt_exchanges(&group);
    bool has_guess = memchr(group.is_guess, true, group.a_count); /* then so is what is left over */
    for (size_t i = 0; i < group.a_count; i++) {
        size_t j = group.partners[i];
        *PUSH(pairs) = (struct pair){group.a[i].measure, j == NONE ? NULL : group.b[j].measure,
                                     j == NONE ? has_guess : group.is_guess[i]};
        if (j != NONE)
            is_taken[j] = true;
    }
    for (size_t j = 0; j < group.b_count; j++)
        if (!is_taken[j])
            *PUSH(pairs) = (struct pair){NULL, group.b[j].measure, has_guess};
    free(is_taken);
    free(group.is_guess);
    free(group.partners);
}

pair_list pair_measures(const struct side *a, const struct side *b)
{
    entry_list entries = {0};
    pair_list pairs = {0};

    EACH (measure, &a->measures)
        *PUSH(&entries) = entry_of(a, measure, false);
    EACH (measure, &b->measures)
        *PUSH(&entries) = entry_of(b, measure, true);
    find_place_times(&entries);
    SORT(&entries, by_group_side_and_position);
    for (size_t next = 0; next < entries.count;) {
        struct group group = {.a = &entries.items[next]};
        for (; next < entries.count && strcmp(entries.items[next].group, group.a->group) == 0;
             next++) {
            group.a_count += !entries.items[next].is_in_b;
            group.b_count += entries.items[next].is_in_b;
        }
        group.b = group.a + group.a_count;
        pair_group(&pairs, group);
    }
    EACH (entry, &entries)
        free(entry->group);
    free(entries.items);
    return pairs;
}
