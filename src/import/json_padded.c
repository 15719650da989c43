#include "import/json_padded.h"

// A bit for each open bracket says whether it is a brace.
const char *pfl_json_pass_nested(const char *at, unsigned deepest, const char **fault)
{
    uint64_t braces = 0;
    for (unsigned depth = 0;; at = pfl_json_pass_blanks(at + 1)) {
        struct pfl_str key;
        if (braces & 1 && !(at = pfl_json_pass_key(at, &key, fault)))
            return NULL;
        if (*at == '{' || *at == '[') {
            if (depth == deepest)
                return pfl_json_fail(at, fault);
            const char *inside = pfl_json_pass_blanks(at + 1);
            if (*inside != (*at == '{' ? '}' : ']')) {
                braces = braces << 1 | (*at == '{');
                depth++;
                continue;
            }
            at = inside + 1;
        } else if (!(at = pfl_json_pass_scalar(at, fault))) {
            return NULL;
        }
        for (; depth && *(at = pfl_json_pass_blanks(at)) != ','; depth--, braces >>= 1, at++)
            if (*at != (braces & 1 ? '}' : ']'))
                return pfl_json_fail(at, fault);
        if (!depth)
            return at;
    }
}
