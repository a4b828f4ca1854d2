/* The text of pj_dump. The defects are those of pj_compensate, as tare-compensate(1) numbers them.
 */
#include "analysis/compensate/dump/dump.h"

#include "analysis/compensate/dump/fields.h"
#include "jobs.h"

static const char *copy_times = "64 0.25\n8192 1\n";

static int load(struct dump *dump, const char *text)
{
    FILE *times = fmemopen((char *)copy_times, strlen(copy_times), "r");
    FILE *file = fmemopen((char *)text, strlen(text), "r");
    struct compensation_outcome outcome;
    int error = dump_read_copy_times(dump, times, "times") || dump_read(dump, file) ||
                dump_match(dump) || dump_move(dump, &outcome);

    fclose(times);
    fclose(file);
    return error;
}

/* Of each number that has 15 decimals. */
static void drop_trailing_zeros(char *text)
{
    for (char *point = strchr(text, '.'); point; point = strchr(point + 1, '.')) {
        size_t decimals = strspn(point + 1, "0123456789");
        char *end = point + 1 + decimals, *kept = end;
        if (decimals != 15)
            continue;
        while (kept[-1] == '0')
            kept--;
        if (kept[-1] == '.')
            kept--;
        memmove(kept, end, strlen(end) + 1);
    }
}

/* The output without its trailing zeros, or the error. */
static const char *compensated(const char *text)
{
    static char output[1 << 14];
    struct dump dump = {.path = "trace", .overhead = 0.125, .sync_bytes = 4096};
    FILE *out = fmemopen(output, sizeof output, "w");

    test_capture_log();
    int error = load(&dump, text);
    if (!error)
        dump_write(&dump, out);
    fclose(out);
    dump_free(&dump);
    if (error)
        return test_log();
    drop_trailing_zeros(output);
    return output;
}

#define STATE(rank, start, end, name) "State, " #rank ", S, " #start ", " #end ", 0, 0, " name "\n"
#define LINK(from, to, start, end, kind, mark, bytes)                                              \
    "Link, root, L, " #start ", " #end ", 0, " #kind ", " #from ", " #to ", " #mark ", " #bytes "\n"
