#include "symbols/breakpad/text.h"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/codec.h"
#include "base/encoding.h"
#include "base/lines.h"
#include "symbols/breakpad/record.h"

enum { HEAD_SIZE = 4096 };

void pfl_sym_text_close(struct pfl_sym_text *text)
{
    pfl_input_close(&text->input);
    pfl_buffer_free(&text->path);
    pfl_buffer_free(&text->id);
    pfl_buffer_free(&text->name);
    *text = (struct pfl_sym_text){0};
}

bool pfl_looks_like_sym(struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    struct pfl_str line;
    return pfl_is_wrapped(head) ||
           (pfl_lines_of_head(head, &lines) && pfl_lines_next(&lines, &line) && pfl_str_starts(line, "MODULE"));
}

pfl_error *pfl_sym_check_size(const char *path, uint64_t size)
{
    return size < PFL_LARGEST_SYM
               ? NULL
               : pfl_fail(PFL_LIMIT, path, "check that it is the right file", "is larger than the limit of 16 GiB");
}

static pfl_error *unwrap(struct pfl_sym_text *text, const struct pfl_job *job)
{
    SCOPED_INPUT(wrapped);
    wrapped = text->input;
    text->input = (struct pfl_input){0};
    text->was_wrapped = true;
    SCOPED_DECODER(decoder);
    TRY(pfl_decoder_create(&wrapped, job, &decoder));
    TRY(pfl_input_create_temporary(wrapped.path, &text->input));
    for (struct pfl_str block = {"", 1}; block.size;) {
        TRY(pfl_decoder_next(decoder, &block));
        TRY(pfl_sym_check_size(wrapped.path, text->input.size + block.size));
        TRY(pfl_input_append(&text->input, block.at, block.size));
    }
    return NULL;
}

static pfl_error *take_module_line(struct pfl_sym_text *text, struct pfl_str head)
{
    const char *path = text->input.path, *hint = "use the file as dump_syms wrote it";
    struct pfl_str rest = head, line = {0};
    while (!line.size && rest.size)
        line = pfl_take_line(&rest);
    struct pfl_sym_record record = pfl_sym_parse(line);
    if (!line.size)
        return pfl_fail(PFL_CORRUPT, path, hint, "is empty");
    if (line.at[0] == '<')
        return pfl_fail(PFL_CORRUPT, path, "check the server's address, and whether a proxy wants a login",
                        "is a web page, not Breakpad symbols");
    if (!pfl_is_text(line))
        return pfl_fail(PFL_CORRUPT, path, hint, "is not text in UTF-8, or in UTF-16 with a byte-order mark");
    if (record.kind != PFL_SYM_MODULE)
        return pfl_fail(PFL_CORRUPT, path, hint, "does not start with a line MODULE SYSTEM ARCHITECTURE ID NAME");
    text->first_record = head.size - rest.size;
    pfl_buffer_set(&text->id, "%.*s", STR_ARGS(record.id));
    pfl_buffer_set(&text->name, "%.*s", STR_ARGS(record.rest));
    return pfl_buffer_check(text->id.failed ? &text->id : &text->name);
}

static pfl_error *read_head(const struct pfl_input *input, char bytes[HEAD_SIZE], struct pfl_str *out)
{
    TRY(pfl_sym_check_size(input->path, input->size));
    *out = (struct pfl_str){bytes, MIN(input->size, HEAD_SIZE)};
    return pfl_input_read(input, 0, bytes, out->size, "the first line");
}

pfl_error *pfl_sym_text_begin(struct pfl_sym_text *text, const struct pfl_job *job)
{
    char bytes[HEAD_SIZE];
    struct pfl_str head;
    TRY(read_head(&text->input, bytes, &head));
    if (pfl_is_wrapped(head))
        TRY(unwrap(text, job));
    TRY(pfl_decode_input(&text->input, job));
    TRY(read_head(&text->input, bytes, &head));
    pfl_end_lines_with_lf(bytes, head.size);
    TRY(take_module_line(text, head));
    struct pfl_str tail = {bytes, head.size};
    TRY(pfl_input_read(&text->input, text->input.size - tail.size, bytes, tail.size, "the last line"));
    pfl_end_lines_with_lf(bytes, tail.size);
    while (memchr(tail.at, '\n', tail.size))
        pfl_take_line(&tail);
    text->may_be_cut = pfl_take_line(&tail).size != 0;
    return NULL;
}

// The time of the last change of status is there because a copy may keep the size and set the other time back.
void pfl_sym_text_stamp(struct pfl_sym_text *text, const struct pfl_input *holder, const char *member)
{
    struct stat status;
    SCOPED_FREE char *whole_path = realpath(holder->path, NULL);
    if (!whole_path || fstat(holder->fd, &status) != 0)
        return;
    int64_t facts[] = {(int64_t)status.st_ino, status.st_size,        status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    text->place = XXH64(member, strlen(member), XXH64(whole_path, strlen(whole_path), 0));
    text->stamp = XXH64(facts, sizeof facts, text->place);
}

pfl_error *pfl_sym_text_open(const char *path, const struct pfl_job *job, struct pfl_sym_text *out)
{
    pfl_buffer_set(&out->path, "%s", path);
    TRY(pfl_buffer_check(&out->path));
    TRY(pfl_input_open(out->path.at, &out->input));
    pfl_sym_text_stamp(out, &out->input, "");
    return pfl_sym_text_begin(out, job);
}

pfl_error *pfl_sym_text_check_id(const struct pfl_sym_text *text, const char *id)
{
    if (strcasecmp(text->id.at, id) == 0)
        return NULL;
    return pfl_fail(PFL_CORRUPT, text->path.at, NULL, "is of another build, %.40s, not %s", text->id.at, id);
}
