// The data lines of darshan-parser: module, rank, id, counter, value, name, mount point and type, between tabs.
#pragma once

#include "subjects/io/export/darshan_text.h"
#include "table/schemas/darshan_columns.h"

/** What all lines of one record share. */
struct pfl_darshan_record {
    struct pfl_buffer head, tail;
};

void pfl_darshan_record_free(struct pfl_darshan_record *record);
void pfl_darshan_begin_record(struct pfl_darshan_record *record, struct pfl_str module, int64_t rank, uint64_t id,
                              struct pfl_str name, struct pfl_str mount, struct pfl_str type);

/** A line's start, up to its counter. */
static inline void pfl_darshan_open_line(struct pfl_buffer *out, const struct pfl_darshan_record *record)
{
    out->failed |= record->head.failed || record->tail.failed;
    pfl_put_str(out, pfl_buffer_str(&record->head));
}

/** A line's end, after its value. */
static inline void pfl_darshan_close_line(struct pfl_buffer *out, const struct pfl_darshan_record *record)
{
    pfl_put_str(out, pfl_buffer_str(&record->tail));
}

/** Writes the rows of a table whose columns are counters, in parallel. */
struct pfl_darshan_rows;

MUST_USE pfl_error *pfl_darshan_rows_create(struct pfl_exporting *exporting, struct pfl_darshan_rows **out);
void pfl_darshan_rows_destroy(struct pfl_darshan_rows *rows);
MUST_USE pfl_error *pfl_darshan_write_rows(struct pfl_darshan_rows *rows, struct pfl_str module,
                                           const struct pfl_batch *batch);

/** Keeps the rows of `heatmap` and of the Lustre tables until a record is whole. A zeroed one is empty. */
struct pfl_darshan_lists {
    struct pfl_batch layouts, components;
    VEC(int64_t) osts;
    VEC(struct heatmap_row) bins;
    struct heatmap_row first_heatmap;
};

MUST_USE pfl_error *pfl_darshan_take_lists(struct pfl_darshan_lists *lists, const struct pfl_batch *batch,
                                           struct pfl_exporting *exporting);
/** Follows a module's last batch. */
MUST_USE pfl_error *pfl_darshan_finish_lists(struct pfl_darshan_lists *lists, struct pfl_exporting *exporting);
void pfl_darshan_lists_free(struct pfl_darshan_lists *lists);
