// libFuzzer's entry points. Usage: fuzzer --target=NAME [LIBFUZZER-OPTION...] FOLDER..., with absolute paths.
#include "fuzz/harness.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct fuzz_target *target;

// libFuzzer passes over options that start with two dashes.
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    static const char option[] = "--target=";
    const char *name = "";
    for (int i = 1; i < *count; i++)
        if (pfl_str_starts(pfl_cstr((*arguments)[i]), option))
            name = (*arguments)[i] + strlen(option);
    target = fuzz_target_named(name);
    fuzz_begin();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_run(target, (struct pfl_str){(const char *)bytes, size}, false);
    return 0;
}
