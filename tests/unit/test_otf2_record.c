#include "otf2/record.h"
#include "unit.h"

static uint64_t random_of_type(struct random *random, unsigned type)
{
    uint64_t bits = random_below(random, 8) ? random_magnitude(random) : UINT64_MAX;
    switch (type) {
    case OTF2_U8:
        return (uint8_t)bits;
    case OTF2_U16:
        return (uint16_t)bits;
    case OTF2_I8:
        return (uint64_t)(int8_t)bits;
    case OTF2_I16:
        return (uint64_t)(int16_t)bits;
    case OTF2_I32:
        return (uint64_t)(int32_t)bits;
    case OTF2_U64:
    case OTF2_I64:
    case OTF2_DOUBLE:
    case OTF2_TICK:
    case OTF2_LOCATION:
        return bits;
    case OTF2_TEXT:
        return 0;
    default:
        return (uint32_t)bits;
    }
}

static struct otf2_value random_value(struct random *random, enum otf2_type layout)
{
    struct otf2_value value = {.type = layout};
    if (layout >= OTF2_TYPED)
        value.type = 1 + random_below(random, OTF2_REFERENCES_END - 1);
    if (layout >= OTF2_PROPERTY)
        value.key = (uint32_t)random_of_type(random, layout == OTF2_KEYED ? OTF2_U32 : OTF2_U8);
    value.bits = random_of_type(random, layout == OTF2_READING ? OTF2_U64 : value.type);
    return value;
}

// Now and then it stops before a later field, as an old writer does, or has a tail, as a new one may.
static void fill(struct random *random, const struct otf2_kind *kind, struct otf2_record *out)
{
    static char letters[400];
    memset(letters, 'x', sizeof letters);
    *out = (struct otf2_record){.kind = kind};
    for (; out->present < kind->field_count; out->present++) {
        const struct otf2_field *field = &kind->fields[out->present];
        if (field->later && random_below(random, 4) == 0)
            return;
        if (field->count_type) {
            for (uint32_t left = random_below(random, 80); left; left--)
                assert_ok(VEC_PUSH(&out->list, random_value(random, field->type)));
            out->values[out->present] = (struct otf2_value){out->list.count, 0, field->count_type};
        } else {
            out->values[out->present] = random_value(random, field->type);
        }
        if (field->type == OTF2_TEXT)
            out->text = (struct pfl_str){letters, random_below(random, sizeof letters)};
    }
    if (!kind->bare && random_below(random, 2))
        out->tail = (struct pfl_str){letters, random_below(random, sizeof letters)};
}

static struct cursor body_of(const struct pfl_buffer *bytes, uint8_t id, bool bare)
{
    struct cursor in = cursor_over(bytes->at, bytes->size, false);
    assert_int_equal(take8(&in), id);
    if (!bare) {
        uint64_t length = take8(&in);
        length = length == OTF2_ALL_ONES ? take64(&in) : length;
        assert_int_equal(length, cursor_left(&in));
    }
    return in;
}

static void check_round_trip(struct random *random, uint8_t id, const struct otf2_kind *kind, struct otf2_record *read)
{
    struct otf2_record written;
    fill(random, kind, &written);
    SCOPED_BUFFER(bytes);
    otf2_encode(&bytes, id, &written);
    struct cursor body = body_of(&bytes, id, kind->bare), cut = body;
    assert_ok(otf2_decode(kind, &body, read));
    assert_false(body.overrun);
    assert_int_equal(read->present, written.present);
    assert_memory_equal(read->values, written.values, written.present * sizeof *read->values);
    for (unsigned i = read->present; i < kind->field_count; i++)
        assert_int_equal(read->values[i].bits, otf2_is_reference(kind->fields[i].type) ? OTF2_UNDEFINED : 0);
    assert_int_equal(read->list.count, written.list.count);
    assert_memory_equal(read->list.at, written.list.at, written.list.count * sizeof *read->list.at);
    assert_int_equal(pfl_str_order(read->tail, written.tail), 0);
    if (written.text.at)
        assert_int_equal(pfl_str_order(read->text, written.text), 0);

    if (written.present && !kind->fields[written.present - 1].later) {
        cut.end -= written.tail.size + 1;
        assert_ok(otf2_decode(kind, &cut, read));
        assert_true(cut.overrun);
    }
    free(written.list.at);
}

static unsigned check_kinds(const struct otf2_kind *kinds, unsigned count)
{
    struct random random = {1};
    struct otf2_record read = {0};
    unsigned named = 0;
    for (unsigned id = 0; id < count; id++) {
        named += kinds[id].name != NULL;
        for (int round = 0; kinds[id].name && round < 200; round++)
            check_round_trip(&random, (uint8_t)id, &kinds[id], &read);
    }
    free(read.list.at);
    return named;
}

TEST(every_kind_round_trips_and_notices_a_cut)
{
    assert_true(check_kinds(otf2_events, COUNT_OF(otf2_events)) >= 79);
    assert_true(check_kinds(otf2_definitions, COUNT_OF(otf2_definitions)) >= 30);
    assert_int_equal(check_kinds(&otf2_attribute_list, 1), 1);
}

TEST(a_big_endian_record_is_written_little_endian)
{
    static const uint8_t big[] = {2, 0x01, 0x02, 0, 0xff, 3, 0x0a, 0x0b, 0x0c};
    static const uint8_t little[] = {14, 9, 2, 0x02, 0x01, 0, 0xff, 3, 0x0c, 0x0b, 0x0a};
    struct cursor body = cursor_over(big, sizeof big, true);
    struct otf2_record record = {0};
    assert_ok(otf2_decode(&otf2_events[OTF2_EVENT_MPI_SEND], &body, &record));
    assert_int_equal(record.values[OTF2_FIELD(MPI_SEND, receiver)].bits, 0x0102);
    assert_true(otf2_is_undefined(record.values[OTF2_FIELD(MPI_SEND, tag)]));
    assert_int_equal(record.values[OTF2_FIELD(MPI_SEND, bytes)].bits, 0x0a0b0c);
    SCOPED_BUFFER(bytes);
    otf2_encode(&bytes, OTF2_EVENT_MPI_SEND, &record);
    assert_int_equal(bytes.size, sizeof little);
    assert_memory_equal(bytes.at, little, sizeof little);
}

TEST(a_value_wider_than_its_type_is_an_overrun)
{
    static const uint8_t bytes[16] = {5, 1, 2, 3, 4, 5};
    struct cursor in = cursor_over(bytes, sizeof bytes, false);
    otf2_take_compressed(&in, 4);
    assert_true(in.overrun);
}

TEST(a_list_longer_than_its_record_allocates_nothing)
{
    static const uint8_t bytes[] = {4, 0xfe, 0xff, 0xff, 0xff, 0, 1, 0};
    struct cursor body = cursor_over(bytes, sizeof bytes, false);
    struct otf2_record record = {0};
    assert_ok(otf2_decode(&otf2_attribute_list, &body, &record));
    assert_true(body.overrun);
    assert_null(record.list.at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_round_trips_and_notices_a_cut),
        cmocka_unit_test(a_big_endian_record_is_written_little_endian),
        cmocka_unit_test(a_value_wider_than_its_type_is_an_overrun),
        cmocka_unit_test(a_list_longer_than_its_record_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
