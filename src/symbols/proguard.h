// The mapping file of ProGuard and R8, by which shortened Java names are restored. Once read, any thread may use it.
#pragma once

#include "base/dict.h"
#include "base/lines.h"
#include "base/vec.h"

/** Only its classes are indexed: their members are read when a name is asked for. */
struct pfl_proguard {
    struct pfl_lines lines;
    struct pfl_dict short_names;
    VEC(size_t) classes; /**< By the code of its short name, where a class's line starts. */
    size_t bad_lines, first_bad_line;
};

/** Fails if the file maps no class. Free `out` after a failure too. */
MUST_USE pfl_error *pfl_proguard_read(const char *path, const struct pfl_job *job, struct pfl_proguard *out);
void pfl_proguard_free(struct pfl_proguard *mapping);

/** Appends the original of "CLASS.METHOD". False if the class is not in the file. */
bool pfl_proguard_restore(struct pfl_proguard *mapping, struct pfl_str name, struct pfl_buffer *out);

/** "a.B.run" of "void a.B.run(int)". A name without a signature comes back whole. */
struct pfl_str pfl_java_method(struct pfl_str name);
