// Has objdump, of GNU binutils or of LLVM, disassemble a range of an ELF file.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

struct pfl_instruction {
    uint64_t address;
    struct pfl_str text;
};

/** A zeroed one is empty. */
struct pfl_disassembly {
    struct pfl_buffer output;
    VEC(struct pfl_instruction) list; /**< By address. Their text lies in `output`. */
};

void pfl_disassembly_free(struct pfl_disassembly *code);

/** To get no instructions is no error. Then `why_not` gets a sentence or two. */
MUST_USE pfl_error *pfl_disassemble(const char *path, uint64_t start, uint64_t end, bool demangles,
                                    struct pfl_disassembly *out, struct pfl_buffer *why_not);
