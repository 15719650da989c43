#include <unistd.h>

#include "base/lines.h"
#include "cli/console.h"
#include "cli/destination.h"

typedef VEC(uint64_t) address_list;

static pfl_error *add_address(address_list *addresses, struct pfl_str word, size_t line)
{
    uint64_t address;
    if (pfl_parse_hex(word, &address) && address != UINT64_MAX)
        return VEC_PUSH(addresses, address);
    const char *hint = "give addresses in hex, as nm and objdump show them, such as 0x1139";
    if (line)
        return pfl_fail(PFL_USAGE, "<stdin>", hint, "line %zu: '%.*s' is not an address", line, STR_ARGS(word));
    return pfl_usage(hint, "'%.*s' is not an address", STR_ARGS(word));
}

static pfl_error *read_addresses(address_list *addresses)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    TRY(pfl_lines_read("-", NULL, &lines));
    for (struct pfl_str line; pfl_lines_next(&lines, &line);)
        while (line.size)
            TRY(add_address(addresses, pfl_take_word(&line), lines.number));
    return NULL;
}

static pfl_error *write_symbols(const struct settings *settings, struct pfl_sink *sink)
{
    SCOPED_VEC address_list addresses = {0};
    for (size_t i = 1; i < settings->operands.count; i++) {
        const char *word = settings->operands.at[i];
        TRY(strcmp(word, "-") == 0 ? read_addresses(&addresses) : add_address(&addresses, pfl_cstr(word), 0));
    }
    struct pfl_open_options options = settings->open;
    options.size = sizeof options;
    options.warn = console_warn;
    options.progress = console_progress;
    struct ArrowArrayStream stream;
    TRY(pfl_symbolize(settings->operands.at[0], addresses.at, addresses.count, &options, &stream));
    sink->text_rows = UINT64_MAX;
    return pfl_write(&stream, sink);
}

static pfl_error *run(struct settings *settings)
{
    if (settings->operands.count < 2)
        return pfl_usage("usage: perfloom symbolize FILE ADDRESS...; see perfloom symbolize --help",
                         "symbolize needs an ELF or .sym file and at least one address");
    struct destination destination;
    pfl_error *error = destination_open(settings, (const char *[]){settings->operands.at[0], NULL}, &destination);
    return destination_close(&destination, error ? error : write_symbols(settings, &destination.sink));
}

static const struct option_spec options[] = {
    {"--symbols", "DIR|ZIP", "name an ELF file by these Breakpad symbols; may be repeated", parse_list,
     SETTING(open.symbols)},
    {"--symbol-server", "URL", "download its Breakpad symbols; may be repeated", parse_list,
     SETTING(open.symbol_servers)},
    {"--threads", "N", "work on N threads (default: the CPUs allowed)", parse_positive, SETTING(open.threads)},
    {0},
};

const struct command symbolize_command = {
    .name = "symbolize",
    .operands = "FILE ADDRESS...",
    .summary = "the function, file and line at addresses of an ELF or .sym file",
    .about = "Looks up addresses in a program, a library, its debug file or a Breakpad .sym file.\n"
             "They are in hex, as nm and objdump show them, or as the .sym file has them; - reads\n"
             "them from stdin. Inlined functions come first.",
    .examples = "  perfloom symbolize ./program 0x1139 0x11a4\n"
                "  perfloom symbolize libfoo.so - --format csv < addresses.txt\n"
                "  perfloom symbolize libxul.so.sym 0x4f2a10\n"
                "  perfloom symbolize libxul.so 0x4f2a10 --symbols target.crashreporter-symbols.zip\n",
    .options = options,
    .reads_no_recordings = true,
    .run = run,
};
