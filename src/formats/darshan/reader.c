#include "formats/darshan/darshan.h"

static bool probe(struct pfl_str head)
{
    return false;
}

const struct pfl_reader pfl_darshan_reader = {.name = "darshan", .usual_name = "*.darshan", .probe = probe};
