// Wraps the data in a page, with the style and the script that the build embeds from script/.
#include "output/html/html.h"

#define FILE_OF(name) ".incbin \"" PFL_PAGE_FOLDER "/" name "\"\n"
#define EMBED(symbol, files)                                                                      \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" files \
            ".byte 0\n.popsection");                                                              \
    extern const char symbol[] // NOLINT(bugprone-macro-parentheses): it is a name.

EMBED(pfl_page_style, FILE_OF("style.css"));
// clang-format off
EMBED(pfl_page_script, // A module follows those that it imports.
      FILE_OF("dom.js") FILE_OF("units.js") FILE_OF("profile.js") FILE_OF("data.js") FILE_OF("colors.js")
      FILE_OF("save.js") FILE_OF("figure.js") FILE_OF("names.js") FILE_OF("axes.js") FILE_OF("table.js") FILE_OF("bars.js")
      FILE_OF("heatmap.js") FILE_OF("plot.js") FILE_OF("intervals.js") FILE_OF("selection.js") FILE_OF("filters.js")
      FILE_OF("costs.js") FILE_OF("selector.js") FILE_OF("functions.js") FILE_OF("stacks.js") FILE_OF("difference.js")
      FILE_OF("flame.js") FILE_OF("timeline.js") FILE_OF("tracks.js") FILE_OF("spans.js") FILE_OF("load.js")
      FILE_OF("charts.js") FILE_OF("variants.js") FILE_OF("prose.js") FILE_OF("section.js") FILE_OF("main.js"));
// clang-format on

// Modules cannot import each other within one file. They share a scope instead, so imports and exports are dropped.
static void put_modules(struct pfl_buffer *out, const char *text)
{
    while (*text) {
        bool imports = strncmp(text, "import ", strlen("import ")) == 0;
        text += strncmp(text, "export ", strlen("export ")) == 0 ? strlen("export ") : 0;
        const char *end = strchrnul(imports ? strchrnul(text, ';') : text, '\n');
        end += *end != 0;
        pfl_put(out, text, imports ? 0 : (size_t)(end - text));
        text = end;
    }
}

// Within a script element only `<` means anything to HTML, and in JSON it can stand only within a string.
static void put_data(struct pfl_buffer *out, struct pfl_str json)
{
    for (const char *sign; (sign = memchr(json.at, '<', json.size));) {
        pfl_put(out, json.at, (size_t)(sign - json.at));
        pfl_puts(out, "\\u003c");
        json = (struct pfl_str){sign + 1, json.size - (size_t)(sign + 1 - json.at)};
    }
    pfl_put_str(out, json);
}

pfl_error *pfl_write_html_page(struct pfl_page *page, struct pfl_output *output)
{
    SCOPED_BUFFER(json);
    pfl_put_page_data(&json, page);
    TRY(pfl_buffer_check(&json));
    struct pfl_buffer *out = &output->text;
    pfl_puts(out, "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; "
                  "form-action 'none'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<link rel=\"icon\" href=\"data:,\">\n<title>perfloom</title>\n<style>\n");
    pfl_puts(out, pfl_page_style);
    pfl_puts(out, "</style>\n</head>\n<body>\n<noscript>This report needs JavaScript to draw itself.</noscript>\n"
                  "<script type=\"application/json\" id=\"data\">");
    put_data(out, pfl_buffer_str(&json));
    pfl_puts(out, "</script>\n<script type=\"module\">\n");
    put_modules(out, pfl_page_script);
    pfl_puts(out, "</script>\n</body>\n</html>\n");
    return pfl_buffer_check(out);
}
