// Exports every source to a member of one zip file, several at once.
#include "base/text.h"
#include "export/export.h"
#include "export/zip.h"

/** Each holds a whole profile in memory. */
enum { MOST_AT_ONCE = 16 };

struct member {
    uint32_t source;
    const char *folder, *stem;
    uint64_t number; /**< The N of perf-N.data, or UINT64_MAX. */
};

struct slot {
    struct pfl_buffer contents;
    struct pfl_zip_member packed;
    struct pfl_losses losses;
    pfl_table_bits fills;
    pfl_error *error;
};

struct bundling {
    pfl_trace *trace;
    struct pfl_job job;
    const struct pfl_exporter *exporter;
    const struct pfl_export_options *options;
    struct pfl_arena strings;
    struct member *members;
    struct slot *slots;
    struct pfl_zip zip;
    struct pfl_dict taken_names;
    pfl_table_bits fills;
    size_t failed;
};

// Whoever unpacks the zip must not be led out of their folder.
static void put_safe_path(struct pfl_buffer *out, const char *path)
{
    for (size_t size; *path; path += size + (path[size] == '/')) {
        struct pfl_str part = {path, size = strcspn(path, "/\\")};
        size += path[size] == '\\';
        if (!part.size || pfl_str_is(part, ".") || pfl_str_is(part, ".."))
            continue;
        pfl_puts(out, out->size ? "/" : "");
        pfl_put_utf8(out, part);
    }
}

static pfl_error *name_member(struct bundling *bundling, uint32_t source, struct member *out)
{
    const struct pfl_entry *entry = &bundling->trace->entries.at[source];
    SCOPED_BUFFER(path);
    put_safe_path(&path, entry->path + entry->input_size);
    if (!path.size)
        put_safe_path(&path, strcmp(entry->path, "<stdin>") == 0 ? "profile" : pfl_base_name(entry->path));
    struct pfl_str stem = pfl_cstr(pfl_base_name(pfl_buffer_cstr(&path))), folder = {path.at, path.size - stem.size};
    TRY(pfl_buffer_check(&path));
    stem.size -= pfl_str_ends(stem, ".gz") ? 3 : pfl_str_ends(stem, ".zst") ? 4 : 0;
    size_t digits = pfl_str_starts(stem, "perf-") ? strspn(stem.at + strlen("perf-"), "0123456789") : 0;
    bool numbered = digits && stem.size == strlen("perf-.data") + digits && pfl_str_ends(stem, ".data");
    const char *dot = memrchr(stem.at, '.', stem.size);
    stem.size = dot && dot > stem.at ? (size_t)(dot - stem.at) : stem.size;
    SCOPED_BUFFER(name);
    pfl_putf(&name, "%s%.*s", numbered ? "profile" : "", (int)(stem.size - (numbered ? 4 : 0)),
             stem.at + (numbered ? 4 : 0));
    folder.size -= folder.size != 0;
    *out = (struct member){source, pfl_arena_copy(&bundling->strings, folder),
                           pfl_arena_copy(&bundling->strings, pfl_buffer_str(&name)),
                           numbered ? strtoull(stem.at + strlen("perf-"), NULL, 10) : UINT64_MAX};
    return out->folder && out->stem ? pfl_buffer_check(&name) : pfl_no_memory();
}

static int member_order(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = strcmp(a->folder, b->folder);
    order = order ? order : ORDER(a->number, b->number);
    order = order ? order : strverscmp(a->stem, b->stem);
    return order ? order : ORDER(a->source, b->source);
}

static int collect(void *buffer, const void *bytes, size_t count)
{
    pfl_put(buffer, bytes, count);
    return 0;
}

static pfl_error *convert(struct bundling *bundling, struct pfl_opened *opened, struct slot *slot)
{
    slot->fills = opened->source->fills;
    if (!pfl_tables_have_any(slot->fills, bundling->exporter->needs))
        return pfl_losses_add(&slot->losses, &opened->losses);
    SCOPED(pfl_output_free)
    struct pfl_output output = {.sink = {.write = collect, .user = &slot->contents}, .job = &bundling->job};
    slot->contents.size = 0;
    TRY(pfl_export_source(bundling->exporter,
                          (struct pfl_exporting){opened, opened->source, &bundling->job, bundling->options, &output},
                          &slot->losses));
    TRY(pfl_output_finish(&output));
    TRY(pfl_buffer_check(&slot->contents));
    return pfl_zip_pack(pfl_buffer_str(&slot->contents), &slot->packed);
}

