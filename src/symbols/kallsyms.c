#include "symbols/kallsyms.h"

#include "base/bytes.h"
#include "base/lines.h"

/** The list has no sizes. The last symbol of a module is taken to reach one page, and any other at most this far. */
enum { PAGE = 4096, LONGEST_REACH = 1 << 20 };
enum { LARGEST_NOTES = 1 << 20 };

static pfl_error *take_line(struct pfl_kallsyms *list, struct pfl_str line, struct pfl_buffer *scratch, bool *good)
{
    uint64_t address;
    *good = pfl_parse_hex(pfl_take_word(&line), &address);
    struct pfl_str type = pfl_take_word(&line), name = pfl_take_word(&line), module = pfl_take_word(&line);
    *good = *good && type.size == 1 && name.size;
    if (!*good || !address || ((type.at[0] | 0x20) != 't' && (type.at[0] | 0x20) != 'w'))
        return NULL;
    list->text = pfl_str_is(name, "_text") ? address : list->text;
    list->stext = pfl_str_is(name, "_stext") ? address : list->stext;
    scratch->size = 0;
    pfl_put_str(scratch, pfl_padded_str(name.at, name.size));
    pfl_putc(scratch, '\0');
    if (module.size > 2)
        pfl_put(scratch, module.at + 1, module.size - 2); // Less its brackets.
    const char *kept = scratch->failed ? NULL : pfl_arena_copy(&list->symtab.made_names, pfl_buffer_str(scratch));
    if (!kept)
        return pfl_no_memory();
    // Among aliases perf keeps the last.
    size_t count = list->symtab.symbols.count;
    list->symtab.symbols.count -= count && list->symtab.symbols.at[count - 1].start == address;
    bool ends_code = pfl_str_is(name, "_etext") || pfl_str_is(name, "_einittext");
    uint64_t reach = MIN(ends_code ? 0 : LONGEST_REACH, UINT64_MAX - address);
    return VEC_PUSH(&list->symtab.symbols, (struct pfl_symbol){.start = address, .end = address + reach, .name = kept});
}

pfl_error *pfl_kallsyms_read(const char *path, const struct pfl_job *job, struct pfl_kallsyms *out)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    SCOPED_BUFFER(scratch);
    TRY(pfl_lines_read(path, job, &lines));
    struct pfl_meter meter = {job, "reading", path, lines.text.size, 0};
    size_t good_lines = 0;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);) {
        bool good;
        TRY(pfl_lines_report(&lines, &meter));
        TRY(take_line(out, line, &scratch, &good));
        good_lines += good;
        if (!good && !out->bad_lines++)
            out->first_bad_line = lines.number;
    }
    if (!good_lines)
        return pfl_fail(PFL_UNKNOWN_FORMAT, path, "give a copy of /proc/kallsyms from the recording machine",
                        "no line has an address, a type letter and a name, separated by blanks");
    if (!out->symtab.symbols.count)
        return pfl_fail(PFL_UNREADABLE, path,
                        "the kernel hides them from ordinary users: sudo cat /proc/kallsyms > FILE",
                        "no function in it has an address");
    TRY(pfl_symtab_finish(&out->symtab));
    const struct pfl_symbol *symbols = out->symtab.symbols.at;
    for (size_t i = 0; i < out->symtab.symbols.count; i++) {
        struct pfl_range *range = &out->symtab.ranges.list.at[i];
        if (i + 1 == out->symtab.symbols.count ||
            strcmp(pfl_kallsyms_module(&symbols[i]), pfl_kallsyms_module(&symbols[i + 1])) != 0)
            range->end = range->start + MIN(range->end - range->start, PAGE);
    }
    return NULL;
}

bool pfl_is_running_kernel(struct pfl_str build_id)
{
    SCOPED_BUFFER(notes);
    pfl_error_free(pfl_read_file("/sys/kernel/notes", LARGEST_NOTES, NULL, &notes));
    for (struct cursor in = cursor_over(pfl_buffer_str(&notes).at, notes.size, false); cursor_left(&in);) {
        uint64_t name_size = take32(&in), size = take32(&in), type = take32(&in);
        struct pfl_str name = take_padded(&in, (name_size + 3) & ~UINT64_C(3));
        const uint8_t *id = take_bytes(&in, (size + 3) & ~UINT64_C(3));
        if (id && type == NT_GNU_BUILD_ID && pfl_str_is(name, "GNU"))
            return pfl_same_build_id(build_id, (struct pfl_str){(const char *)id, size});
    }
    return false;
}