#define expect_state(text, rank, start, end)                                                       \
    expect_part(compensated(text), "State, " #rank ", S, " #start ", " #end ", ")

TEST(defect_1_each_rank_keeps_its_start)
{
    const char *text = STATE(a, 0, 1, "x") STATE(a, 11, 11.5, "MPI_Send, 0")
        STATE(b, 9, 12, "MPI_Recv") LINK(a, b, 11, 12, PTP, 0, 64);

    expect_state(text, a, 0, 0.875);
    expect_state(text, b, 9, 11.625);
}

TEST(defect_2_a_parent_loses_all_its_childrens_overhead)
{
    const char *text = STATE(
        a, 0, 10, "outer") "State, a, S, 0, 4, 4, 1, inner\nState, a, S, 5, 10, 5, 1, inner\n";

    expect_state(text, a, 0, 9.5);
    expect_state(text, a, 0, 3.75);
}

TEST(defect_3_collectives_synchronise)
{
    static const char *const names[] = {"MPI_Barrier", "MPI_Bcast", "MPI_Allreduce"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        OWNED *text = text_of(STATE(a, 0, 1, "x") STATE(a, 2, 3, "x") STATE(a, 9, 11, "%s")
                                  STATE(b, 10, 11, "%s"),
                              names[i], names[i]);
        expect_state(text, a, 8.5, 10.875);
        expect_state(text, b, 10, 10.875);
    }
}

TEST(defect_4_a_gathers_root_is_written_once_wherever_it_stands)
{
    const char *text = STATE(a, 0, 6, "MPI_Gather") STATE(b, 1, 2, "MPI_Gather, 0")
        STATE(c, 0, 1, "x") STATE(c, 4, 5, "MPI_Gather, 0") LINK(b, a, 1, 6, NT1, 0, 64)
            LINK(c, a, 4, 6, nt1, 0, 64);

    expect_state(text, a, 0, 5.875);
    ck_assert_ptr_null(strstr(strstr(compensated(text), "State, a") + 1, "State, a"));
}

TEST(defect_5_scatters_may_have_any_root_and_only_some_ranks)
{
    const char *text = STATE(a, 0, 1, "MPI_Scatter, 0") STATE(a, 2, 6, "MPI_Scatter")
        STATE(b, 0, 2, "MPI_Scatter") STATE(b, 4, 5, "MPI_Scatter, 0") STATE(c, 0, 9, "x")
            LINK(b, a, 4, 6, 1TN, 0, 64) LINK(a, b, 0, 2, 1TN, 0, 64);

    expect_part(compensated(text), "Link, root, L, 0, 1.875, 1.875, 1TN, a, b, 0, 64\n");
    expect_part(compensated(text), "Link, root, L, 3.75, 5.625, 1.875, 1TN, b, a, 0, 64\n");
}

TEST(defect_6_each_end_of_a_large_message_keeps_its_own_duration)
{
    const char *text =
        STATE(a, 0, 5, "MPI_Send, 0") STATE(b, 3, 7, "MPI_Recv") LINK(a, b, 0, 7, PTP, 0, 4096);

    expect_state(text, a, 0, 4.75);
    expect_state(text, b, 3, 6.875);
    expect_state(STATE(a, 0, 1, "MPI_Send, 0") STATE(b, 4, 5, "MPI_Recv")
                     LINK(a, b, 0, 5, PTP, 0, 4096),
                 b, 4, 4.875);
}

TEST(defect_7_a_small_ssend_waits_for_its_receiver)
{
    expect_state(STATE(a, 0, 6, "MPI_Ssend, 0") STATE(b, 0, 1, "x") STATE(b, 5, 6, "MPI_Recv")
                     LINK(a, b, 0, 6, PTP, 0, 64),
                 a, 0, 5.5);
}

TEST(defect_8_a_large_wait_keeps_its_duration)
{
    expect_state(STATE(a, 0, 1, "MPI_Isend, 0") STATE(a, 8, 9, "MPI_Wait, 0")
                     STATE(b, 0, 3, "MPI_Recv") LINK(a, b, 0, 3, PTP, 0, 8192),
                 a, 7.625, 8.5);
}

TEST(defect_10_short_gaps_are_clamped)
{
    const char *text = STATE(a, 0, 0.0625, "x") STATE(a, 0.125, 1, "y");

    expect_state(text, a, 0, 0);
    expect_state(text, a, 0, 0.625);
}

TEST(defect_11_other_lines_move_and_keep_their_fields)
{
    const char *text =
        "Container, 0, ROOT, 0, 4, 4, root\nContainer, root, P, 0, 4, 4, a\nEvent, a, E, 2, "
        "tick\nVariable, a, V, 1, 3, 2, 42\nanything else\n" STATE(a, 0, 1, "x")
            STATE(a, 2, 3, "y");

    expect_part(
        compensated(text),
        "Container, 0, ROOT, 0, 3.625, 3.625, root\nContainer, root, P, 0, 3.625, 3.625, a\nEvent, "
        "a, E, 1.75, tick\nVariable, a, V, 0.875, 2.625, 1.75, 42\nanything else\n");
}

TEST(defect_12_names_are_kept_whole)
{
    const char *text =
        "State, rank0.0, S, 0, 1, 1, 0, phase 2\nState, rank0.1, S, 0, 1, 1, 0, f(int, 3)\n";

    expect_part(compensated(text), "State, rank0.0, S, 0, 0.875, 0.875, 0, phase 2\nState, "
                                   "rank0.1, S, 0, 0.875, 0.875, 0, f(int, 3)\n");
}

TEST(immediate_receives_and_other_sends_are_followed)
{
    const char *sender = STATE(a, 0, 1, "x") STATE(a, 4, 5, "MPI_Rsend, 0"),
               *receiver = STATE(b, 0, 1, "MPI_Irecv") STATE(b, 2, 6, "MPI_Wait");
    OWNED *into_wait = text_of("%s%s" LINK(a, b, 4, 6, PTP, 0, 64), sender, receiver);
    OWNED *into_irecv = text_of("%s%s" LINK(a, b, 4, 1, PTP, 0, 64), sender, receiver);

    expect_state(into_wait, b, 1.75, 5.625);
    expect_state(into_irecv, b, 1.75, 5.625);
    expect_state(STATE(a, 0, 3, "MPI_Sendrecv") STATE(b, 2, 3, "MPI_Sendrecv")
                     LINK(a, b, 0, 3, PTP, 0, 8192) LINK(b, a, 2, 3, PTP, 0, 8192),
                 a, 0, 2.75);
}

TEST(a_wait_completes_one_receive_under_either_of_its_names)
{
    static const char *const names[] = {"MPI_Wait", "PMPI_Wait"};
    const char *sends = STATE(a, 0, 1, "MPI_Send, 0") STATE(a, 6, 7, "MPI_Send, 1");
    const char *posts = STATE(b, 0, 1, "MPI_Irecv") STATE(b, 1, 2, "MPI_Irecv");
    const char *links = LINK(a, b, 0, 1, PTP, 0, 64) LINK(a, b, 6, 2, PTP, 1, 64);

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        OWNED *waits = text_of(STATE(b, 3, 4, "%s") STATE(b, 5, 8, "%s"), names[i], names[i]);
        OWNED *text = text_of("%s%s%s%s", sends, posts, waits, links);
        /* The first wait needs only the first message, which took until 4, less one overhead. */
        expect_state(text, b, 2.5, 3.875);
    }
}

