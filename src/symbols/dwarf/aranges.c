#include "symbols/dwarf/aranges.h"

#include "symbols/address_sort.h"
#include "symbols/dwarf/form.h"

pfl_error *pfl_guess_units(struct cursor aranges, const uint64_t *addresses, size_t count, struct pfl_map *out)
{
    SCOPED_FREE uint64_t *sorted = NULL;
    TRY(ALLOCATE(sorted, count));
    for (size_t i = 0; i < count; i++)
        sorted[i] = addresses[i];
    TRY(pfl_sort_by_address(sorted, count, sizeof *sorted));
    while (cursor_left(&aranges)) {
        const uint8_t *start = aranges.pos;
        uint64_t length;
        unsigned offset_size = pfl_take_length(&aranges, &length);
        struct cursor in = cursor_over(aranges.pos, MIN(length, cursor_left(&aranges)), aranges.big_endian);
        aranges.pos = in.end;
        take16(&in); // The version.
        uint64_t unit = pfl_take_sized(&in, offset_size);
        unsigned size = take8(&in);
        if (take8(&in) != 0 || (size != 4 && size != 8)) // With segments.
            continue;
        take_bytes(&in, (uint64_t)(start - in.pos) & (2 * size - 1)); // Pairs are aligned.
        while (cursor_left(&in)) {
            uint64_t first = pfl_take_sized(&in, size), bytes = pfl_take_sized(&in, size);
            size_t below = first > 1 ? pfl_count_up_to_address(sorted, count, sizeof *sorted, first - 1) : count;
            if (below < count && sorted[below] - first < bytes)
                TRY(pfl_map_put(out, 0, unit, 0));
        }
    }
    return NULL;
}
