#include "formats/otf2/ranges.h"

#include "formats/otf2/location.h"
#include "table/schemas/otf2.h"

/** A location is split if it has this many halves of one thread's share. */
enum { FEWEST_HALF_SHARES = 3, MOST_RANGES = 64 };
/** No range begins in more calls, or after a chunk that does. */
enum { DEEPEST = 1 << 12 };
enum { TIMESTAMP_SIZE = 9 };

const struct otf2_range otf2_whole_location = {0, UINT64_MAX};

// Some writers count no events, so each location weighs one more.
static double weight_of(const struct otf2_archive *archive, uint32_t track)
{
    return (double)archive->definitions.at[archive->locations.at[track]].field[OTF2_FIELD(LOCATION, events)] + 1;
}

pfl_error *otf2_plan_partitions(struct otf2_archive *archive, const struct pfl_job *job)
{
    struct pfl_source *source = archive->source;
    source->partitions = 1 + (uint32_t)archive->locations.count;
    double all = 0, threads = MIN(pfl_pool_threads(job->caller->pool), MOST_RANGES);
    for (uint32_t track = 0; track < archive->locations.count; track++)
        all += weight_of(archive, track);
    for (uint32_t track = 0; track < archive->locations.count; track++) {
        uint32_t halves = (uint32_t)(weight_of(archive, track) / all * threads * 2), count = (halves + 1) / 2;
        if (halves < FEWEST_HALF_SHARES)
            continue;
        TRY(VEC_PUSH(&archive->splits, (struct otf2_split){track, count}));
        source->partitions += count - 1;
    }
    return NULL;
}

static void free_ranges(struct otf2_range *ranges, uint32_t count)
{
    for (uint32_t i = 0; ranges && i < count; i++)
        free(ranges[i].open.at);
    free(ranges);
}

void otf2_free_splits(struct otf2_archive *archive)
{
    for (size_t i = 0; i < archive->splits.count; i++)
        free_ranges(archive->splits.at[i].ranges, archive->splits.at[i].count);
    free(archive->splits.at);
}

// Other tables pair an event with earlier ones. So do filters of names, and --salvage ends calls where it meets damage.
static bool may_split(const struct pfl_scan *scan)
{
    const struct pfl_request *request = scan->request;
    for (pfl_table_list table = PFL_LIST(&TABLE_counters, &TABLE_messages, &TABLE_events, &TABLE_transfers,
                                         &TABLE_collectives, &TABLE_readings, &TABLE_file_accesses);
         *table; table++)
        if (request->columns[**table])
            return false;
    return request->splits_tracks && !request->work && !request->transfers && !scan->filter->names &&
           !pfl_filter_has_window(scan->filter) && !scan->source->settings->options.salvage;
}

const struct otf2_range *otf2_range_of(const struct pfl_scan *scan, uint32_t index, uint32_t *track)
{
    static const struct otf2_range unused;
    const struct otf2_archive *archive = scan->source->state;
    for (size_t i = 0; i < archive->splits.count && archive->splits.at[i].track <= index; i++) {
        const struct otf2_split *split = &archive->splits.at[i];
        uint32_t number = index - split->track;
        if (number < split->count) {
            const struct otf2_range *ranges = may_split(scan) ? split->ranges : NULL;
            *track = split->track;
            return ranges ? &ranges[number] : number ? &unused : &otf2_whole_location;
        }
        index -= split->count - 1;
    }
    *track = index;
    return &otf2_whole_location;
}

/** What one chunk does to the stack of calls. */
struct outline {
    struct otf2_file file;
    bool is_plain;         /**< It has a timestamp first, and only calls that nest. Its clock never goes back. */
    uint64_t first, last;  /**< Timestamps. */
    VEC(uint32_t) left;    /**< Calls that were entered before it. */
    VEC(uint32_t) entered; /**< Calls that it leaves open, after a first entry that is none. */
};

struct survey {
    const struct pfl_scan *scan;
    const struct otf2_archive *archive;
    const struct otf2_split *split;
    uint64_t chunks;
    struct outline *outlines; /**< By slot. */
    atomic_bool has_ended;

    VEC(uint32_t) open;
    uint64_t last;
    struct otf2_range *ranges;
    uint32_t count;
};

static bool has_own_stack(uint8_t id)
{
    return id == OTF2_EVENT_OMP_TASK_SWITCH || id == OTF2_EVENT_THREAD_TASK_SWITCH ||
           (id >= OTF2_EVENT_CALLING_CONTEXT_ENTER && id <= OTF2_EVENT_CALLING_CONTEXT_SAMPLE);
}

