#include "formats/results/csv_parameters.h"

#include "formats/results/csv_number.h"

void pfl_csv_parameters_init(struct pfl_csv_parameters *parameters, const struct pfl_csv_header *header,
                             struct pfl_csv_columns *columns)
{
    parameters->header = header;
    parameters->columns = columns;
    pfl_dict_init(&parameters->texts);
    for (uint32_t i = 0; i < header->names.count; i++) {
        if (columns->at[i].use != PFL_CSV_PARAMETER && !columns->at[i].may_be_parameter)
            continue;
        size_t at = parameters->count++;
        for (; at && pfl_str_order(header->names.at[parameters->order[at - 1]], header->names.at[i]) > 0; at--)
            parameters->order[at] = parameters->order[at - 1];
        parameters->order[at] = i;
    }
}

void pfl_csv_parameters_free(struct pfl_csv_parameters *parameters)
{
    if (!parameters->header)
        return;
    pfl_dict_free(&parameters->texts);
    pfl_buffer_free(&parameters->text);
    pfl_map_free(&parameters->sequence_index);
    pfl_map_free(&parameters->successors);
    pfl_map_free(&parameters->varying);
    free(parameters->sequences.at);
}

static pfl_error *follow(struct pfl_csv_parameters *parameters, uint32_t column, pfl_name benchmark, pfl_name cell,
                         struct pfl_str field)
{
    pfl_name value;
    TRY(pfl_intern(&parameters->texts, field, &value));
    size_t index = MIN(pfl_map_get(&parameters->sequence_index, column, cell), parameters->sequences.count);
    if (index == parameters->sequences.count) {
        TRY(pfl_map_put(&parameters->sequence_index, column, cell, index));
        return VEC_PUSH(&parameters->sequences, (struct pfl_csv_sequence){column, benchmark, value, 1, 1, 1});
    }
    struct pfl_csv_sequence *sequence = &parameters->sequences.at[index];
    sequence->rows++;
    if (value == sequence->last) {
        sequence->run++;
        return NULL;
    }
    // A loop gives each value equally often, and always the same one next.
    sequence->first_run = sequence->first_run ? sequence->first_run : sequence->run;
    uint32_t next = pfl_map_get(&parameters->successors, (uint32_t)index, sequence->last);
    if (sequence->run != sequence->first_run || (next != PFL_NONE && next != value))
        parameters->columns->at[column].may_be_parameter = false;
    TRY(pfl_map_put(&parameters->successors, (uint32_t)index, sequence->last, value));
    sequence->distinct += pfl_map_get(&parameters->successors, (uint32_t)index, value) == PFL_NONE;
    sequence->last = value;
    sequence->run = 1;
    return NULL;
}

pfl_error *pfl_csv_track_parameters(struct pfl_csv_parameters *parameters, const struct pfl_csv_fields *row,
                                    struct pfl_series_names names)
{
    const struct pfl_csv_column *columns = parameters->columns->at;
    struct pfl_buffer *text = &parameters->text;
    pfl_name benchmark, cell, setting;
    TRY(pfl_intern(&parameters->texts, names.benchmark, &benchmark));
    text->size = 0;
    struct pfl_str parts[] = {names.benchmark, names.config, names.metric};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        pfl_put_str(text, parts[i]);
        pfl_putc(text, '\n');
    }
    TRY(pfl_intern(&parameters->texts, pfl_buffer_str(text), &cell));
    for (size_t i = 0; i < parameters->count; i++) {
        if (columns[parameters->order[i]].use == PFL_CSV_PARAMETER) {
            pfl_put_str(text, row->at[parameters->order[i]]);
            pfl_putc(text, '\n');
        }
    }
    TRY(pfl_intern(&parameters->texts, pfl_buffer_str(text), &setting));
    for (size_t i = 0; i < parameters->count; i++) {
        uint32_t at = parameters->order[i];
        if (columns[at].use == PFL_CSV_PARAMETER || columns[at].may_be_parameter)
            TRY(follow(parameters, at, benchmark, columns[at].use == PFL_CSV_PARAMETER ? cell : setting, row->at[at]));
    }
    return pfl_buffer_check(text);
}

pfl_error *pfl_csv_choose_parameters(struct pfl_csv_parameters *parameters)
{
    struct pfl_csv_column *columns = parameters->columns->at;
    for (size_t i = 0; i < parameters->sequences.count; i++) {
        const struct pfl_csv_sequence *sequence = &parameters->sequences.at[i];
        if (sequence->distinct > 1 && (sequence->run != sequence->first_run || sequence->rows < 2 * sequence->distinct))
            columns[sequence->column].may_be_parameter = false;
    }
    for (size_t i = 0; i < parameters->sequences.count; i++) {
        const struct pfl_csv_sequence *sequence = &parameters->sequences.at[i];
        struct pfl_csv_column *column = &columns[sequence->column];
        if (sequence->distinct > 1 && (column->use == PFL_CSV_PARAMETER || column->may_be_parameter)) {
            column->use = PFL_CSV_PARAMETER;
            TRY(pfl_map_put(&parameters->varying, sequence->column, sequence->benchmark, 0));
        }
    }
    return NULL;
}

void pfl_csv_put_parameters(struct pfl_csv_parameters *parameters, const struct pfl_csv_fields *row,
                            struct pfl_str benchmark, bool identity, struct pfl_buffer *out)
{
    const struct pfl_csv_header *header = parameters->header;
    pfl_name known = parameters->count ? pfl_dict_find(&parameters->texts, benchmark) : 0;
    for (size_t i = 0; i < parameters->count; i++) {
        uint32_t at = parameters->order[i];
        const struct pfl_csv_column *column = &parameters->columns->at[at];
        bool varies = pfl_map_get(&parameters->varying, at, known) != PFL_NONE;
        if (column->use != PFL_CSV_PARAMETER || !row->at[at].size ||
            !(varies || (identity && column->kind == PFL_CSV_WORKLOAD)))
            continue;
        pfl_putc(out, '/');
        size_t start = out->size;
        pfl_put_str(out, pfl_csv_parameter_name(header->names.at[at]));
        for (size_t j = start; j < out->size; j++)
            out->at[j] = (char)(out->at[j] >= 'A' && out->at[j] <= 'Z' ? out->at[j] - 'A' + 'a' : out->at[j]);
        pfl_putc(out, '=');
        // 1000, 1000.0 and "1,000" are one setting.
        struct pfl_csv_cell cell = pfl_csv_read_cell(row->at[at], false);
        double number =
            pfl_csv_number(cell, column->proven_marks | parameters->columns->proven_marks, header->separator);
        if (!cell.unit.size && fabs(number) < 1e15 && number == floor(number))
            pfl_putf(out, "%lld", (long long)number);
        else
            pfl_put_str(out, row->at[at]);
    }
}
