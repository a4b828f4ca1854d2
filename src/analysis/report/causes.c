/* The tables of what made others wait. */
#include "analysis/report/tables.h"
#include "format/code.h"

#define OUTSIDE_REGIONS "(outside any region)"

static const char *region_of(const struct report *report, const struct cause *cause)
{
    if (cause->region == TRACE_NO_NAME || cause->is_before)
        return NULL;
    return report->trace->names.items[cause->region].text;
}

/* With the one that is inlined in it. From malloc. */
static char *function_of(const struct cause *cause)
{
    return text_of("%s%s%s", cause->function, cause->inlined ? INLINED_JOINT : "",
                   cause->inlined ? cause->inlined : "");
}

/* From malloc. */
static char *name_of(const struct report *report, const struct cause *cause)
{
    if (cause->is_before)
        return text_of("before %s", report->trace->names.items[cause->region].text);
    if (cause->is_function && cause->function)
        return function_of(cause);
    return text_of("%s",
                   cause->region == TRACE_NO_NAME ? OUTSIDE_REGIONS : region_of(report, cause));
}

/* For people: the name, and the region around it or its hottest function. From malloc. */
static char *describe(const struct report *report, const struct cause *cause)
{
    const char *region = region_of(report, cause);
    OWNED *name = name_of(report, cause);

    if (cause->is_function && region)
        return text_of("%s  in %s", name, region);
    OWNED *hottest = !cause->is_function && cause->function ? function_of(cause) : NULL;
    if (hottest && strcmp(name, hottest) != 0)
        return text_of("%s  (hottest: %s)", name, hottest);
    return text_of("%s", name);
}

uint32_t *number_threads(const struct trace *trace)
{
    uint32_t *numbers = NEW(uint32_t, trace->threads.count);
    ranking order = {0};

    EACH (process, &trace->processes) {
        order.count = 0;
        for (uint32_t i = 0; i < process->thread_count; i++) {
            uint32_t thread = process->first_thread + i;
            /* Unsigned, so that ids which have wrapped around come last. */
            uint32_t distance =
                (uint32_t)trace->threads.items[thread].tid - (uint32_t)process->header.pid;
            *PUSH(&order) = (struct ranked){thread, -(double)distance};
        }
        rank_heaviest_first(&order);
        EACH (thread, &order)
            numbers[thread->index] = thread - order.items;
    }
    free(order.items);
    return numbers;
}

static const char *title_of(const struct causes *causes)
{
    if (causes->is_partial)
        return "Causes of waiting (some waits are not in the trace)";
    return causes->is_estimate ? "Causes of waiting (estimates, from a sample of the teams)"
                               : "Causes of waiting";
}

void print_causes(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"rank", "rank", COLUMN_NUMBER, false},
                                            {"thread", "thread", COLUMN_NUMBER, false},
                                            {.key = "name"},
                                            {"caused_wait_ns", "caused wait", COLUMN_NS, false},
                                            {"critical_ns", "critical path", COLUMN_NS, false},
                                            {.key = "region"},
                                            {.key = "function"},
                                            {.key = "process"},
                                            {.key = "estimated", .type = COLUMN_NUMBER},
                                            {NULL, "process", COLUMN_TEXT, false},
                                            {NULL, "name", COLUMN_TEXT, true},
                                            {0}};
    const struct trace *trace = report->trace;
    const struct causes *causes = &report->causes;
    uint32_t *numbers = number_threads(trace);

    table_begin(writer, "causes", title_of(causes), columns);
    EACH (cause, &causes->rows) {
        const struct trace_process *process = &trace->processes.items[cause->process];
        bool is_rank = process->header.rank >= 0, has_thread = cause->thread != ANY_THREAD;
        OWNED *name = name_of(report, cause);
        OWNED *description = describe(report, cause);
        ROW(writer, FIGURE(is_rank ? (double)process->header.rank : NAN),
            FIGURE(has_thread ? (double)numbers[cause->thread] : NAN), WORDS(name),
            FIGURE(cause->caused), FIGURE(cause->critical), WORDS(region_of(report, cause)),
            WORDS(cause->function), WORDS(process->label),
            FIGURE(causes->is_partial || causes->is_estimate || cause->is_function),
            WORDS(is_rank || trace->processes.count == 1 ? NULL : process->label),
            WORDS(description));
    }
    table_end(writer);
    free(numbers);
}

