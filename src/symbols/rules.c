#include "symbols/rules.h"

#include <dwarf.h>

enum { MOST_OPS = 256, STUB_SIZE = 16, LONGEST_ENTRY = 16 };

struct draft {
    struct pfl_save saves[PFL_MOST_REGISTERS];
    Dwarf_Op ops[MOST_OPS];
    size_t op_count;
};

static pfl_error *finish(const struct pfl_rule *head, const struct draft *draft, struct pfl_rule **out)
{
    size_t saves_size = head->save_count * sizeof(struct pfl_save), ops_size = draft->op_count * sizeof(Dwarf_Op);
    *out = malloc(sizeof *head + saves_size + ops_size);
    if (!*out)
        return pfl_no_memory();
    **out = *head;
    memcpy((*out)->saves, draft->saves, saves_size);
    (*out)->ops = memcpy((char *)(*out)->saves + saves_size, draft->ops, ops_size);
    return NULL;
}

static bool is_small(uint64_t number)
{
    return (int64_t)number == (int32_t)number;
}

static bool as_expression(struct draft *draft, const Dwarf_Op *ops, size_t count, struct pfl_save *out)
{
    if (count > MOST_OPS - draft->op_count)
        return false;
    *out = (struct pfl_save){(int32_t)count, out->target, PFL_BY_EXPRESSION, (uint16_t)draft->op_count};
    memcpy(draft->ops + draft->op_count, ops, count * sizeof *ops);
    draft->op_count += count;
    return true;
}

// libdw words even the plain rules as expressions. They are recognised here, to be followed without evaluating.
static bool reduce(struct draft *draft, const struct pfl_machine *machine, const Dwarf_Op *ops, size_t count,
                   struct pfl_save *out)
{
    if (count == 1 && ops[0].atom == DW_OP_regx) {
        *out = (struct pfl_save){(int32_t)ops[0].number, out->target, PFL_IN_REGISTER};
        return ops[0].number < machine->registers;
    }
    bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    size_t terms = count - is_value;
    uint64_t offset = terms == 2 ? ops[1].number : 0;
    if (ops[0].atom != DW_OP_call_frame_cfa || terms > 2 || (terms == 2 && ops[1].atom != DW_OP_plus_uconst) ||
        !is_small(offset))
        return as_expression(draft, ops, count, out);
    *out = (struct pfl_save){(int32_t)offset, out->target, is_value ? PFL_IS_OFFSET : PFL_AT_OFFSET};
    return true;
}

static bool read_frame(Dwarf_Frame *frame, const struct pfl_machine *machine, struct pfl_rule *head,
                       struct draft *draft)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &head->signal_frame);
    if (return_register < 0 || (unsigned)return_register >= machine->registers ||
        dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
        return false;
    head->return_register = (uint8_t)return_register;
    if (count == 1 && ops[0].atom == DW_OP_bregx && ops[0].number < machine->registers && is_small(ops[0].number2))
        head->cfa = (struct pfl_save){(int32_t)ops[0].number2, (uint8_t)ops[0].number, PFL_IS_OFFSET};
    else if (!as_expression(draft, ops, count, &head->cfa))
        return false;

    for (uint8_t number = 0; number < machine->registers; number++) {
        if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
            return false;
        if (!count && number == return_register) {
            head->outermost = ops != NULL; // Undefined; otherwise it is still in its register.
            if (!ops && number == machine->pc)
                return false;
        }
        if (!count)
            continue;
        struct pfl_save *save = &draft->saves[head->save_count];
        save->target = number;
        if (!reduce(draft, machine, ops, count, save))
            return false;
        if (number != machine->sp || save->how != PFL_IS_OFFSET || save->offset) // That goes without saying.
            head->save_count++;
    }
    return true;
}