// Takes what it can of the window, and has no branch on whether a call is entered or left.
static void skim(struct outline *outline)
{
    struct otf2_file *file = &outline->file;
    if (file->end - file->pos <= OTF2_SHORT_SPAN)
        return;
    const uint8_t *pos = file->pos, *const safe_end = file->end - OTF2_SHORT_SPAN;
    uint32_t *const stack = outline->entered.at;
    size_t depth = outline->entered.count - 1;
    uint64_t raw = outline->last, seen = 0;
    for (size_t width; likely(pos < safe_end); pos += 2 + width) {
        if (likely(pos[0] == OTF2_TIMESTAMP)) {
            if (unlikely(load64(pos + 1, false) < raw))
                break;
            raw = load64(pos + 1, false);
            pos += TIMESTAMP_SIZE;
        }
        size_t id = pos[0], leaves = id - OTF2_EVENT_ENTER;
        width = pos[1];
        if (likely(leaves <= 1)) {
            if (unlikely(width > sizeof(uint32_t) || depth == DEEPEST))
                break;
            uint32_t key = (uint32_t)otf2_key_at(pos + 2, width);
            if (unlikely(!key || (stack[depth] ^ key) & -leaves))
                break;
            stack[depth + 1] = key;
            depth += 1 - 2 * leaves;
        } else if (id < OTF2_ATTRIBUTE_LIST || width == OTF2_ALL_ONES || has_own_stack((uint8_t)id)) {
            break;
        }
        seen += id != OTF2_ATTRIBUTE_LIST;
    }
    file->pos = pos;
    file->seen += seen;
    outline->entered.count = depth + 1;
    outline->last = raw;
}

static pfl_error *take_record(struct outline *outline, struct otf2_raw *raw)
{
    if (raw->id == OTF2_TIMESTAMP) {
        uint64_t before = outline->last;
        outline->last = take64(&raw->body);
        outline->is_plain = outline->last >= before;
        return NULL;
    }
    outline->is_plain = !has_own_stack(raw->id);
    if (raw->id != OTF2_EVENT_ENTER && raw->id != OTF2_EVENT_LEAVE)
        return NULL;
    size_t width = take8(&raw->body);
    uint32_t key = 0;
    for (size_t i = 0; width <= sizeof key && i < width; i++)
        key |= (uint32_t)take8(&raw->body) << 8 * i;
    outline->is_plain =
        ++key && width <= sizeof key && outline->entered.count <= DEEPEST && outline->left.count < DEEPEST;
    if (raw->id == OTF2_EVENT_ENTER)
        return VEC_PUSH(&outline->entered, key);
    if (outline->entered.count == 1)
        return VEC_PUSH(&outline->left, key);
    outline->is_plain &= outline->entered.at[--outline->entered.count] == key;
    return NULL;
}

static pfl_error *read_outline(struct outline *outline, uint64_t start)
{
    struct otf2_file *file = &outline->file;
    struct otf2_raw raw;
    otf2_file_go_to(file, start);
    TRY(otf2_file_next(file, &raw));
    outline->is_plain = raw.id == OTF2_TIMESTAMP && !file->big_endian && file->chunk_start == start;
    outline->first = outline->last = outline->is_plain ? take64(&raw.body) : 0;
    while (outline->is_plain) {
        skim(outline);
        if (file->pos < file->end && *file->pos == OTF2_END_OF_CHUNK) // Spares reading from the next.
            break;
        TRY(otf2_file_next(file, &raw));
        if (raw.id == OTF2_END_OF_FILE || file->chunk_start != start)
            break;
        TRY(take_record(outline, &raw));
    }
    return NULL;
}

static pfl_error *open_events(const struct survey *survey, struct otf2_file *file)
{
    otf2_location_path(survey->archive, survey->split->track, "evt", &file->path);
    return otf2_file_open(file, survey->scan->source->settings->store, survey->archive->event_chunk_size, true);
}

// Damage only ends the survey. The scan meets it in its turn.
static pfl_error *unless_damage(pfl_error *error)
{
    if (!error || !pfl_error_blames_input(error))
        return error;
    pfl_error_free(error);
    return NULL;
}

static pfl_error *fetch_chunk(void *context, size_t index, unsigned slot, bool *end)
{
    const struct survey *survey = context;
    *end = survey->has_ended;
    return pfl_job_check(survey->scan->job);
}

