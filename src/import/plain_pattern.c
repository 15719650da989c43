#include "import/plain_pattern.h"

void pfl_put_plain_pattern(struct pfl_buffer *out, enum pfl_name_rule rule, const char *text)
{
    pfl_putf(out, "%s '", pfl_name_rule_options[rule]);
    for (; *text; text++)
        pfl_putf(out, "%s%c", *text == '\'' ? "'\\'" : strchr("\\^$.*+?()[{|", *text) ? "\\" : "", *text);
    pfl_putc(out, '\'');
}
