#include "formats/litmus/timestamp.h"

#include <strings.h>

#include "base/bytes.h"

enum { SIZE = sizeof(struct ft_record), SAMPLE = 1024, FEWEST_TO_TELL = 8, TOP_OF_A_YEAR = 256 };

static const char *const names[FT_IDS] = {
    [10] = "SYSCALL_IN",
    [20] = "SYSCALL_OUT",
    [30] = "LOCK",
    [32] = "READ_LOCK",
    [40] = "UNLOCK",
    [42] = "READ_UNLOCK",
    [100] = "SCHED",
    [102] = "SCHED2",
    [104] = "CXS",
    [106] = "RELEASE",
    [108] = "XCALL",
    [110] = "TICK",
    [112] = "QUANTUM_BOUNDARY",
    [114] = "SCHED_TIMER",
    [120] = "PLUGIN_SCHED",
    [130] = "PLUGIN_TICK",
    [190] = "SEND_RESCHED",
    [192] = "SEND_XCALL",
    [208] = "RELEASE_LATENCY",
    [209] = "TIMER_LATENCY",
};

const char *ft_event_name(unsigned id)
{
    return names[id];
}

bool ft_is_event(unsigned id)
{
    return id < FT_SINGLES ? id % 2 == 0 && id != FT_LOCK_SUSPEND : id < FT_STRUCK_OUT;
}

uint32_t ft_event_id(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    if (digits && digits <= 3 && !name[digits]) {
        unsigned id = (unsigned)strtoul(name, NULL, 10);
        return ft_is_event(id) ? id : PFL_NONE;
    }
    for (unsigned id = 0; id < FT_IDS; id++) {
        size_t size = 0; // File names spell _ as -.
        while (names[id] && names[id][size] &&
               (strncasecmp(name + size, names[id] + size, 1) == 0 || (name[size] == '-' && names[id][size] == '_')))
            size++;
        if (size && !names[id][size] && (!name[size] || strcasecmp(name + size, "_START") == 0))
            return id;
    }
    return PFL_NONE;
}

static size_t count_in_sequence(const void *records, size_t count, bool big_endian)
{
    const uint8_t *at = (const uint8_t *)records + offsetof(struct ft_record, sequence);
    size_t found = 0;
    for (size_t i = 1; i < count; i++, at += SIZE)
        found += load32(at + SIZE, big_endian) == load32(at, big_endian) + 1;
    return found;
}

// Other arrays have a counter at the same place, but seldom ids that vary or are known here.
bool ft_looks_right(struct pfl_str head, bool usual_name)
{
    size_t count = head.size / SIZE, known = 0, plausible = 0, ends = 0;
    size_t in_sequence = MAX(count_in_sequence(head.at, count, false), count_in_sequence(head.at, count, true));
    if (!usual_name && (!in_sequence || in_sequence < count / 2))
        return false;
    bool started[FT_IDS] = {0};
    for (size_t i = 0; i < count; i++) {
        uint8_t event = (uint8_t)head.at[i * SIZE + offsetof(struct ft_record, event)];
        known += names[event < FT_SINGLES ? event & ~1 : event] != NULL;
        plausible += event != 0;
        ends += event % 2 && started[event - 1];
        started[event] = true;
    }
    if (usual_name && count < FEWEST_TO_TELL && known == count)
        return true;
    if (usual_name)
        return in_sequence && in_sequence >= count / 8 && plausible * 2 > count;
    return plausible * 2 > count && (known * 2 > count || ends * 8 > count);
}

static uint64_t swap_word(uint64_t stored, bool time_first)
{
    uint64_t word = __builtin_bswap64(stored);
    return time_first ? word >> 16 | word << FT_TIME_BITS : word;
}

static uint8_t unmirror(uint8_t flags)
{
    return (uint8_t)(flags >> 6 | (flags >> 5 & 1) << 2 | flags << 3);
}

pfl_error *ft_read(const struct ft_file *file, uint64_t first, size_t count, struct ft_record *out)
{
    TRY(pfl_input_read(file->input, first * SIZE, out, count * SIZE, "the records"));
    for (size_t i = 0; file->big_endian && i < count; i++) {
        out[i].word = swap_word(out[i].word, file->time_first);
        out[i].sequence = __builtin_bswap32(out[i].sequence);
        out[i].flags = file->mirrored_flags ? unmirror(out[i].flags) : out[i].flags;
    }
    return NULL;
}