static void note_if_plain(const struct pfl_machine *machine, const struct draft *draft, struct pfl_rule *head)
{
    uint64_t saved = 0;
    head->lowest = INT32_MAX;
    head->highest = INT32_MIN;
    for (size_t i = 0; i < head->save_count; i++) {
        const struct pfl_save *save = &draft->saves[i];
        if (save->how != PFL_AT_OFFSET || save->target == machine->sp)
            return;
        saved |= UINT64_C(1) << save->target;
        head->lowest = MIN(head->lowest, save->offset);
        head->highest = MAX(head->highest, save->offset);
    }
    if (machine->word != sizeof(uint64_t) || head->signal_frame || !(saved & (UINT64_C(1) << head->return_register)))
        return;
    head->plainly_saved = saved;
    head->is_quick = !head->outermost && head->cfa.how == PFL_IS_OFFSET &&
                     (head->cfa.target == machine->sp || head->cfa.target == machine->fp);
    unsigned fp = saved & (UINT64_C(1) << machine->fp) ? machine->fp : head->return_register;
    for (const struct pfl_save *save = draft->saves; save < draft->saves + head->save_count; save++) {
        head->return_offset = save->target == head->return_register ? save->offset : head->return_offset;
        head->fp_offset = save->target == fp ? save->offset : head->fp_offset;
    }
}

pfl_error *pfl_rule_from_cfi(Dwarf_CFI *cfi, const struct pfl_machine *machine, uint64_t address, struct pfl_rule **out)
{
    SCOPED_FREE Dwarf_Frame *frame = NULL;
    struct pfl_rule head = {0};
    struct draft draft;
    memset(draft.saves, 0, sizeof draft.saves);
    draft.op_count = 0;
    *out = NULL;
    // That libdw runs out of memory is no error here: it asks for gigabytes when a damaged entry names a huge register.
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0 || !read_frame(frame, machine, &head, &draft))
        return NULL;
    note_if_plain(machine, &draft, &head);
    return finish(&head, &draft, out);
}

pfl_error *pfl_rule_from_eh_frame(const struct pfl_unwind_index *index, const struct pfl_machine *machine,
                                  uint64_t address, struct pfl_rule **out)
{
    struct pfl_plain_row row;
    *out = NULL;
    if (!pfl_read_plain_row(index, machine, address, &row))
        return NULL;
    struct pfl_rule head = {.return_register = (uint8_t)row.return_register,
                            .cfa = {(int32_t)row.cfa_offset, (uint8_t)row.cfa_register, PFL_IS_OFFSET}};
    struct draft draft;
    draft.op_count = 0;
    for (uint64_t rest = row.saved; rest; rest &= rest - 1) {
        uint8_t number = (uint8_t)__builtin_ctzll(rest);
        draft.saves[head.save_count++] = (struct pfl_save){row.offsets[number], number, PFL_AT_OFFSET};
    }
    note_if_plain(machine, &draft, &head);
    return finish(&head, &draft, out);
}

// On x86 the first entry of .plt runs with one word pushed and pushes another; the others push one before they jump.
static unsigned words_pushed(const struct pfl_elf *file, uint64_t offset)
{
    GElf_Shdr header;
    if (!pfl_elf_section(file, ".dynamic", &header)) // Nothing in a static program is bound late.
        return 0;
    if (offset < STUB_SIZE)
        return offset < 6 ? 1 : 2;
    return offset % STUB_SIZE >= (pfl_elf_section(file, ".plt.sec", &header) ? 9 : 11);
}

