#include "formats/perf/mappings.h"

enum { MMAP2_FILE_ID_SIZE = 24, PROTECTION_EXECUTE = 4, PROTECTION_JIT = 0x4000 };

pfl_error *perf_take_mapping(struct perf_recording *recording, struct perf_record *record, struct perf_change *change)
{
    struct cursor *in = &record->body;
    struct perf_mapping *mapping = &change->mapping;
    mapping->start = take64(in);
    uint64_t size = take64(in);
    mapping->end = size > UINT64_MAX - mapping->start ? UINT64_MAX : mapping->start + size;
    mapping->file_offset = take64(in);
    struct pfl_str build_id = {0};
    const uint8_t *file_id = record->type == RECORD_MMAP2 ? take_bytes(in, MMAP2_FILE_ID_SIZE + 8) : NULL;
    if (file_id && (record->misc & MISC_MMAP_BUILD_ID))
        build_id = (struct pfl_str){(const char *)file_id + 4, MIN(file_id[0], BUILD_ID_SIZE)};
    struct pfl_str path = take_padded(in, cursor_left(in));
    enum perf_mode mode = record->misc & MISC_MODE_MASK;
    if (in->overrun || mode >= MODE_GUEST_KERNEL)
        return NULL;
    bool in_kernel = mode == MODE_KERNEL || (mode == MODE_UNKNOWN && change->pid == PFL_NONE);
    if (in_kernel && pfl_str_starts(path, "[kernel.kallsyms]")) { // It has whatever no module has.
        recording->kernel_text = mapping->file_offset;
        recording->text_is_stext = pfl_str_ends(path, "_stext");
        pfl_name *known = &recording->binaries.at[PERF_KERNEL_BINARY].build_id;
        return build_id.size ? pfl_intern(&recording->source->names, build_id, known) : NULL;
    }
    if (mapping->end == mapping->start)
        return NULL;
    uint32_t protection = file_id ? load32(file_id + MMAP2_FILE_ID_SIZE, in->big_endian) : 0;
    bool by_address = (protection & PROTECTION_JIT) && recording->simpleperf.is_recorder;
    mapping->file_offset = in_kernel ? 0 : by_address ? mapping->start : mapping->file_offset;
    mapping->is_data = (record->misc & MISC_MMAP_DATA) || (protection && !(protection & PROTECTION_EXECUTE));
    change->kind = in_kernel ? CHANGE_KERNEL_MAP : CHANGE_MAP;
    TRY(perf_add_binary(recording, path, build_id, in_kernel ? BINARY_KERNEL_MODULE : BINARY_FILE, &mapping->binary));
    if (recording->simpleperf.is_recorder && !in_kernel && !mapping->is_data)
        TRY(simpleperf_split_binary(recording, mapping->file_offset, &mapping->binary));
    if (file_id && !build_id.at) {
        struct perf_mapped_file file = {load64(file_id, in->big_endian), load64(file_id + 8, in->big_endian),
                                        (uint32_t)load64(file_id + 16, in->big_endian), change->when.time};
        TRY(perf_note_mapped_file(recording, file, &mapping->binary));
    }
    struct perf_binary *binary = &recording->binaries.at[mapping->binary];
    binary->start = mapping->start;
    binary->is_mapped_low |= mapping->start <= UINT32_MAX;
    mapping->is_anonymous = binary->kind == BINARY_ANONYMOUS;
    if (!mapping->is_data && mapping->file_offset < binary->code_offset) {
        binary->code_offset = mapping->file_offset;
        binary->code_start = mapping->start;
    }
    return VEC_PUSH(&recording->history.changes, *change);
}
