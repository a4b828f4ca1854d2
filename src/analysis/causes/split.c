/* Two threads were last in step when one waited for the other, or both for a third. Since then the
 * partner has worked longer than the waiter, or has waited longer, or both. Those two differences
 * add up to the wait, and divide its cost. */
#include <sys/param.h>

#include "analysis/causes/graph.h"
#include "analysis/heap.h"

enum {
    HISTORY = 16 /* earlier waits of each thread, among which that moment is looked for */
};

struct past_wait {
    int64_t until, begin;
    uint32_t partner;
};

/* To the partner's partition. */
struct split_question {
    uint32_t row, index, partner;
    uint32_t known; /* of `history`, the latest first */
    int64_t begin, until;
    int64_t earliest; /* that the two can have been in step, by what the waiter knows */
    struct past_wait history[HISTORY];
};

struct split_answer {
    uint32_t row, index;
    int64_t from;
    struct split split;
};

enum split_packet {
    PACKET_QUESTION,
    PACKET_ANSWER
};

static void fill_question(const struct wait_graph *graph, uint32_t row, uint32_t index,
                          struct split_question *question)
{
    const struct thread_wait *wait = wait_at(graph, row, index);

    question->row = row;
    question->index = index;
    question->partner = wait->partner;
    question->known = 0;
    question->begin = wait->begin;
    question->until = wait->until;
    question->earliest = wait->from;
    while (question->earliest == SINCE_IN_STEP && index-- > 0) {
        wait = wait_at(graph, row, index);
        if (wait->partner == question->partner || question->known == HISTORY)
            question->earliest = wait->until;
        else
            question->history[question->known++] = (struct past_wait){
                .until = wait->until, .begin = wait->begin, .partner = wait->partner};
    }
    if (question->earliest == SINCE_IN_STEP)
        question->earliest = MIN(thread_began(graph, thread_of_row(row)), question->begin);
}

/* Returns when the two were last in step. `*first` is the partner's first wait that ends after
 * that. */
static int64_t find_in_step(struct wait_graph *graph, const struct split_question *question,
                            uint32_t *first)
{
    const struct past_wait *own = question->history, *last = own + question->known;

    *first = waits_before(graph, question->partner, MIN(question->begin + 1, question->until));
    for (uint32_t passed = 0; *first; --*first, passed++) {
        const struct thread_wait *wait = wait_at(graph, own_row(question->partner), *first - 1);
        if (wait->until <= question->earliest)
            break;
        while (own < last && own->until > wait->until)
            own++;
        if (wait->partner == thread_of_row(question->row) || passed == HISTORY ||
            (own < last && own->until == wait->until && own->partner == wait->partner))
            return wait->until;
    }
    return question->earliest;
}

static int64_t own_waiting_since(const struct split_question *question, int64_t from)
{
    int64_t waited = 0;

    for (uint32_t i = 0; i < question->known && question->history[i].until > from; i++)
        waited += question->history[i].until - MAX(question->history[i].begin, from);
    return waited;
}

static int64_t partner_waiting(const struct wait_graph *graph, uint32_t partner,
                               const struct split_answer *answer)
{
    struct split split = answer->split;

    if (split.first == split.end)
        return 0;
    const struct thread_wait *first = wait_at(graph, own_row(partner), split.first);
    int64_t earlier = first->waited_before + MAX(answer->from - first->begin, 0);
    return waited_in(graph, partner, split.end) - earlier;
}

static struct split_answer answer_to(struct wait_graph *graph,
                                     const struct split_question *question)
{
    struct split_answer answer = {.row = question->row, .index = question->index};
    struct split *split = &answer.split;

    answer.from = find_in_step(graph, question, &split->first);
    split->end = waits_before(graph, question->partner, question->until);
    int64_t more_waiting = partner_waiting(graph, question->partner, &answer) -
                           own_waiting_since(question, answer.from);
    int64_t more_work = question->until - question->begin - more_waiting;
    double both = (double)MAX(more_waiting, 0) + (double)MAX(more_work, 0);

    if (more_waiting > 0) {
        split->passed = (float)((double)more_waiting / both);
        wait_to_change(graph, own_row(question->partner), split->end - 1)->pending++;
    }
    if (more_work > 0)
        split->per_work = (float)(1 / both);
    return answer;
}

static void take_answer(struct wait_graph *graph, const struct split_answer *answer)
{
    struct thread_wait *wait = wait_to_change(graph, answer->row, answer->index);

    wait->from = answer->from;
    wait->split = answer->split;
}

static void split_wait(struct wait_graph *graph, uint32_t row, uint32_t index)
{
    struct split_question question;

    if (wait_at(graph, row, index)->partner == NO_PARTNER)
        return;
    fill_question(graph, row, index, &question);
    uint32_t partition = partition_of(graph, question.partner);
    if (partition == partitions.own) {
        struct split_answer answer = answer_to(graph, &question);
        take_answer(graph, &answer);
        return;
    }
    SEND_TO(partition, (uint64_t){PACKET_QUESTION});
    SEND_TO(partition, question);
}

/* Returns whether any partition has more to do. */
static bool exchange_and_answer(struct wait_graph *graph, bool is_busy)
{
    struct progress_of_partitions progress = {.is_busy = is_busy};
    struct packets received = partitions_exchange(&progress);

    for (uint64_t kind; TAKE(&received, &kind);) {
        if (kind == PACKET_ANSWER) {
            take_answer(graph, NEXT_PACKET(&received, struct split_answer));
            continue;
        }
        struct split_answer answer =
            answer_to(graph, NEXT_PACKET(&received, struct split_question));
        uint32_t partition = partition_of(graph, thread_of_row(answer.row));
        SEND_TO(partition, (uint64_t){PACKET_ANSWER});
        SEND_TO(partition, answer);
    }
    return progress.is_busy;
}

/* Any order would do, but in that of time the partners' waits are mostly still in memory. */
void split_waits(struct wait_graph *graph)
{
    const struct trace_partition *partition = &graph->trace->partition;
    uint32_t *next = NEW(uint32_t, own_row(graph->trace->threads.count));
    min_heap rows = {0};

    for (uint32_t row = own_row(partition->first_thread);
         row < own_row(partition->first_thread + partition->threads); row++)
        if (graph->rows[row].count)
            heap_push(&rows, wait_at(graph, row, 0)->until, row);
    do {
        for (int taken = 0; rows.count && taken < ROUND_WAITS; taken += ROW_BATCH) {
            uint32_t row = heap_pop(&rows);
            uint32_t count = graph->rows[row].count;
            for (int i = 0; i < ROW_BATCH && next[row] < count; i++)
                split_wait(graph, row, next[row]++);
            if (next[row] < count)
                heap_push(&rows, wait_at(graph, row, next[row])->until, row);
        }
    } while (exchange_and_answer(graph, rows.count > 0));
    free(rows.items);
    free(next);
}
