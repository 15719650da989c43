#include "formats/perf/digest.h"

#include "base/pages.h"

enum { CHUNK = 128, ALWAYS_AFFORDABLE = 4 << 20, LEAST_SAVING = 3 };

/** For all open recordings together. */
static _Atomic int64_t room = 192 << 20;

/** A stretch of a run. Its bytes follow it, or are unused, or repeat those at an earlier offset. */
struct piece {
    uint32_t size, from;
};

#define FOLLOWS UINT32_MAX
#define UNUSED (UINT32_MAX - 1)

struct stack_copy {
    const uint8_t *at;
    uint64_t address, size;
};

struct writer {
    uint8_t *out;
    const uint8_t *run, *written;
};

static void put(struct writer *writer, const void *bytes, size_t size)
{
    writer->out = mempcpy(writer->out, bytes, size);
}

// The bytes up to `at` follow, and then comes the piece.
static void put_piece(struct writer *writer, const uint8_t *at, struct piece piece)
{
    struct piece before = {(uint32_t)(at - writer->written), FOLLOWS};
    if (before.size) {
        put(writer, &before, sizeof before);
        put(writer, writer->written, before.size);
    }
    if (piece.size)
        put(writer, &piece, sizeof piece);
    writer->written = at + piece.size;
}

// Bytes are compared, so a wrong guess at the architecture costs only memory.
static uint64_t stack_pointer_of(const struct perf_events *events, const struct perf_sample *sample)
{
    enum { X86 = 7, ARM = 13, ARM64 = 31 };
    uint64_t asked = events->list.at[sample->event].user_registers;
    unsigned number = asked & (UINT64_C(1) << ARM64) ? ARM64 : asked == 0xffff ? ARM : X86;
    if (!sample->registers || !(asked & (UINT64_C(1) << number)))
        return 0;
    size_t index = (size_t)__builtin_popcountll(asked & ((UINT64_C(1) << number) - 1));
    return load64(sample->registers + index * sizeof(uint64_t), events->big_endian);
}

static void put_repeats(struct writer *writer, struct stack_copy before, struct stack_copy copy)
{
    uint64_t skipped = before.address > copy.address ? before.address - copy.address : 0;
    uint64_t skipped_before = copy.address > before.address ? copy.address - before.address : 0;
    if (skipped >= copy.size || skipped_before >= before.size)
        return;
    const uint8_t *now = copy.at + skipped, *then = before.at + skipped_before;
    size_t size = MIN(copy.size - skipped, before.size - skipped_before);
    for (size_t at = 0; at + CHUNK <= size; at += CHUNK) {
        size_t start = at;
        while (at + CHUNK <= size && memcmp(now + at, then + at, CHUNK) == 0)
            at += CHUNK;
        if (at > start)
            put_piece(writer, now + start,
                      (struct piece){(uint32_t)(at - start), (uint32_t)(then + start - writer->run)});
    }
}

// Returns the end of what it wrote.
static uint8_t *put_run(uint8_t *out, const struct perf_events *events, struct cursor records)
{
    enum { THREADS = 16 };
    struct writer writer = {out, records.pos, records.pos};
    struct stack_copy latest[THREADS] = {0};
    while (cursor_left(&records)) {
        struct perf_record record = perf_take_record(&records);
        struct perf_sample sample;
        if (record.type != RECORD_SAMPLE || !events->list.count || !perf_parse_sample(events, &record, &sample) ||
            sample.event == PFL_NONE || !sample.stack || sample.stack_size > sample.copy_size)
            continue;
        struct stack_copy copy = {sample.stack, stack_pointer_of(events, &sample), sample.stack_size};
        put_repeats(&writer, latest[sample.tid % THREADS], copy);
        if (sample.copy_size - copy.size >= CHUNK)
            put_piece(&writer, copy.at + copy.size, (struct piece){(uint32_t)(sample.copy_size - copy.size), UNUSED});
        latest[sample.tid % THREADS] = copy;
    }
    put_piece(&writer, records.end, (struct piece){0});
    return writer.out;
}

void perf_supply_page(struct perf_spare_page *spare)
{
    uint8_t *page = atomic_exchange(&spare->is_wanted, false) ? pfl_allocate_large(PFL_LARGE_PAGE) : NULL;
    if (!page)
        return;
    pfl_claim_pages(page, PFL_LARGE_PAGE);
    free(atomic_exchange(&spare->bytes, page));
}

// The first page is small, since many recordings need no other.
static pfl_error *add_page(struct perf_digest *digest, size_t least, struct perf_spare_page *spare)
{
    bool is_large = digest->pages.count || least > PFL_LARGE_PAGE / 2;
    size_t size = is_large ? MAX(least, PFL_LARGE_PAGE) : PFL_LARGE_PAGE / 2;
    TRY(VEC_RESERVE(&digest->pages, digest->pages.count + 1));
    uint8_t *page = size == PFL_LARGE_PAGE ? atomic_exchange(&spare->bytes, NULL) : NULL;
    page = page ? page : pfl_allocate_large(size);
    if (!page)
        return pfl_no_memory();
    spare->is_wanted = is_large;
    int64_t wasted = digest->pages.count > 1 ? digest->end - digest->next : 0;
    room -= wasted;
    digest->wasted += wasted;
    digest->next = digest->pages.at[digest->pages.count++] = page;
    digest->end = page + size;
    return NULL;
}

pfl_error *perf_digest_add(struct perf_digest *digest, const struct perf_events *events, struct cursor records,
                           struct perf_spare_page *spare)
{
    if (digest->given_up)
        return NULL;
    // Each piece that does not follow is longer than the two heads that it takes.
    size_t most = cursor_left(&records) + sizeof(struct piece);
    if (!digest->next || (size_t)(digest->end - digest->next) < most)
        TRY(add_page(digest, most, spare));
    const uint8_t *kept = digest->next;
    digest->next = put_run(digest->next, events, records);
    int64_t size = digest->next - kept, left = atomic_fetch_sub(&room, size) - size;
    digest->bytes += size;
    digest->inflated += (int64_t)cursor_left(&records);
    if (left < 0 || digest->bytes > MAX(digest->inflated / LEAST_SAVING, ALWAYS_AFFORDABLE)) {
        perf_digest_give_up(digest);
        return NULL;
    }
    return VEC_PUSH(&digest->runs, kept);
}

void perf_digest_give_up(struct perf_digest *digest)
{
    for (size_t i = 0; i < digest->pages.count; i++)
        free(digest->pages.at[i]);
    free(digest->pages.at);
    free(digest->runs.at);
    room += digest->bytes + digest->wasted;
    *digest = (struct perf_digest){.given_up = true};
}

void perf_digest_restore(const struct perf_digest *digest, size_t run, uint8_t *out, size_t size)
{
    const uint8_t *in = digest->runs.at[run];
    struct piece piece;
    for (size_t at = 0; at < size; at += piece.size) {
        memcpy(&piece, in, sizeof piece);
        in += sizeof piece;
        if (piece.from != UNUSED)
            memcpy(out + at, piece.from == FOLLOWS ? in : out + piece.from, piece.size);
        in += piece.from == FOLLOWS ? piece.size : 0;
    }
}
