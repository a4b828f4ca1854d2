#include "analysis/efficiency/figures.h"

struct mpi_waits {
    double ns;
    unsigned doubts;
};

static struct mpi_waits waits_of(const struct process_uses *process,
                                 const struct mpi_sums *mpi_sums, bool has_clocks)
{
    const struct trace_header *header = &mpi_sums->trace->processes.items[process->process].header;
    const struct waits *waits = &mpi_sums->waits.items[process->process];
    struct mpi_waits sum = {0};

    if (header->rank < 0)
        return sum;
    if (waits->is_thinned || header->flags & FILE_SUMMARY)
        return (struct mpi_waits){0, DOUBT_NO_MPI_WAITS};
    for (int cause = 0; cause < WAIT_MPI_CAUSES; cause++) {
        sum.ns += (double)waits->ns[cause];
        if (waits->is_partial[cause] || !has_clocks)
            sum.doubts |= DOUBT_SOME_MPI_WAITS;
    }
    sum.ns = fmin(fmax(sum.ns, 0), process->parts[PART_MPI]);
    return sum;
}

struct division divide_time(const struct uses *uses, const struct mpi_sums *mpi_sums,
                            bool has_clocks)
{
    struct division division = {.doubts = mpi_sums->trace->missing.count ? DOUBT_MISSING_RANKS : 0};
    bool is_measured[PARTS] = {[PART_COMPUTATION] = true};

    EACH (process, &uses->processes) {
        struct mpi_waits waits = waits_of(process, mpi_sums, has_clocks);
        for (enum time_part part = 0; part < PARTS; part++)
            division.parts[part] += process->parts[part];
        division.parts[PART_MPI] -= waits.ns;
        division.parts[PART_WAITING] += waits.ns;
        division.threads += process->threads;
        division.doubts |= (process->doubts & ~DOUBT_TALLIED_TEAMS) | waits.doubts;
        is_measured[PART_MPI] |= process->has_mpi;
        is_measured[PART_OPENMP] |= process->has_openmp;
        is_measured[PART_WAITING] |= process->has_mpi || process->has_openmp;
        is_measured[PART_TARE] |= process->has_cost;
    }
    for (enum time_part part = 0; part < PARTS; part++) {
        double ns = rint(division.parts[part]);
        division.total += ns;
        bool is_certain = is_measured[part] && !division.doubts; /* else a 0 would mislead */
        division.parts[part] = ns > 0 || is_certain ? ns : NAN;
    }
    return division;
}

/* Times that each thread of a job, or of a process without a rank, is measured against. */
struct job_limits {
    double threads;
    double runtime, most_useful, most_outside_mpi;
    double without_transfer; /* the runtime if messages took no time */
};

/* Each time is summed over all threads, so that their ratios are the efficiencies. */
struct efficiency_totals {
    double useful, outside_mpi, most_useful_in_rank;
    double runtime, most_useful, most_outside_mpi, without_transfer;
    double serial, masters_outside_mpi;
    unsigned doubts;
    bool has_openmp, has_threads, lacks_forks;
};

static void add_process(struct efficiency_totals *totals, struct job_limits *job,
                        const struct process_uses *process, struct mpi_waits waits)
{
    double runtime = fmax(process->runtime, process->most_useful);
    double outside_mpi = process->most_useful;

    /* A rank that leaves MPI to one thread is useful while another computes. */
    if (process->doubts & DOUBT_THREAD_DETAIL)
        outside_mpi = fmax(runtime - process->most_mpi, 0);
    else if (process->threads > 1 || process->has_openmp)
        outside_mpi = fmax(outside_mpi, runtime - process->most_mpi);
    job->threads += process->threads;
    job->runtime = fmax(job->runtime, runtime);
    job->most_useful = fmax(job->most_useful, process->most_useful);
    job->most_outside_mpi = fmax(job->most_outside_mpi, outside_mpi);
    job->without_transfer = fmax(job->without_transfer, fmin(outside_mpi + waits.ns, runtime));
    totals->useful += process->parts[PART_COMPUTATION];
    totals->outside_mpi += process->threads * outside_mpi;
    totals->most_useful_in_rank += process->threads * process->most_useful;
    totals->serial += process->serial;
    totals->masters_outside_mpi += process->outside_mpi;
    totals->doubts |= process->doubts | waits.doubts;
    totals->has_openmp |= process->has_openmp;
    totals->lacks_forks |= process->lacks_forks;
    totals->has_threads |= process->threads > 1;
}

