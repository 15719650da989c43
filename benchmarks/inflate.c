// usage: inflate LOG
// The floor for reading a Darshan log of format 3.41: inflates its streams with libdeflate, on one thread.
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEADER = 1328, MOST_PACKED = 256 << 20, MOST_INFLATED = 64 << 20 };

int main(int count, char **arguments)
{
    static char packed[MOST_PACKED], inflated[MOST_INFLATED];
    FILE *log = count == 2 ? fopen(arguments[1], "rb") : NULL;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!log || !inflater)
        return EXIT_FAILURE;
    size_t size = fread(packed, 1, sizeof packed, log), used, made;
    for (size_t at = HEADER; at < size; at += used)
        if (libdeflate_zlib_decompress_ex(inflater, packed + at, size - at, inflated, sizeof inflated, &used, &made))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