static pfl_error *make_member(void *context, size_t index, unsigned slot_number)
{
    struct bundling *bundling = context;
    struct slot *slot = &bundling->slots[slot_number];
    struct pfl_opened *opened;
    slot->error = pfl_source_acquire(bundling->trace, &bundling->job, bundling->members[index].source, &opened);
    if (!slot->error) {
        slot->error = convert(bundling, opened, slot);
        pfl_source_release(bundling->trace, bundling->members[index].source);
    }
    return slot->error && !pfl_error_blames_input(slot->error) ? TAKE(slot->error) : NULL;
}

static pfl_error *add_member(void *context, size_t index, unsigned slot_number)
{
    struct bundling *bundling = context;
    struct slot *slot = &bundling->slots[slot_number];
    const struct member *member = &bundling->members[index];
    bool failed = slot->error != NULL;
    if (failed)
        pfl_job_warn(&bundling->job, true, slot->error);
    else
        pfl_losses_warn(&slot->losses, &bundling->job, bundling->trace->entries.at[member->source].path);
    pfl_error_free(TAKE(slot->error));
    pfl_losses_free(&slot->losses);
    bundling->failed += failed;
    if (!failed)
        pfl_tables_join(&bundling->fills, slot->fills);
    if (failed || !pfl_tables_have_any(slot->fills, bundling->exporter->needs))
        return NULL;
    SCOPED_BUFFER(name);
    const char *slash = *member->folder ? "/" : "";
    pfl_putf(&name, "%s%s%s.json", member->folder, slash, member->stem);
    for (unsigned copy = 2; !name.failed && pfl_dict_find(&bundling->taken_names, pfl_buffer_str(&name)); copy++)
        pfl_buffer_set(&name, "%s%s%s~%u.json", member->folder, slash, member->stem, copy);
    TRY(pfl_buffer_check(&name));
    TRY(pfl_intern(&bundling->taken_names, pfl_buffer_str(&name), &(pfl_name){0}));
    return pfl_zip_add(&bundling->zip, pfl_buffer_str(&name), &slot->packed);
}

static pfl_error *bundle(struct bundling *bundling, unsigned slots)
{
    size_t count = bundling->trace->entries.count;
    TRY(ALLOCATE(bundling->members, count));
    TRY(ALLOCATE(bundling->slots, slots));
    for (uint32_t i = 0; i < count; i++)
        TRY(name_member(bundling, i, &bundling->members[i]));
    pfl_sort(bundling->members, count, sizeof *bundling->members, member_order);
    TRY(pfl_pool_run(bundling->trace->caller.pool,
                     &(struct pfl_pipeline){bundling, count, slots, NULL, make_member, add_member}));
    if (!bundling->zip.count && !bundling->failed)
        return pfl_export_does_not_apply(bundling->exporter, bundling->fills);
    if (!bundling->zip.count)
        return pfl_fail(PFL_UNREADABLE, NULL, NULL, "no recording could be read");
    TRY(pfl_zip_finish(&bundling->zip));
    return bundling->failed
               ? pfl_fail(PFL_PARTIAL, NULL, NULL, "%zu of %zu sources could not be read", bundling->failed, count)
               : NULL;
}

pfl_error *pfl_export_bundle(pfl_trace *trace, const struct pfl_exporter *exporter,
                             const struct pfl_export_options *options, struct pfl_output *output)
{
    struct bundling bundling = {trace, *output->job, exporter, options, .zip.output = output};
    unsigned slots = pfl_pool_slots(trace->caller.pool, MIN(trace->entries.count, MOST_AT_ONCE));
    pfl_dict_init(&bundling.taken_names);
    pfl_error *error = bundle(&bundling, slots);
    for (unsigned i = 0; bundling.slots && i < slots; i++) {
        pfl_buffer_free(&bundling.slots[i].contents);
        pfl_buffer_free(&bundling.slots[i].packed.deflated);
        pfl_losses_free(&bundling.slots[i].losses);
        pfl_error_free(bundling.slots[i].error);
    }
    free(bundling.slots);
    free(bundling.members);
    pfl_buffer_free(&bundling.zip.directory);
    pfl_dict_free(&bundling.taken_names);
    pfl_arena_free(&bundling.strings);
    return error;
}