static struct efficiency_totals sum_jobs(const struct uses *uses, const struct mpi_sums *mpi_sums,
                                         bool has_clocks)
{
    const struct trace *trace = mpi_sums->trace;
    struct efficiency_totals totals = {.doubts = trace->missing.count ? DOUBT_MISSING_RANKS : 0};
    ARRAY(struct job_limits) jobs = {0};

    EACH (process, &uses->processes) {
        struct mpi_waits waits = waits_of(process, mpi_sums, has_clocks);
        if (has_ranks(trace))
            add_process(&totals, AT(&jobs, trace->processes.items[process->process].job), process,
                        waits);
        else if (process->has_openmp)
            add_process(&totals, PUSH(&jobs), process, waits);
    }
    EACH (job, &jobs) {
        totals.runtime += job->threads * job->runtime;
        totals.most_useful += job->threads * job->most_useful;
        totals.most_outside_mpi += job->threads * job->most_outside_mpi;
        totals.without_transfer += job->threads * job->without_transfer;
    }
    free(jobs.items);
    return totals;
}

static double fraction(double part, double whole)
{
    return whole > 0 ? fmin(part / whole, 1) : NAN;
}

static struct efficiency row_of(const char *model, double mean, double most, double runtime,
                                unsigned doubts)
{
    struct efficiency row = {.model = model,
                             .parallel = NAN,
                             .load_balance = NAN,
                             .communication = NAN,
                             .serial = NAN,
                             .serialisation = NAN,
                             .transfer = NAN,
                             .doubts = doubts};

    if (!(doubts & (DOUBT_GAPS | DOUBT_THREAD_DETAIL | DOUBT_MISSED_TIME))) {
        row.parallel = fraction(mean, runtime);
        row.load_balance = fraction(mean, most);
        row.communication = fraction(most, runtime);
    }
    return row;
}

static struct efficiency row_of_mpi(const struct efficiency_totals *totals)
{
    struct efficiency row =
        row_of("MPI", totals->outside_mpi, totals->most_outside_mpi, totals->runtime,
               totals->doubts & (DOUBT_GAPS | DOUBT_UNFINISHED | DOUBT_MISSING_RANKS));

    if (!(totals->doubts & (DOUBT_GAPS | DOUBT_NO_MPI_WAITS | DOUBT_SOME_MPI_WAITS))) {
        row.serialisation = fraction(totals->most_outside_mpi, totals->without_transfer);
        row.transfer = fraction(totals->without_transfer, totals->runtime);
    }
    return row;
}

static struct efficiency row_of_threads(const struct efficiency_totals *totals, const char *model,
                                        double most, double runtime)
{
    struct efficiency row =
        row_of(model, totals->useful, most, runtime,
               totals->doubts & ~(DOUBT_NO_MPI_WAITS | DOUBT_SOME_MPI_WAITS | DOUBT_COST));

    if (totals->has_openmp && !totals->lacks_forks && !(totals->doubts & DOUBT_GAPS))
        row.serial = fraction(totals->serial, totals->masters_outside_mpi);
    return row;
}

struct efficiencies efficiencies_of(const struct uses *uses, const struct mpi_sums *mpi_sums,
                                    bool has_clocks)
{
    struct efficiency_totals totals = sum_jobs(uses, mpi_sums, has_clocks);
    struct efficiencies all = {0};

    if (!has_ranks(mpi_sums->trace)) {
        if (totals.has_openmp)
            all.rows[all.count++] =
                row_of_threads(&totals, "OpenMP", totals.most_useful, totals.runtime);
    } else if (!totals.has_openmp && !totals.has_threads) {
        all.rows[all.count++] = row_of_mpi(&totals);
    } else {
        const char *whole = totals.has_openmp ? "MPI+OpenMP" : "MPI+threads";
        const char *in_rank = totals.has_openmp ? "OpenMP" : "threads";
        all.rows[all.count++] = row_of_threads(&totals, whole, totals.most_useful, totals.runtime);
        all.rows[all.count++] = row_of_mpi(&totals);
        all.rows[all.count++] =
            row_of_threads(&totals, in_rank, totals.most_useful_in_rank, totals.outside_mpi);
    }
    return all;
}
