// The records of a Feather-Trace overhead trace, and the layouts they come in.
#pragma once

#include "base/input.h"
#include "base/job.h"

/** As in a little-endian file. ft_read() turns other files' records into this. */
struct ft_record {
    uint64_t word; /**< The time, and above it any pid. */
    uint32_t sequence;
    uint8_t cpu, event, flags, unused;
};

enum { FT_CPUS = 256, FT_IDS = 256, FT_PIDS = 65536, FT_TIME_BITS = 48 };
enum { FT_TASK_TYPE = 3, FT_REAL_TIME = 1, FT_INTERRUPT = 4 };

/** Below FT_SINGLES, a START is even and its END follows it. */
enum {
    FT_MAY_SUSPEND = 30,
    FT_LOCK_SUSPEND = 38,
    FT_LOCK_RESUME = 39,
    FT_BY_CPU = 100,
    FT_SCHED_START = 100,
    FT_SCHED_END = 101,
    FT_SEND_RESCHED = 190,
    FT_SINGLES = 200,
    FT_STRUCK_OUT = 255
};

struct ft_file {
    const struct pfl_input *input;
    uint64_t records;
    bool big_endian;
    bool time_first;     /**< Big-endian, with the time in bytes 0-5 and not 2-7. */
    bool mirrored_flags; /**< Big-endian, with bit fields that start at the top. */
    bool old;            /**< Before 2012.3: 64 bits of time, and no pid. */
};

static inline uint64_t ft_time_mask(const struct ft_file *file)
{
    return file->old ? UINT64_MAX : (UINT64_C(1) << FT_TIME_BITS) - 1;
}

/** Whether the time field is a reading of this record's CPU's clock. */
static inline bool ft_is_on_clock(uint8_t event)
{
    return (event < FT_SINGLES) & (event != FT_SEND_RESCHED);
}

/** Whether these first bytes are records. A `usual_name` lowers the bar. */
bool ft_looks_right(struct pfl_str head, bool usual_name);

/** Finds the layout. That reads the whole of an old trace, since a new one may begin with a single pid. */
MUST_USE pfl_error *ft_file_open(const struct pfl_input *input, const struct pfl_job *job, struct ft_file *out);
MUST_USE pfl_error *ft_read(const struct ft_file *file, uint64_t first, size_t count, struct ft_record *out);

/** The name of the event that has this START or single record, or NULL. */
const char *ft_event_name(unsigned id);
/** Whether it is the id of a START or of a single record. */
bool ft_is_event(unsigned id);
/** The id for a name, with or without _START, or for a number; else PFL_NONE. */
uint32_t ft_event_id(const char *name);