static uint64_t time_in(struct ft_record stored, bool time_first)
{
    return swap_word(stored.word, time_first) & ((UINT64_C(1) << FT_TIME_BITS) - 1);
}

static size_t count_small_steps(const struct ft_record *records, size_t count, bool time_first)
{
    uint64_t last[FT_CPUS] = {0};
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t time = time_in(records[i], time_first);
        if (!ft_is_on_clock(records[i].event))
            continue;
        found += time - last[records[i].cpu] - 1 < INT32_MAX;
        last[records[i].cpu] = time;
    }
    return found;
}

static bool are_possible(uint8_t flags)
{
    return (flags & FT_TASK_TYPE) != FT_TASK_TYPE && (flags < 8 || flags & FT_INTERRUPT);
}

// The kernel's bit fields put the time first and mirror the flags. The old layout, and converters, do neither.
static void tell_big_endian_fields(const struct ft_record *records, size_t count, struct ft_file *file)
{
    size_t plain = 0, mirrored = 0, latencies = 0, short_latencies = 0;
    for (size_t i = 0; i < count; i++) {
        plain += are_possible(records[i].flags);
        mirrored += are_possible(unmirror(records[i].flags));
        latencies += records[i].event >= FT_SINGLES;
        short_latencies += records[i].event >= FT_SINGLES && time_in(records[i], true) - 1 < INT32_MAX;
    }
    file->mirrored_flags = mirrored >= plain;
    if (latencies == count) // Read as if it came first, a short latency that comes last is 0 or huge.
        file->time_first = short_latencies * 2 > count;
    else
        file->time_first =
            count_small_steps(records, count, true) + count / 8 >= count_small_steps(records, count, false);
}

struct age {
    uint64_t last, on_clock;
    uint8_t cpu;
    bool has_pids, carried, several_cpus, later_ids;
};

// Read as 64 bits of time, a change of pid is a jump of days.
static void look_at(struct age *age, struct ft_record record)
{
    unsigned id = record.event < FT_SINGLES ? record.event & ~1U : record.event;
    age->later_ids |= id < FT_BY_CPU || id == 108 || id == 112 || id == 114 || id == 192 || id == 209;
    if (record.event >= FT_SINGLES) {
        age->has_pids |= record.event != FT_STRUCK_OUT && record.word >> FT_TIME_BITS;
        return;
    }
    if (age->on_clock++) {
        age->has_pids |= MIN(record.word - age->last, age->last - record.word) >> (FT_TIME_BITS - 1) != 0;
        age->carried |= (record.word ^ age->last) >> FT_TIME_BITS != 0;
        age->several_cpus |= record.cpu != age->cpu;
    }
    age->last = record.word;
    age->cpu = record.cpu;
}

static pfl_error *tell_age(struct ft_file *file, const struct pfl_job *job, struct ft_record *records)
{
    struct age age = {0};
    for (uint64_t first = 0; first < file->records && !age.has_pids; first += SAMPLE) {
        size_t count = MIN(file->records - first, SAMPLE);
        TRY(pfl_job_check(job));
        TRY(ft_read(file, first, count, records));
        for (size_t i = 0; i < count; i++)
            look_at(&age, records[i]);
    }
    // With constant top bits the two layouts give the same times, and the question is only whether they are a pid.
    uint64_t top = age.last >> FT_TIME_BITS;
    bool no_pid = top == 0 || (top < TOP_OF_A_YEAR && age.several_cpus && age.on_clock >= SAMPLE / 16);
    file->old = file->records && !age.has_pids && (age.carried || (no_pid && !age.later_ids));
    return NULL;
}

pfl_error *ft_file_open(const struct pfl_input *input, const struct pfl_job *job, struct ft_file *out)
{
    *out = (struct ft_file){.input = input, .records = input->size / SIZE};
    struct ft_record records[SAMPLE];
    size_t count = MIN(out->records, SAMPLE);
    TRY(ft_read(out, 0, count, records));
    out->big_endian = count_in_sequence(records, count, true) > count_in_sequence(records, count, false);
    if (out->big_endian)
        tell_big_endian_fields(records, count, out);
    return tell_age(out, job, records);
}