TEST(other_spellings_give_the_same_result)
{
    static const char *const texts[] = {
        "State, a, S, 0, 1, 1, 0, MPI_Send, 0\r\nState, b, S, 0, 2, 2, 0, MPI_Recv\r\nLink, root, "
        "L, 0, 2, 2, PTP, a, b, 0_1_7, 64, 0\r\n",
        "\xef\xbb\xbfSTATE;a;S;0;1;1;0;MPI_Send;0;;\nstate;b;S;0;2;2;0;MPI_Recv;;;checked\nLink;"
        "root;L;0;"
        "2;2;ptp;a;b;0;64",
        "\"State\",\" a\",\"S\",\"0\",\"1e0\",\"1\",\"0\",\"MPI_Send\","
        "\"0\"\nState\tb\tS\t0\t2\t2\t0\tMPI_Recv\n  Link root  L 0 2 2 PTP a b 0 64\n"};
    OWNED *clean = text_of("%s", compensated(STATE(a, 0, 1, "MPI_Send, 0") STATE(
                                     b, 0, 2, "MPI_Recv") LINK(a, b, 0, 2, PTP, 0, 64)));

    expect_part(clean, "Link, root, L, 0, 1.875, ");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_str_eq(compensated(texts[i]), clean);
}

TEST(errors_name_their_line)
{
    OWNED *long_line = text_of("%70000s", "");

    expect_part(compensated(STATE(a, 0, 1, "x") STATE(a, nan, 1, "x")),
                "line 2: its start, \"nan\", is not a number");
    expect_part(compensated("\nState, a, S, 0\n"), "line 2: a State has container");
    expect_part(compensated(STATE(a, 0, 1, "MPI_Send, 0")), "line 1: this MPI_Send has no partner");
    expect_part(compensated(STATE(a, 0, 1, "MPI_Recv")), "line 1: this MPI_Recv has no partner");
    expect_part(compensated(STATE(a, 0, 1, "x") LINK(a, b, 0, 1, PTP, 0, 1)),
                "line 2: this Link has no partner");
    expect_part(compensated(STATE(a, 0, 1, "MPI_Send, 0") STATE(a, 2, 3, "MPI_Recv")
                                STATE(b, 0, 1, "MPI_Send, 0") STATE(b, 2, 3, "MPI_Recv")
                                    LINK(a, b, 0, 3, PTP, 0, 4096) LINK(b, a, 0, 3, PTP, 0, 4096)),
                "line 3: a cycle");
    expect_part(compensated("Sate, a, S, 0, 1, 1, 0, x"), "line 1: it has the times of a record");
    expect_part(compensated("\n"), "has no State lines");
    expect_part(compensated(long_line), "line 1: it is longer than 65535 bytes");
    copy_times = "64 0.25\n128 fast\n";
    expect_part(compensated(""), "times, line 2: wanted a size");
    copy_times = "l024 0.5\n64 0.25\n";
    expect_part(compensated(""), "times, line 1: wanted a size");
    copy_times = "bytes time\nl024 0.S\n64 0.25\n";
    expect_part(compensated(""), "times, line 2: wanted a size");
}