static pfl_error *outline_chunk(void *context, size_t index, unsigned slot)
{
    const struct survey *survey = context;
    struct outline *outline = &survey->outlines[slot];
    outline->left.count = outline->entered.count = 0;
    TRY(VEC_RESERVE(&outline->entered, DEEPEST + 2));
    TRY(VEC_PUSH(&outline->entered, 0));
    if (!outline->file.window.at)
        TRY(open_events(survey, &outline->file));
    pfl_error *error = read_outline(outline, index * survey->archive->event_chunk_size);
    outline->is_plain &= !error;
    return unless_damage(error);
}

static uint64_t first_chunk_of(const struct survey *survey, uint32_t range)
{
    return (survey->chunks * range + survey->split->count - 1) / survey->split->count;
}

static pfl_error *begin_range(struct survey *survey, uint64_t chunk)
{
    struct otf2_range *range = &survey->ranges[survey->count++];
    range->start = range[-1].end = chunk * survey->archive->event_chunk_size;
    range->end = UINT64_MAX;
    for (size_t i = 0; i < survey->open.count; i++)
        TRY(VEC_PUSH(&range->open, survey->open.at[i] - 1));
    return NULL;
}

static pfl_error *follow_chunk(void *context, size_t index, unsigned slot)
{
    struct survey *survey = context;
    const struct outline *outline = &survey->outlines[slot];
    if (survey->has_ended || !outline->is_plain || outline->first < survey->last || survey->open.count > DEEPEST) {
        survey->has_ended = true;
        return NULL;
    }
    if (survey->count < survey->split->count && index >= first_chunk_of(survey, survey->count))
        TRY(begin_range(survey, index));
    survey->last = outline->last;
    for (size_t i = 0; i < outline->left.count && !survey->has_ended; i++)
        survey->has_ended = !survey->open.count || survey->open.at[--survey->open.count] != outline->left.at[i];
    for (size_t i = 1; i < outline->entered.count; i++)
        TRY(VEC_PUSH(&survey->open, outline->entered.at[i]));
    return NULL;
}

// Leaves `chunks` at 0 unless later timestamps have later times.
static pfl_error *count_chunks(struct survey *survey)
{
    SCOPED(pfl_losses_free) struct pfl_losses losses = {0}; // The scan meets the same.
    SCOPED(otf2_local_free) struct otf2_local local = {0};
    SCOPED(otf2_file_close) struct otf2_file file = {0};
    TRY(open_events(survey, &file));
    TRY(otf2_local_read(survey->archive, survey->split->track, &losses, &local));
    for (size_t i = 0; i < local.intervals.count; i++)
        if (!(fabs(local.intervals.at[i].slope) < 0.5))
            return NULL;
    survey->chunks = (file.input.size + file.chunk_size - 1) / file.chunk_size;
    return NULL;
}

// The chunks after the one that begins the last range need no survey.
static pfl_error *find_ranges(struct survey *survey)
{
    struct pfl_pool *pool = survey->scan->job->caller->pool;
    TRY(ALLOCATE(survey->ranges, survey->split->count));
    survey->ranges[survey->count++].end = UINT64_MAX;
    TRY(unless_damage(count_chunks(survey)));
    if (survey->chunks < 2)
        return NULL;
    size_t count = MIN(first_chunk_of(survey, survey->split->count - 1) + 1, survey->chunks);
    unsigned slots = pfl_pool_slots(pool, MIN(count, MOST_RANGES));
    TRY(ALLOCATE(survey->outlines, slots));
    pfl_error *error =
        pfl_pool_run(pool, &(struct pfl_pipeline){survey, count, slots, fetch_chunk, outline_chunk, follow_chunk});
    for (struct outline *outline = survey->outlines; outline < survey->outlines + slots; outline++) {
        otf2_file_close(&outline->file);
        free(outline->left.at);
        free(outline->entered.at);
    }
    free(survey->outlines);
    return error;
}

pfl_error *otf2_survey_splits(const struct pfl_scan *scan)
{
    const struct otf2_archive *archive = scan->source->state;
    for (size_t i = 0; i < archive->splits.count && may_split(scan); i++) {
        struct otf2_split *split = &archive->splits.at[i];
        if (split->ranges || !pfl_filter_keeps_track(scan->filter, split->track))
            continue;
        struct survey survey = {scan, archive, split};
        pfl_error *error = find_ranges(&survey);
        struct otf2_range *none = NULL; // Another scan may have been quicker.
        if (error || !atomic_compare_exchange_strong(&split->ranges, &none, survey.ranges))
            free_ranges(survey.ranges, split->count);
        free(survey.open.at);
        TRY(error);
    }
    return NULL;
}
