#include "formats/results/search.h"

#include "base/codec.h"
#include "formats/results/go_output.h"

enum { FARTHEST = 256 << 20, OVERLAP = 16 << 10 };

static const char *find(struct pfl_str text, const char *part)
{
    return text.size ? memmem(text.at, text.size, part, strlen(part)) : NULL;
}

static bool has_telling_line(struct pfl_str text, const char *part)
{
    for (const char *at; (at = find(text, part));) {
        const char *before = memrchr(text.at, '\n', (size_t)(at - text.at));
        if (before)
            text = (struct pfl_str){before + 1, (size_t)(text.at + text.size - before - 1)};
        if (pfl_go_is_telling(pfl_take_line(&text)))
            return true;
    }
    return false;
}

static const struct pfl_reader *reader_of(struct pfl_str text)
{
    if (has_telling_line(text, "goarch: ") || has_telling_line(text, " ns/op"))
        return &pfl_go_benchmark_reader;
    if (!memchr(text.at, '"', text.size))
        return NULL;
    if (find(text, "\"num_cpus\":") && find(text, "\"context\":"))
        return &pfl_google_benchmark_reader;
    if (find(text, "\"machine_info\":") && (find(text, "\"python_version\":") || find(text, "\"fullname\":")))
        return &pfl_pytest_benchmark_reader;
    if (find(text, "\"hyperfine_version\":") && find(text, "\"schema_version\":"))
        return &pfl_hyperfine_reader;
    if (find(text, "\"results\":") && find(text, "\"command\":") && find(text, "\"times\":"))
        return &pfl_hyperfine_reader;
    return NULL;
}

// Only ASCII tells one format from another, so UTF-16 may simply lose its zeros. A CR ends a line too.
static void append(struct pfl_buffer *window, struct pfl_str block, bool is_wide)
{
    size_t start = window->size;
    if (!is_wide)
        pfl_put_str(window, block);
    for (size_t i = 0; is_wide && i < block.size; i++)
        if (block.at[i])
            pfl_putc(window, block.at[i]);
    for (char *at; start < window->size && (at = memchr(window->at + start, '\r', window->size - start));) {
        *at = '\n';
        start = (size_t)(at - window->at);
    }
}

pfl_error *pfl_search_for_results(const struct pfl_input *input, const struct pfl_job *job,
                                  const struct pfl_reader **out)
{
    *out = NULL;
    SCOPED_DECODER(decoder);
    SCOPED_BUFFER(window);
    TRY(pfl_decoder_create(input, job, &decoder));
    bool is_wide = false;
    struct pfl_str block;
    for (size_t done = 0; !*out && done < FARTHEST; done += block.size) {
        TRY(pfl_job_check(job));
        TRY(pfl_decoder_next(decoder, &block));
        if (!block.size)
            break;
        is_wide |= !done && (pfl_str_starts(block, "\xff\xfe") || pfl_str_starts(block, "\xfe\xff"));
        if (window.size > OVERLAP) {
            memmove(window.at, window.at + window.size - OVERLAP, OVERLAP);
            window.size = OVERLAP;
        }
        append(&window, block, is_wide);
        TRY(pfl_buffer_check(&window));
        *out = window.size ? reader_of(pfl_buffer_str(&window)) : NULL;
    }
    return NULL;
}