/* The rows that have one name. */
struct named_cause {
    const struct cause *worst; /* the first of them */
    long double caused, critical;
    uint32_t others; /* threads with more than a tenth of the worst one's wait */
};

static int most_waiting_first(const void *left, const void *right)
{
    const struct named_cause *a = left, *b = right;

    return a->caused != b->caused ? COMPARE(b->caused, a->caused) : COMPARE(a->worst, b->worst);
}

/* From malloc. */
static char *describe_threads(const struct trace *trace, const struct named_cause *named,
                              const uint32_t *numbers)
{
    const struct cause *worst = named->worst;
    const struct trace_process *process = &trace->processes.items[worst->process];
    bool shows_thread = worst->thread != ANY_THREAD && process->thread_count > 1;
    bool shows_process = trace->processes.count > 1;
    OWNED *thread = shows_thread ? text_of("thread %u", numbers[worst->thread]) : text_of("%s", "");
    OWNED *others = named->others ? text_of(" +%u more", named->others) : text_of("%s", "");

    if (named->others && !shows_process && !shows_thread)
        return text_of("unknown%s", others);
    return text_of("%s%s%s%s", shows_process ? process->label : "",
                   shows_process && shows_thread ? " " : "", thread, others);
}

/* In a stripped binary, a call's site is "CALL FUNCTION FILE+0xADDRESS". The address says nothing
 * at a first look, so this leaves it out. From malloc. */
static char *short_name_of(const struct report *report, const struct cause *cause)
{
    char *name = name_of(report, cause);
    char *place = strrchr(name, ' ');
    const char *site = cause->is_before ? report->trace->names.items[cause->region].text : "";
    bool has_function = strchr(site, ' ') != strrchr(site, ' ');

    if (has_function && strstr(place, "+0x"))
        *place = '\0';
    return name;
}

void print_worst_causes(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"caused_wait_ns", "caused wait", COLUMN_NS, false},
                                            {"critical_ns", "critical path", COLUMN_NS, false},
                                            {"where", "on", COLUMN_TEXT, false},
                                            {"name", "name", COLUMN_TEXT, true},
                                            {0}};
    ARRAY(struct named_cause) list = {0};
    struct tare_names names = {0};
    struct tare_map counted = {0}; /* name and thread */
    uint32_t *numbers = number_threads(report->trace);

    EACH (cause, &report->causes.rows) {
        OWNED *text = short_name_of(report, cause);
        uint32_t name = number_of_text(&names, text);
        struct named_cause *named = AT(&list, name);
        uint64_t *is_counted =
            map_at(&counted, name, (uint64_t)cause->process << 32 | cause->thread);
        if (!named->worst)
            named->worst = cause;
        else if (!*is_counted && cause->caused > named->worst->caused / 10)
            named->others++;
        *is_counted = true;
        named->caused += cause->caused;
        named->critical += cause->critical;
    }
    SORT(&list, most_waiting_first);
    table_begin(writer, "worst_causes", title_of(&report->causes), columns);
    EACH (named, &list) {
        if (!named->caused)
            break;
        OWNED *where = describe_threads(report->trace, named, numbers);
        OWNED *name = named->worst->is_function || named->worst->is_before
                          ? short_name_of(report, named->worst)
                          : describe(report, named->worst);
        ROW(writer, FIGURE(named->caused), FIGURE(named->critical), WORDS(where), WORDS(name));
    }
    table_end(writer);
    tare_map_free(&counted);
    tare_names_free(&names);
    free(list.items);
    free(numbers);
}