TEST(copy_times_may_have_a_count_repeats_and_gaps)
{
    struct dump dump = {0};

    copy_times = "bytes,time\r\n3\r\n300,4\r\n100 1\r\n\r\n100;3\r\n";
    ck_assert_int_eq(load(&dump, STATE(a, 0, 1, "x")), 0);
    ck_assert(dump_copy_time(&dump, 1) == 2 && dump_copy_time(&dump, 200) == 3 &&
              dump_copy_time(&dump, 600) == 8);
    dump_free(&dump);
}

TEST(numbers_are_written_as_printf_does_and_read_back)
{
    char ours[FIXED_MAX], theirs[FIXED_MAX];
    double again;

    for (uint64_t i = 0, seed = 3; i < 200000; i++) {
        double value = ldexp((double)test_random(&seed, UINT64_C(1) << (i % 2 ? 53 : 20)),
                             -(int)test_random(&seed, 70));
        *put_fixed(ours, value) = '\0';
        snprintf(theirs, sizeof theirs, "%.15f", value);
        if (strcmp(ours, theirs) != 0 || !parse_real(ours, &again) ||
            fabs(again - strtod(ours, NULL)) > ldexp(value, -52))
            ck_abort_msg("%s is not %s", ours, theirs);
    }
}

enum {
    RANKS = 4
};

struct random_text {
    uint64_t *seed;
    FILE *out;
    double now[RANKS];
    int marks[RANKS];
};

static double random_gap(struct random_text *text)
{
    return (double)test_random(text->seed, 1000) / 997;
}

/* `rest` is its depth, its name and maybe its mark. */
static void put_state(struct random_text *text, int rank, double start, double end,
                      const char *rest)
{
    fprintf(text->out, "State, r%d, S, %.15f, %.15f, 0, %s\n", rank, start, end, rest);
    text->now[rank] = fmax(text->now[rank], end);
}

static void put_random_message(struct random_text *text, int from, const char *call)
{
    int to = (from + 1 + (int)test_random(text->seed, RANKS - 1)) % RANKS;
    int bytes = test_random(text->seed, 2) ? 64 : 8192;
    int mark = text->marks[from]++;
    double start = text->now[from] + random_gap(text);
    double post = text->now[to] + random_gap(text);
    double met = fmax(start, post) + 0.001;
    bool is_immediate = strcmp(call, "MPI_Isend") == 0;
    bool needs_receive = strcmp(call, "MPI_Ssend") == 0 || bytes > 64;
    OWNED *send = text_of("0, %s, %d", call, mark);
    OWNED *wait = text_of("0, MPI_Wait, %d", mark);

    put_state(text, from, start, (needs_receive && !is_immediate ? met : start) + random_gap(text),
              send);
    put_state(text, to, post, met + random_gap(text), "0, MPI_Recv");
    fprintf(text->out, "Link, 0, L, %.15f, %.15f, 0, PTP, r%d, r%d, %d, %d\n", start, text->now[to],
            from, to, mark, bytes);
    if (!is_immediate)
        return;
    start = text->now[from] + random_gap(text);
    put_state(text, from, start, fmax(start, needs_receive ? met : 0) + random_gap(text), wait);
}

