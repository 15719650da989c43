#include "output/page.h"

#include "base/text.h"
#include "table/schemas/answers.h"

static bool is_markdown(const struct pfl_output *output)
{
    return output->sink.format == PFL_MARKDOWN;
}

static void put(struct pfl_output *output, enum pfl_style style, struct pfl_str text)
{
    if (is_markdown(output)) {
        pfl_put_markdown(&output->text, text);
        return;
    }
    SCOPED_BUFFER(printable);
    pfl_put_printable(&printable, text);
    pfl_output_styled(output, style, pfl_buffer_str(&printable));
    output->text.failed |= printable.failed;
}

static void put_paragraph(struct pfl_output *output, size_t indent, struct pfl_str text)
{
    SCOPED_BUFFER(printable);
    pfl_put_printable(&printable, text);
    pfl_output_wrapped(output, indent, pfl_buffer_str(&printable));
    output->text.failed |= printable.failed;
}

void pfl_page_title(struct pfl_output *output, struct pfl_str title, struct pfl_str about)
{
    pfl_puts(&output->text, is_markdown(output) ? "## " : "");
    if (!is_markdown(output) && pfl_text_width(title) > output->sink.width) {
        put_paragraph(output, 0, title);
        put_paragraph(output, 0, about);
        return;
    }
    put(output, PFL_STRONG, title);
    bool fits = pfl_text_width(title) + 3 + pfl_text_width(about) <= output->sink.width;
    pfl_puts(&output->text, is_markdown(output) ? "\n\n" : fits ? "   " : "\n");
    if (is_markdown(output)) {
        put(output, PFL_PLAIN, about);
        pfl_putc(&output->text, '\n');
    } else {
        put_paragraph(output, 0, about);
    }
}

void pfl_page_item(struct pfl_output *output, enum pfl_style style, struct pfl_str label, size_t indent,
                   struct pfl_str text)
{
    pfl_puts(&output->text, is_markdown(output) ? "- **" : "");
    put(output, style, label);
    if (is_markdown(output)) {
        pfl_puts(&output->text, "**: ");
        put(output, PFL_PLAIN, text);
        pfl_putc(&output->text, '\n');
        return;
    }
    size_t width = pfl_text_width(label);
    pfl_put_repeated(&output->text, ' ', indent > width ? indent - width : 1);
    put_paragraph(output, indent, text);
}

void pfl_page_remark(struct pfl_output *output, struct pfl_str text)
{
    pfl_puts(&output->text, is_markdown(output) ? "\n" : "");
    if (is_markdown(output) || pfl_text_width(text) <= output->sink.width) {
        put(output, PFL_FAINT, text);
        pfl_putc(&output->text, '\n');
    } else {
        put_paragraph(output, 0, text);
    }
}

void pfl_page_notice(struct pfl_output *output, struct pfl_str severity, struct pfl_str text)
{
    pfl_page_item(output, pfl_str_is(severity, "warning") ? PFL_ALARM : PFL_NOTICE, severity, strlen("warning  "),
                  text);
}

void pfl_page_findings(struct pfl_output *output, const struct pfl_batch *findings, size_t most)
{
    size_t shown = MIN(most, findings->rows);
    pfl_puts(&output->text, shown ? "\n" : "");
    for (size_t i = 0; i < shown; i++)
        pfl_page_notice(output, findings_get(findings, i).severity, findings_get(findings, i).message);
    SCOPED_BUFFER(rest);
    if (shown < findings->rows)
        pfl_page_remark(output, pfl_cstr(pfl_buffer_set(&rest, "… and %zu more, which `perfloom table findings` lists",
                                                        findings->rows - shown)));
}
