// What bench's command line holds besides the library's options.
#pragma once

#include "base/vec.h"

struct settings;

/** -L or -P. Its further values are among the operands, until they are taken out. */
struct parameter_option {
    const char *name;
    size_t operand;
    bool is_scan;
};

struct bench_arguments {
    VEC(struct parameter_option) parameters;
    VEC(char *) lists; /**< As the library takes them, up to a NULL. */
    const char *step;
    size_t after_resume; /**< The operand that follows --resume. */
};

pfl_error *parse_parameter_list(const char *name, const char *text, void *settings);
pfl_error *parse_parameter_scan(const char *name, const char *text, void *settings);
/** Takes the values of -L and -P, and a file after --resume, out of the operands. */
MUST_USE pfl_error *take_bench_operands(struct settings *settings);

void free_bench_settings(struct settings *settings);
