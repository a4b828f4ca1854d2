#include "format/reader/team_log.h"

#include "format/openmp.h"

/* Takes one record. 1, or 0 at the end, or an error. */
static int read_on(struct team_log *log)
{
    struct logged_team *latest = &log->latest;
    struct scanned_record record;
    int result = scanner_next(&log->scanner, &record);

    if (result <= 0)
        return result;
    if (record.type == OPENMP_FORK && record.size >= sizeof latest->team) {
        memcpy(&latest->team, record.payload, sizeof latest->team);
        *latest = (struct logged_team){.team = latest->team - 1};
    } else if (record.type == TRACE_END) {
        latest->join = log->scanner.ticks;
    } else if (record.type == TRACE_BEGIN && latest->task && !latest->barrier) {
        latest->barrier = record.id;
    } else if (record.type == TRACE_BEGIN) {
        *latest = (struct logged_team){
            .team = latest->team + 1, .task = record.id, .fork = log->scanner.ticks};
    }
    return 1;
}

int team_log_read_join(struct team_log *log)
{
    int result = 1;

    while (result > 0 && !log->latest.join)
        result = read_on(log);
    return result < 0 ? result : 0;
}

static int start(struct team_log *log, const struct scanner *worker, uint32_t number,
                 uint64_t ticks)
{
    const uint64_t *found = tare_map_find(&worker->file->team_logs, number, 0);

    if (!found)
        return 0;
    scanner_free(&log->scanner);
    *log = (struct team_log){.scanner = {.file = worker->file,
                                         .stream = (const struct trace_stream *)*found,
                                         .limited = true,
                                         .read_size = worker->read_size},
                             .number = number};
    ssize_t earlier = stream_chunks_until(log->scanner.stream, ticks);
    if (earlier < 0)
        return (int)earlier;
    int error = earlier ? scanner_enter(&log->scanner, earlier - 1) : 0;
    return error ? error : 1;
}

int team_log_find(struct team_log *log, const struct scanner *worker, uint32_t number,
                  uint64_t ticks)
{
    const struct logged_team *latest = &log->latest;
    int result = log->number == number && number ? 1 : start(log, worker, number, ticks);

    if (result <= 0)
        return result;
    while (result > 0 && latest->join < ticks)
        result = read_on(log);
    if (result < 0)
        return result;
    return latest->barrier && latest->fork <= ticks && (!latest->join || latest->join >= ticks);
}