pfl_error *pfl_rule_for_stub(const struct pfl_elf *file, const struct pfl_machine *machine, uint64_t address,
                             struct pfl_rule **out)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    *out = NULL;
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        GElf_Shdr header;
        if (!pfl_elf_section(file, sections[i], &header) || address - header.sh_addr >= header.sh_size)
            continue;
        struct pfl_rule head = {.return_register = machine->link, .cfa = {0, machine->sp, PFL_IS_OFFSET}};
        struct draft draft;
        draft.op_count = 0;
        if (machine->link == machine->pc) {
            head.cfa.offset = (int32_t)(machine->word * (1 + (i ? 0 : words_pushed(file, address - header.sh_addr))));
            draft.saves[head.save_count++] = (struct pfl_save){-(int32_t)machine->word, machine->pc, PFL_AT_OFFSET};
        }
        uint64_t offset = address - header.sh_addr;
        if (machine->link != machine->pc && i == 0 && offset >= 4 && offset < (machine == &pfl_arm64 ? 32 : 16) &&
            pfl_elf_section(file, ".dynamic", &header)) {
            // On ARM the first entry starts by pushing the link register; on arm64, above a scratch register.
            head.cfa.offset = machine == &pfl_arm64 ? 16 : 4;
            draft.saves[head.save_count++] = (struct pfl_save){-(int32_t)machine->word, machine->link, PFL_AT_OFFSET};
        }
        return finish(&head, &draft, out);
    }
    return NULL;
}

pfl_error *pfl_rule_for_entry(const struct pfl_elf *file, uint64_t address, struct pfl_rule **out)
{
    bool is_entry = file->header.e_entry && address - file->header.e_entry < LONGEST_ENTRY;
    *out = NULL;
    return is_entry ? finish(&(struct pfl_rule){.outermost = true}, &(struct draft){0}, out) : NULL;
}

pfl_error *pfl_rule_for_go(struct pfl_go_frame frame, const struct pfl_machine *machine, struct pfl_rule **out)
{
    *out = NULL;
    if (!frame.is_root && (frame.size < 0 || machine != &pfl_x86_64))
        return NULL;
    int32_t word = (int32_t)machine->word;
    struct pfl_rule head = {.outermost = frame.is_root, .return_register = machine->pc};
    struct draft draft;
    draft.op_count = 0;
    if (!frame.is_root) {
        head.cfa = (struct pfl_save){frame.size + word, machine->sp, PFL_IS_OFFSET};
        draft.saves[head.save_count++] = (struct pfl_save){-word, machine->pc, PFL_AT_OFFSET};
        note_if_plain(machine, &draft, &head);
    }
    return finish(&head, &draft, out);
}

static bool is_same_plain_rule(const struct pfl_rule *a, const struct pfl_rule *b)
{
    return a->is_quick == b->is_quick && a->fp_offset == b->fp_offset && a->return_register == b->return_register &&
           a->save_count == b->save_count && memcmp(&a->cfa, &b->cfa, sizeof a->cfa) == 0 &&
           memcmp(a->saves, b->saves, a->save_count * sizeof *a->saves) == 0;
}

pfl_error *pfl_rule_set_add(struct pfl_rule_set *set, struct pfl_rule *rule, size_t *index)
{
    SCOPED_FREE struct pfl_rule *owned = rule;
    bool is_plain = rule && rule->plainly_saved && !rule->outermost && rule->cfa.how == PFL_IS_OFFSET;
    uint64_t hash = is_plain ? pfl_hash(rule->plainly_saved, (uint64_t)rule->cfa.offset << 8 | rule->cfa.target) : 0;
    for (unsigned i = 0; is_plain && i < rule->save_count; i++)
        hash = pfl_hash(hash, (uint64_t)rule->saves[i].offset);
    *index = is_plain ? pfl_map_get(&set->by_hash, 0, hash) : PFL_NONE;
    if (is_plain && *index != PFL_NONE && is_same_plain_rule(rule, set->rules.at[*index]))
        return NULL;
    *index = set->rules.count;
    TRY(VEC_PUSH(&set->rules, TAKE(owned)));
    return is_plain ? pfl_map_put(&set->by_hash, 0, hash, *index) : NULL;
}

void pfl_rule_set_free(struct pfl_rule_set *set)
{
    for (size_t i = 0; i < set->rules.count; i++)
        free(set->rules.at[i]);
    free(set->rules.at);
    pfl_map_free(&set->by_hash);
}
