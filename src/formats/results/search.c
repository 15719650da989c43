#include "formats/results/search.h"

#include "base/codec.h"
#include "base/encoding.h"
#include "formats/results/go_output.h"

enum { FARTHEST = 256 << 20, OVERLAP = 16 << 10 };

static const char *find(struct pfl_str text, const char *part)
{
    return text.size ? memmem(text.at, text.size, part, strlen(part)) : NULL;
}

static bool has_benchmark_line(struct pfl_str text, const char *part)
{
    for (const char *at; (at = find(text, part));) {
        const char *before = memrchr(text.at, '\n', (size_t)(at - text.at));
        if (before)
            text = (struct pfl_str){before + 1, (size_t)(text.at + text.size - before - 1)};
        if (pfl_go_shows_benchmarks(pfl_take_line(&text)))
            return true;
    }
    return false;
}

static const struct pfl_reader *reader_of(struct pfl_str text)
{
    if (has_benchmark_line(text, "goarch: ") || has_benchmark_line(text, " ns/op"))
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
    if (find(text, "\"primaryMetric\"") && find(text, "\"scoreUnit\""))
        return &pfl_jmh_reader;
    if (find(text, "\"HostEnvironmentInfo\":") && find(text, "\"Benchmarks\":"))
        return &pfl_benchmarkdotnet_reader;
    return NULL;
}

pfl_error *pfl_search_for_results(const struct pfl_input *input, const struct pfl_job *job,
                                  const struct pfl_reader **out)
{
    *out = NULL;
    SCOPED_DECODER(decoder);
    SCOPED_BUFFER(window);
    TRY(pfl_decoder_create(input, job, &decoder));
    SCOPED(pfl_text_decoder_free) struct pfl_text_decoder text = {input->path};
    struct pfl_str block;
    for (size_t done = 0; !*out && done < FARTHEST; done += block.size) {
        TRY(pfl_job_check(job));
        TRY(pfl_decoder_next(decoder, &block));
        if (!block.size)
            break;
        if (window.size > OVERLAP) {
            memmove(window.at, window.at + window.size - OVERLAP, OVERLAP);
            window.size = OVERLAP;
        }
        TRY(pfl_text_decoder_put(&text, block, &window));
        pfl_end_lines_with_lf(window.at, window.size);
        *out = window.size ? reader_of(pfl_buffer_str(&window)) : NULL;
    }
    return NULL;
}
