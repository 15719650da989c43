// Runs inputs through all jobs of a target, in any build. Usage: replay TARGET FILE..., with absolute paths.
// It names each that is refused, and then exits with 1.
#include <stdio.h>

#include "base/lines.h"
#include "fuzz/harness.h"

int main(int count, char **arguments)
{
    const struct fuzz_target *target = fuzz_target_named(count > 1 ? arguments[1] : "");
    fuzz_begin();
    int status = 0;
    for (int i = 2; i < count; i++) {
        SCOPED_BUFFER(bytes);
        pfl_error *error = pfl_read_file(arguments[i], SIZE_MAX, NULL, &bytes);
        if (error) {
            fprintf(stderr, "%s\n", error->message);
            pfl_error_free(error);
            return 2;
        }
        fuzz_run(target, pfl_buffer_str(&bytes), false); // As the fuzzer ran it.
        if (!fuzz_run(target, pfl_buffer_str(&bytes), true)) {
            fprintf(stderr, "%s is refused\n", arguments[i]);
            status = 1;
        }
    }
    return status;
}
