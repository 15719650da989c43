// A flame graph as a standalone SVG. With a baseline it is differential: the candidate's, coloured by what changed.
#include "export/flamegraph.h"

#include "base/number.h"
#include "base/text.h"
#include "export/export.h"
#include "subjects/profile/flames.h"

// Sizes are in pixels, and so that they print alike in every locale, places across are in tenths of one.
enum { WIDTH = 1200, MARGIN = 10, TOP = 52, ROW = 17, LETTER = 7, NARROWEST_TENTHS = 2 };
#define LEAST_SHARE ((double)NARROWEST_TENTHS / 10 / WIDTH)

struct drawing {
    const struct pfl_flames *flames;
    struct pfl_output *output;
    struct pfl_str unit;
    bool differential;
    double largest_change;
    uint32_t rows;
};

static void put_xml(struct pfl_buffer *out, struct pfl_str text)
{
    SCOPED_BUFFER(printable);
    pfl_put_printable(&printable, text);
    out->failed |= printable.failed;
    for (size_t i = 0; i < printable.size; i++) {
        const char *at = printable.at + i;
        bool forbidden =
            printable.size - i >= 3 && (memcmp(at, "\xef\xbf\xbe", 3) == 0 || memcmp(at, "\xef\xbf\xbf", 3) == 0);
        if (forbidden) // XML has no way to say U+FFFE and U+FFFF.
            pfl_puts(out, "\xef\xbf\xbd");
        else if (*at == '<' || *at == '>' || *at == '&')
            pfl_puts(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else
            pfl_putc(out, *at);
        i += forbidden ? 2 : 0;
    }
}

static int64_t per_run(const struct drawing *drawing, const int64_t *sums, unsigned side)
{
    return drawing->differential ? (int64_t)((long double)sums[side] / pfl_flames_divisor(drawing->flames, side))
                                 : sums[side];
}

static int64_t change_in(const struct drawing *drawing, const int64_t *sums)
{
    return per_run(drawing, sums, PFL_CANDIDATE) - per_run(drawing, sums, PFL_BASELINE);
}

static void put_change(const struct drawing *drawing, const int64_t *sums)
{
    int64_t change = change_in(drawing, sums);
    pfl_putf(&drawing->output->text, "%s%s", change < 0 ? "−" : "+",
             pfl_human_amount(llabs(change), drawing->unit).text);
}

// Red and blue stay apart for the colour-blind. Otherwise a name keeps its warm tone from graph to graph.
static uint32_t color_of(const struct drawing *drawing, const struct pfl_flame *flame)
{
    if (drawing->differential) {
        int64_t change = change_in(drawing, flame->self);
        uint32_t pale = 238 - (uint32_t)(150 * sqrt((double)llabs(change) / drawing->largest_change));
        return change > 0 ? 238 << 16 | pale << 8 | pale : pale << 16 | (pale + 238) / 2 << 8 | 238;
    }
    struct pfl_str name = pfl_dict_str(&drawing->flames->names, flame->name);
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        hash = pfl_hash(hash, (uint8_t)name.at[i]);
    return (uint32_t)((235 + hash % 21) << 16 | (135 + (hash >> 8) % 85) << 8 | (70 + (hash >> 16) % 40));
}

static void put_box(const struct drawing *drawing, const struct pfl_flame *flame, int left, int width)
{
    struct pfl_buffer *out = &drawing->output->text;
    struct pfl_str name = pfl_dict_str(&drawing->flames->names, flame->name);
    unsigned y = TOP + (drawing->rows - 1 - flame->depth) * ROW;
    pfl_puts(out, "<g><title>");
    put_xml(out, name);
    pfl_putf(out, " (%s, ", pfl_human_amount(per_run(drawing, flame->total, PFL_CANDIDATE), drawing->unit).text);
    put_xml(out, pfl_cstr(pfl_human_percent(flame->total[PFL_CANDIDATE], drawing->flames->whole[PFL_CANDIDATE]).text));
    for (int own = 0; drawing->differential && own < 2; own++) {
        pfl_puts(out, own ? ", in its own code " : "; ");
        put_change(drawing, own ? flame->self : flame->total);
    }
    pfl_putf(out, ")</title><rect x=\"%d.%d\" y=\"%u\" width=\"%d.%d\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>",
             left / 10, left % 10, y, width / 10, width % 10, ROW - 1, color_of(drawing, flame));
    size_t room = (size_t)MAX(width / 10 - 4, 0) / LETTER;
    if (room >= 3) {
        SCOPED_BUFFER(label);
        pfl_put_printable(&label, name);
        bool fits = pfl_text_width(pfl_buffer_str(&label)) <= room;
        pfl_putf(out, "<text x=\"%d\" y=\"%u\">", left / 10 + 3, y + ROW - 5);
        put_xml(out, pfl_text_head(pfl_buffer_str(&label), room - !fits));
        pfl_puts(out, fits ? "</text>" : "…</text>");
    }
    pfl_puts(out, "</g>\n");
}

static void put_heading(const struct drawing *drawing)
{
    const struct pfl_flames *flames = drawing->flames;
    struct pfl_buffer *out = &drawing->output->text;
    unsigned height = TOP + drawing->rows * ROW + MARGIN;
    pfl_putf(out,
             "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
             "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
             "font-family=\"monospace\" font-size=\"11.5\">\n"
             "<style>g:hover rect{stroke:#000;stroke-width:.6}</style>\n"
             "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text x=\"%d\" y=\"22\" font-size=\"15\">",
             WIDTH + 2 * MARGIN, height, WIDTH + 2 * MARGIN, height, MARGIN);
    put_xml(out, pfl_dict_str(&flames->names, flames->metric));
    pfl_putf(out, ": %s", pfl_human_amount(per_run(drawing, flames->whole, PFL_CANDIDATE), drawing->unit).text);
    if (drawing->differential) {
        pfl_puts(out, flames->seconds[PFL_CANDIDATE] > 0 ? " a second, " : " a run, ");
        put_change(drawing, flames->whole);
        pfl_puts(out, " against the baseline");
    }
    if (flames->others.size) {
        pfl_puts(out, ". Also recorded, for --event: ");
        put_xml(out, pfl_buffer_str(&flames->others));
    }
    pfl_putf(out,
             "</text>\n<text x=\"%d\" y=\"40\" fill=\"#555\">%s Callers are below, and boxes under a fifth of a pixel "
             "are left out.</text>\n",
             MARGIN,
             drawing->differential ? "Width is the candidate's cost. Red: its own code costs more; blue: less."
                                   : "Width is cost, with callees.");
}

static pfl_error *draw(struct drawing *drawing)
{
    const struct pfl_flames *flames = drawing->flames;
    double scale = WIDTH * 10 / (double)flames->whole[PFL_CANDIDATE];
    for (const struct pfl_flame *flame = flames->list.at; flame < flames->list.at + flames->list.count; flame++) {
        if ((double)flame->total[PFL_CANDIDATE] * scale < NARROWEST_TENTHS)
            continue;
        drawing->rows = MAX(drawing->rows, flame->depth + 1);
        drawing->largest_change = MAX(drawing->largest_change, (double)llabs(change_in(drawing, flame->self)));
    }
    put_heading(drawing);
    SCOPED_FREE int64_t *next = NULL; // Where the next box of each row starts.
    TRY(ALLOCATE(next, (size_t)drawing->rows + 1));
    for (const struct pfl_flame *flame = flames->list.at; flame < flames->list.at + flames->list.count; flame++) {
        if (flame->depth >= drawing->rows)
            continue;
        int64_t start = next[flame->depth + 1] = next[flame->depth];
        next[flame->depth] += flame->total[PFL_CANDIDATE];
        double left = MIN(MAX((double)start * scale, 0), WIDTH * 10),
               width = MIN((double)flame->total[PFL_CANDIDATE] * scale, WIDTH * 10);
        if (width >= NARROWEST_TENTHS)
            put_box(drawing, flame, MARGIN * 10 + (int)lround(left), (int)lround(width));
        TRY(pfl_output_pause(drawing->output));
    }
    pfl_puts(&drawing->output->text, "</svg>\n");
    return NULL;
}

pfl_error *pfl_write_flamegraph(pfl_trace *baseline, pfl_trace *candidate, const double *seconds,
                                struct pfl_output *output)
{
    SCOPED(pfl_flames_free) struct pfl_flames flames = {0};
    TRY(pfl_gather_flames(baseline, candidate, output->job, LEAST_SHARE, &flames));
    if (flames.whole[PFL_CANDIDATE] <= 0 || !flames.list.count || (baseline && !flames.sources[PFL_BASELINE]))
        return pfl_fail(PFL_EMPTY, NULL, "it takes profiles, traces and I/O logs; widen the filter, if there is one",
                        "there are no costs to draw as a flame graph");
    if (seconds)
        memcpy(flames.seconds, seconds, sizeof flames.seconds);
    return draw(&(struct drawing){&flames, output, pfl_dict_str(&flames.names, flames.unit), baseline != NULL, 1});
}

static pfl_error *write_all(pfl_trace *trace, const struct pfl_export_options *options, struct pfl_output *output)
{
    pfl_table_bits fills = {0};
    for (uint32_t number = 0;
         number < trace->entries.count && !pfl_tables_have_any(fills, PFL_LIST(PFL_PROFILED_TABLES)); number++) {
        struct pfl_opened *opened;
        TRY(pfl_source_acquire(trace, output->job, number, &opened));
        pfl_tables_join(&fills, opened->source->fills);
        pfl_source_release(trace, number);
    }
    return pfl_tables_have_any(fills, PFL_LIST(PFL_PROFILED_TABLES))
               ? pfl_write_flamegraph(NULL, trace, NULL, output)
               : pfl_export_does_not_apply(&pfl_flamegraph_exporter, fills);
}

const struct pfl_exporter pfl_flamegraph_exporter = {
    .name = "flamegraph",
    .about = "a flame graph, as SVG",
    .needs = PFL_LIST(PFL_PROFILED_TABLES),
    .write_all = write_all,
};
