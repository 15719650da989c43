// The jobs of a schedule as st-job-stats prints them. What is unknown is 0, as there.
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "subjects/exporter.h"
#include "subjects/realtime/subject.h"
#include "table/schemas/litmus.h"

struct gathering {
    VEC(struct tasks_row) tasks;
    VEC(struct jobs_row) jobs;
};

static void free_gathering(struct gathering *gathering)
{
    free(gathering->tasks.at);
    free(gathering->jobs.at);
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct gathering *gathering = context;
    for (size_t i = 0; i < batch->rows; i++)
        TRY(batch->schema->table == TABLE_tasks ? VEC_PUSH(&gathering->tasks, tasks_get(batch, i))
                                                : VEC_PUSH(&gathering->jobs, jobs_get(batch, i)));
    return NULL;
}

static int64_t known(int64_t value)
{
    return value == PFL_NULL_I64 ? 0 : value;
}

static void put_task(struct pfl_buffer *out, const struct pfl_dict *names, struct tasks_row task)
{
    pfl_puts(out, "# task NAME=");
    pfl_put_unquoted(out, task.program ? pfl_dict_str(names, task.program) : pfl_cstr("<unknown>"));
    pfl_putf(out, " PID=%" PRId64 " COST=%" PRId64 " PERIOD=%" PRId64 " CPU=%d\n", task.pid, known(task.cost),
             known(task.period), task.partition == PFL_NONE ? -1 : (int)task.partition);
}

static void put_job(struct pfl_buffer *out, struct jobs_row job)
{
    static const size_t widths[] = {5, 5, 10, 10, 8, 10, 10, 7, 10, 12, 12};
    const int64_t values[] = {job.pid,       job.job,       known(job.period), job.response,         job.missed,
                              job.lateness,  job.tardiness, job.forced,        known(job.exec_time), job.preemptions,
                              job.migrations};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        char digits[PFL_NUMBER_SIZE];
        size_t size = (size_t)(pfl_format_i64(digits, values[i]) - digits);
        pfl_put_repeated(out, ' ', 1 + widths[i] - MIN(size, widths[i]));
        pfl_put(out, digits, size);
        pfl_putc(out, i + 1 < COUNT_OF(values) ? ',' : '\n');
    }
}

static pfl_error *write_jobs(struct pfl_exporting *exporting)
{
    struct pfl_request request = {0};
    request.columns[TABLE_tasks] = request.columns[TABLE_jobs] = PFL_ALL_COLUMNS;
    SCOPED(free_gathering) struct gathering gathering = {0};
    TRY(pfl_scan_source(exporting->opened, exporting->job, &request, &(struct pfl_consumer){&gathering, take, NULL},
                        &exporting->losses));
    struct pfl_buffer *out = &exporting->output->text;
    pfl_puts(out, "# Task,   Job,     Period,   Response, DL Miss?,   Lateness,  Tardiness, Forced?,       ACET,  "
                  "Preemptions,   Migrations\n");
    for (size_t task = 0, job = 0; task < gathering.tasks.count; task++) {
        put_task(out, &exporting->source->names, gathering.tasks.at[task]);
        for (; job < gathering.jobs.count && gathering.jobs.at[job].pid == gathering.tasks.at[task].pid; job++) {
            put_job(out, gathering.jobs.at[job]);
            TRY(pfl_output_pause(exporting->output));
        }
    }
    return NULL;
}

const struct pfl_exporter pfl_job_stats_exporter = {
    .name = "st-job-stats",
    .about = "a line for each job of a schedule",
    .needs = PFL_LIST(&TABLE_jobs),
    .takes_several = true,
    .write = write_jobs,
};
