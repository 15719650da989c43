#include "formats/results/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "base/shortage.h"
#include "base/text.h"

pfl_error *pfl_results_writer_open(const char *path, struct pfl_results_writer *out)
{
    if (!path)
        return pfl_input_create_temporary("<bench>", &out->file);
    int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
    if (fd < 0)
        return pfl_write_error(path, errno);
    out->file = (struct pfl_input){path, fd, true};
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return pfl_fail(PFL_USAGE, path, "the results are read back from it", "is not a regular file");
    if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return pfl_fail(PFL_WRITE_FAILED, path, "give each its own file", "another benchmark is writing to it");
    out->file.size = (uint64_t)status.st_size;
    return NULL;
}

void pfl_results_writer_close(struct pfl_results_writer *writer)
{
    pfl_input_close(&writer->file);
    pfl_buffer_free(&writer->line);
    pfl_buffer_free(&writer->header);
}

static void put_key(struct pfl_buffer *out, const char *key)
{
    if (out->size && out->at[out->size - 1] != '{')
        pfl_putc(out, ',');
    pfl_put_json_string(out, pfl_cstr(key));
    pfl_putc(out, ':');
}

static void put_text(struct pfl_buffer *out, const char *key, const char *text)
{
    put_key(out, key);
    if (text)
        pfl_put_json_string(out, pfl_cstr(text));
    else
        pfl_puts(out, "null");
}

static void put_number(struct pfl_buffer *out, double value)
{
    if (fabs(value) < 1e15 && value == (double)(int64_t)value)
        pfl_put_i64(out, (int64_t)value);
    else
        pfl_put_json_double(out, value);
}

static void open_cell(struct pfl_buffer *out, const struct pfl_written_cell *cell)
{
    pfl_putc(out, '{');
    put_text(out, "benchmark", cell->benchmark);
    put_text(out, "config", cell->config);
}

static pfl_error *finish_line(struct pfl_results_writer *writer)
{
    struct pfl_buffer *line = &writer->line;
    pfl_puts(line, "}\n");
    TRY(pfl_check_shortage(pfl_buffer_check(line)));
    for (size_t done = 0; done < line->size;) {
        ssize_t written = write(writer->file.fd, line->at + done, line->size - done);
        if (written < 0 && errno != EINTR)
            return pfl_write_error(writer->file.path, errno);
        done += (size_t)MAX(written, 0);
    }
    writer->file.size += line->size;
    line->size = 0;
    return NULL;
}

static void put_metrics(struct pfl_buffer *out, const struct pfl_written_header *header)
{
    pfl_puts(out, ",\"metrics\":{");
    for (const struct pfl_written_metric *metric = header->metrics; metric < header->metrics + header->metric_count;
         metric++) {
        put_key(out, metric->name);
        pfl_putc(out, '{');
        if (metric->unit)
            put_text(out, "unit", metric->unit);
        if (metric->has_direction) {
            put_key(out, "higher_is_better");
            pfl_puts(out, metric->higher_is_better ? "true" : "false");
        }
        pfl_putc(out, '}');
    }
    pfl_putc(out, '}');
}

static void put_cells(struct pfl_buffer *out, const struct pfl_written_header *header)
{
    pfl_puts(out, ",\"cells\":[");
    for (const struct pfl_written_cell *cell = header->cells; cell < header->cells + header->cell_count; cell++) {
        pfl_puts(out, cell > header->cells ? "," : "");
        open_cell(out, cell);
        put_text(out, "command", cell->command);
        put_text(out, "baseline", cell->baseline);
        put_text(out, "gate", cell->gate);
        if (cell->build)
            put_text(out, "build", cell->build);
        if (cell->harness)
            put_text(out, "harness", cell->harness);
        if (cell->part_of) {
            put_text(out, "part_of", cell->part_of);
            put_text(out, "reported_as", cell->reported_as);
        }
        pfl_puts(out, ",\"gated\":true}");
    }
    pfl_putc(out, ']');
}

