// The Firefox Profiler's processed format, version 70: JSON whose tables are objects of equally long arrays.
#pragma once

#include "base/number.h"
#include "export/export.h"
#include "export/nesting.h"
#include "subjects/pieces.h"

enum firefox_category { FIREFOX_OTHER, FIREFOX_USER, FIREFOX_KERNEL, FIREFOX_JIT, FIREFOX_JAVA, FIREFOX_OFF_CPU };

/** The strings that every profile starts with. */
enum firefox_marker_name { FIREFOX_SWITCHED_OUT, FIREFOX_SWITCHED_IN, FIREFOX_LOST_SAMPLES, FIREFOX_FIRST_STRING };

/** Row 0 of the frames and of the stacks is the root of the stacks that were cut. Ours follow it. */
enum { FIREFOX_FIRST_ROW = 1 };

struct firefox_sample {
    int64_t time, weight;
    uint32_t stack;
    bool is_off_cpu;
};

typedef VEC(struct firefox_sample) firefox_samples;

/** The samples of one event on one track. */
struct firefox_series {
    pfl_name metric;
    firefox_samples samples;
    bool lacks_times; /**< Then a sample's time is first its number. */
    bool is_of_cpu;   /**< Its samples tell how much of a CPU the thread used. */
    /** How long a sample lasts: so much for each unit of its weight, or else always the same. */
    int64_t ns_per_weight, usual_length;
};

static inline int64_t firefox_length_of(const struct firefox_series *series, const struct firefox_sample *sample)
{
    return series->ns_per_weight ? MAX(sample->weight, 0) * series->ns_per_weight : series->usual_length;
}

int firefox_sample_order(const void *left, const void *right);

struct firefox_track {
    VEC(struct firefox_series) series;
    VEC(struct markers_row) markers;
    pfl_slice_list slices;
};

struct firefox {
    struct pfl_exporting *exporting;
    struct pfl_buffer *out;
    struct pfl_batch frames, binaries;
    struct firefox_track *tracks;
    size_t track_count;
    VEC(struct markers_row) trackless_markers;
    pfl_name slice_metric; /**< That of the samples that are made of slices. */
    uint32_t first_off_cpu_frame;

    struct pfl_map string_index;
    VEC(pfl_name) strings;

    int64_t start;        /**< The time that the profile calls 0. */
    pfl_name main_metric; /**< The first that has samples; a tracepoint or slices only if no other has. */
    int64_t period;       /**< If there is one event and it is the same for all samples, else 0. */
    int64_t interval;
    bool has_cpu_use;
};

/** The index of a name in the profile's strings. */
MUST_USE pfl_error *firefox_string(struct firefox *firefox, pfl_name name, uint32_t *out);

/** Appends nanoseconds as exact milliseconds. */
void firefox_put_ms(struct pfl_buffer *out, int64_t ns);

/** Appends `"name":[` and `count` times the value, then `],`. */
MUST_USE pfl_error *firefox_put_constant(struct firefox *firefox, const char *name, const char *value, size_t count);

static inline void firefox_separate(struct pfl_buffer *out, size_t row)
{
    if (row)
        pfl_putc(out, ',');
}

/** Appends a column like that, whose row `i` is written by the statement. */
#define FIREFOX_COLUMN(firefox, name, count, ...)                \
    do {                                                         \
        pfl_puts((firefox)->out, "\"" name "\":[");              \
        for (size_t i = 0, rows_ = (count); i < rows_; i++) {    \
            firefox_separate((firefox)->out, i);                 \
            __VA_ARGS__;                                         \
            TRY(pfl_output_pause((firefox)->exporting->output)); \
        }                                                        \
        pfl_puts((firefox)->out, "],");                          \
    } while (0)

/** The same in parallel, for a column that may be long. `put_row` starts with firefox_separate(). */
MUST_USE pfl_error *firefox_put_column(struct firefox *firefox, const char *name, size_t count, pfl_row_writer *put_row,
                                       const void *context);

/** Appends an index, or `none` for PFL_NONE. */
static inline void firefox_put_index(struct pfl_buffer *out, uint32_t index, const char *none)
{
    if (index == PFL_NONE)
        pfl_puts(out, none);
    else
        pfl_put_u64(out, index);
}

MUST_USE pfl_error *firefox_sample_slices(struct firefox *firefox);
MUST_USE pfl_error *firefox_merge_off_cpu(struct firefox *firefox);
/** Puts the samples and markers of each track in time order. */
MUST_USE pfl_error *firefox_sort_tracks(struct firefox *firefox);
/** Makes the sorted samples fill the time that they stand for and no more, and sets the interval. */
MUST_USE pfl_error *firefox_fit_time(struct firefox *firefox);
/** Appends `"threads":[...]`. */
MUST_USE pfl_error *firefox_put_threads(struct firefox *firefox);
/** Appends `"libs":[...],"shared":{...}`. It comes last, since it ends with the strings. */
MUST_USE pfl_error *firefox_put_shared(struct firefox *firefox);