static void put_random_nest(struct random_text *text, int rank)
{
    double start = text->now[rank] + random_gap(text);
    double inner = start + random_gap(text);
    double inner_end = inner + random_gap(text);

    put_state(text, rank, start, inner_end + random_gap(text), "0, outer");
    put_state(text, rank, inner, inner_end, "1, inner");
}

static void put_random_barrier(struct random_text *text)
{
    double starts[RANKS], latest = 0;

    for (int i = 0; i < RANKS; i++) {
        starts[i] = text->now[i] + random_gap(text);
        latest = fmax(latest, starts[i]);
    }
    for (int i = 0; i < RANKS; i++)
        put_state(text, i, starts[i], latest + random_gap(text), "0, MPI_Barrier");
}

static char *random_trace(uint64_t *seed)
{
    static const char *const sends[] = {"MPI_Send", "MPI_Ssend", "MPI_Isend"};
    char *trace;
    size_t size;
    struct random_text text = {
        .seed = seed, .out = open_memstream(&trace, &size), .now = {1, 0, 7, 2}};

    for (int step = 0; step < 100; step++) {
        int rank = (int)test_random(seed, RANKS);
        uint64_t kind = test_random(seed, 6);
        if (kind < COUNT_OF(sends))
            put_random_message(&text, rank, sends[kind]);
        else if (kind < 5)
            put_random_nest(&text, rank);
        else
            put_random_barrier(&text);
    }
    fclose(text.out);
    return trace;
}

static int faults_in(const struct dump *dump)
{
    const struct dump_state *states = dump->states.items;
    int faults = 0;

    for (const struct dump_state *state = states + 1; state < states + dump->states.count;
         state++) {
        const struct dump_state *next = state->next ? &states[state->next] : NULL;
        faults += !(state->moved[END] >= state->moved[START]);
        if (next && dump->labels.items[next->label].depth)
            faults +=
                next->moved[START] < state->moved[START] || next->moved[END] > state->moved[END];
        else if (next)
            faults += next->moved[START] < state->moved[END];
    }
    EACH (link, &dump->links)
        faults += states[link->receive].moved[END] < states[link->send].moved[START];
    EACH (a, &dump->members)
        EACH (b, &dump->members)
            faults += a->state && b->state && a->collective == b->collective &&
                      states[a->state].moved[END] < states[b->state].moved[START];
    return faults;
}

TEST(defect_9_and_the_other_properties_hold_on_random_traces)
{
    for (uint64_t round = 0, seed = 4; round < 200; round++) {
        OWNED *text = random_trace(&seed);
        struct dump upper = {
            .path = "trace", .overhead = (double)(round % 4) * 0.11, .sync_bytes = 4096};
        struct dump lower = upper;
        int faults = 0;
        lower.lower = true;
        ck_assert(!load(&upper, text) && !load(&lower, text));
        for (size_t i = 1; i < upper.states.count; i++) {
            const struct dump_state *state = &upper.states.items[i];
            for (int end = START; end <= END; end++) {
                faults += lower.states.items[i].moved[end] > state->moved[end] + 1e-12;
                faults += upper.overhead == 0 && state->moved[end] != state->times[end];
            }
        }
        ck_assert_msg(!faults && !faults_in(&upper) && !faults_in(&lower), "round %d: %d, %d, %d",
                      (int)round, faults, faults_in(&upper), faults_in(&lower));
        dump_free(&upper);
        dump_free(&lower);
    }
}