pfl_error *pfl_results_write_header(struct pfl_results_writer *writer, const struct pfl_written_header *header)
{
    struct pfl_buffer *out = &writer->line;
    pfl_puts(out, "{\"perfloom_results\":1,\"started_unix_ns\":");
    pfl_put_i64(out, header->started_unix_ns);
    put_key(out, "seed");
    pfl_put_u64(out, header->seed);
    pfl_puts(out, ",\"machine\":{");
    for (const char *const *pair = header->machine; *pair; pair += 2)
        put_text(out, pair[0], pair[1]);
    pfl_putc(out, '}');
    put_text(out, "gate", header->cell_count ? header->cells[0].gate : "wall");
    put_key(out, "threshold");
    put_number(out, header->threshold);
    put_key(out, "fixed_rounds");
    put_number(out, header->fixed_rounds ? (double)header->fixed_rounds : NAN);
    pfl_puts(out, ",\"end_line\":true");
    for (const char *const *pair = writer->facts; pair && *pair; pair += 2)
        put_text(out, pair[0], pair[1]);
    put_metrics(out, header);
    put_cells(out, header);
    writer->header.size = 0;
    pfl_put_str(&writer->header, pfl_buffer_str(out));
    TRY(pfl_buffer_check(&writer->header));
    return finish_line(writer);
}

pfl_error *pfl_results_write_interruption(struct pfl_results_writer *writer)
{
    pfl_put_str(&writer->line, pfl_buffer_str(&writer->header));
    pfl_puts(&writer->line, ",\"interrupted\":true");
    return finish_line(writer);
}

pfl_error *pfl_results_write_end(struct pfl_results_writer *writer)
{
    pfl_puts(&writer->line, "{\"end\":true");
    return finish_line(writer);
}

static void put_values(struct pfl_buffer *out, const struct pfl_written_value *values, size_t count)
{
    pfl_puts(out, ",\"ok\":true,\"values\":{");
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[end].metric == values[first].metric)
            end++;
        put_key(out, values[first].metric);
        for (size_t i = first; i < end; i++) {
            pfl_puts(out, end - first == 1 ? "" : i == first ? "[" : ",");
            put_number(out, values[i].value);
        }
        pfl_puts(out, end - first == 1 ? "" : "]");
    }
    pfl_putc(out, '}');
}

pfl_error *pfl_results_write_run(struct pfl_results_writer *writer, const struct pfl_written_run *run)
{
    struct pfl_buffer *out = &writer->line;
    open_cell(out, run->cell);
    put_key(out, "round");
    pfl_put_u64(out, run->round);
    put_key(out, "order");
    pfl_put_u64(out, run->order);
    if (run->error) {
        pfl_puts(out, ",\"ok\":false");
        put_text(out, "error", run->error);
        put_key(out, "stderr");
        pfl_put_json_string(out, run->stderr_tail);
    } else {
        put_values(out, run->values, run->value_count);
    }
    if (run->left_running)
        put_text(out, "left_running", run->left_running);
    if (run->programs) {
        pfl_puts(out, ",\"programs\":{");
        for (const char *const *pair = run->programs; *pair; pair += 2)
            put_text(out, pair[0], pair[1]);
        pfl_putc(out, '}');
    }
    for (size_t i = 0; i < run->collected_count; i++) {
        pfl_puts(out, i ? "," : ",\"collected\":[");
        pfl_put_json_string(out, pfl_cstr(run->collected[i]));
    }
    pfl_puts(out, run->collected_count ? "]" : "");
    return finish_line(writer);
}

pfl_error *pfl_results_write_profile(struct pfl_results_writer *writer, const struct pfl_written_cell *cell,
                                     unsigned round, const char *event, const struct pfl_written_cost *costs,
                                     size_t count)
{
    struct pfl_buffer *out = &writer->line;
    open_cell(out, cell);
    put_key(out, "round");
    pfl_put_u64(out, round);
    pfl_puts(out, ",\"profile\":{");
    put_text(out, "metric", event);
    pfl_puts(out, ",\"unit\":\"ns\",\"self\":[");
    for (size_t i = 0; i < count; i++) {
        pfl_puts(out, i ? ",[" : "[");
        pfl_put_json_string(out, costs[i].function);
        pfl_putc(out, ',');
        pfl_put_json_string(out, costs[i].module);
        pfl_putc(out, ',');
        pfl_put_i64(out, costs[i].self);
        pfl_putc(out, ']');
    }
    pfl_puts(out, "]}");
    return finish_line(writer);
}
