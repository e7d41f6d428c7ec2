// Sparkplug's values and payloads: their arguments, and that each reads back as it was written. For
// the encoding itself, see tests/sparkplug.

#include "misuse.h"

#define TYPE(name) RUNGMQ_SPB_TYPE_##name
// A type, and a variable of it.
#define AS(name, c_type, number) TYPE(name), &(c_type){number}, sizeof(c_type)
#define TEXT(text) TYPE(STRING), text, sizeof text
#define SPELLS(bytes, text) HOLDS((bytes).data, (bytes).len, text)
#define NEXT(cursor) EQUAL(rungmq_spb_next(&cursor, &entry), 1)
#define ENDS(cursor) EQUAL(rungmq_spb_next(&cursor, &entry), 0)

static rungmq_spb_writer writer;
static rungmq_spb_metric entry;

static int32_t int32_of(rungmq_spb_value value) {
    int32_t number;
    OK(rungmq_spb_value_get(&value, TYPE(INT32), &number, sizeof number));
    return number;
}

static rungmq_spb_value value_of(uint8_t type, const void *variable, size_t size) {
    rungmq_spb_value value;
    OK(rungmq_spb_value_init(&value, type, variable, size));
    return value;
}

static rungmq_spb_value ended(void) {
    rungmq_spb_value value;
    OK(rungmq_spb_end(&writer, &value));
    return value;
}

static rungmq_spb_metric named(const char *name, rungmq_spb_value value) {
    rungmq_spb_metric metric;
    OK(rungmq_spb_metric_init(&metric, name, TYPE(UNKNOWN), NULL, 0));
    metric.value = value;
    return metric;
}

// The metric, after a trip through a payload. It points into that, until the next trip.
static rungmq_spb_metric sent(rungmq_spb_metric metric) {
    static uint8_t room[512];
    rungmq_spb_cursor metrics;
    OK(rungmq_spb_begin_payload(&writer, room, sizeof room, NULL));
    OK(rungmq_spb_add_metric(&writer, &metric));
    OK(rungmq_spb_payload_read(room, ended().bytes.len, NULL, &metrics));
    EQUAL(rungmq_spb_next(&metrics, &metric), 1);
    ENDS(metrics);
    return metric;
}

static void a_value_checks_its_variable(void) {
    rungmq_spb_value value = value_of(TEXT("pump"));
    char text[5] = "old";
    int32_t number = 7;
    REFUSED(rungmq_spb_value_init(odd, TEXT("a")), BAD_POINTER);
    REFUSED(rungmq_spb_value_init(&value, 35, "", 1), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_value_init(&value, TYPE(INT32), &number, 2), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_value_init(&value, TYPE(BYTES), "", NEGATIVE), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_value_init(&value, TYPE(INT32_ARRAY), &number, 3), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_value_init(&value, TYPE(TEMPLATE), "", 1), WRONG_TYPE);
    REFUSED(rungmq_spb_value_init(&value, TEXT("\xFF")), INVALID_TEXT);

    REFUSED(rungmq_spb_value_get(NULL, TYPE(STRING), text, sizeof text), BAD_POINTER);
    REFUSED(rungmq_spb_value_get(&value, TYPE(STRING), NULL, 5), BAD_POINTER);
    REFUSED(rungmq_spb_value_get(&value, TYPE(INT32), &number, sizeof number), WRONG_TYPE);
    REFUSED(rungmq_spb_value_get(&value, TYPE(STRING), text, 4), TOO_LARGE);
    CHECK(number == 7 && !strcmp(text, "old"));
    OK(rungmq_spb_value_get(&value, TYPE(TEXT), text, sizeof text));
    CHECK(!strcmp(text, "pump"));
    value = value_of(TYPE(BYTES), "du", 2);
    OK(rungmq_spb_value_get(&value, TYPE(BYTES), text, sizeof text));
    CHECK(!strcmp(text, "dump")); // Only text gets a NUL.
    value = value_of(TYPE(INT32), NULL, 0);
    REFUSED(rungmq_spb_value_get(&value, TYPE(INT32), &number, sizeof number), NOT_FOUND);
    REFUSED(rungmq_spb_value_cast(NULL, TYPE(INT32)), BAD_POINTER);
    CHECK(!strcmp(rungmq_spb_type_text(TYPE(UINT16_ARRAY)), "UInt16Array"));
}

static void each_number_comes_back_with_or_without_its_type(void) {
    static const uint8_t sizes[] = {0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 1, 0, 8};
    for (uint8_t type = 1; type < sizeof sizes; type++) {
        for (int is_untyped = 0; is_untyped < 2 && sizes[type]; is_untyped++) {
            uint64_t bits = type == TYPE(BOOLEAN) ? 1 : 0x8182838485868788, back = 0;
            rungmq_spb_value value = value_of(type, &bits, sizes[type]);
            value.is_untyped = is_untyped;
            value = sent(named("n", value)).value;
            EQUAL(value.is_untyped, is_untyped);
            OK(rungmq_spb_value_get(&value, type, &back, sizes[type]));
            EQUAL(memcmp(&back, &bits, sizes[type]), 0);
            OK(rungmq_spb_value_cast(&value, type));
            CHECK(value.type == type && !value.is_untyped);
        }
    }
}

static void a_payload_is_the_bytes_of_the_specification(void) {
    static const uint8_t expected[] = {8, 5, 24, 255, 1, 18, 7, 10, 1, 'a', 32, 3, 80, 9};
    uint8_t room[sizeof expected];
    rungmq_spb_payload head = {.timestamp_ms = 5, .seq = 255, .has_timestamp = 1, .has_seq = 1};
    rungmq_spb_value value;
    for (size_t size = sizeof room - 1; size <= sizeof room; size++) {
        OK(rungmq_spb_begin_payload(&writer, room, size, &head));
        OK(rungmq_spb_add(&writer, "a", AS(INT32, int32_t, 9)));
        EQUAL(rungmq_spb_end(&writer, &value), size < sizeof room ? RUNGMQ_ERROR_TOO_LARGE : 0);
    }
    CHECK(value.bytes.data == room && value.bytes.len == sizeof room);
    EQUAL(memcmp(room, expected, sizeof room), 0);

    rungmq_spb_cursor metrics = {{0}};
    head = (rungmq_spb_payload){.seq = 0};
    EQUAL(rungmq_spb_payload_read(room, sizeof room - 1, &head, &metrics),
          RUNGMQ_SPB_FLAW_MALFORMED);
    room[11] = TYPE(STRING);
    EQUAL(rungmq_spb_payload_read(room, sizeof room, &head, &metrics), RUNGMQ_SPB_FLAW_WRONG_TYPE);
    CHECK(!head.has_seq && strstr(rungmq_spb_flaw_text(RUNGMQ_SPB_FLAW_WRONG_TYPE), "type"));
    REFUSED(rungmq_spb_next(&metrics, &entry), BAD_HANDLE);
    REFUSED(rungmq_spb_payload_read(NULL, 1, &head, &metrics), BAD_POINTER);
    REFUSED(rungmq_spb_payload_read(expected, 2, odd, &metrics), BAD_POINTER);
    OK(rungmq_spb_payload_read(expected, sizeof expected, &head, &metrics));
    CHECK(head.has_timestamp && head.timestamp_ms == 5 && head.has_seq && head.seq == 255);
    REFUSED(rungmq_spb_next(&metrics, NULL), BAD_POINTER);
    rungmq_spb_cursor copy = metrics;
    NEXT(metrics), ENDS(metrics), ENDS(metrics), NEXT(copy);
    CHECK(entry.name.data == &expected[9] && int32_of(entry.value) == 9 && !entry.has_alias);

    head = (rungmq_spb_payload){.uuid = {(const uint8_t *)"id", 2}, .body = {expected, 3}};
    OK(rungmq_spb_begin_payload(&writer, room, sizeof room, &head));
    OK(rungmq_spb_payload_read(room, ended().bytes.len, &head, NULL));
    SPELLS(head.uuid, "id");
    EQUAL(head.body.len, 3);
}

static void a_writer_takes_only_what_it_was_begun_for(void) {
    uint8_t room[32];
    rungmq_spb_value value;
    rungmq_spb_payload head = {.seq = 256, .has_seq = true};
    REFUSED(rungmq_spb_begin_payload(odd, room, sizeof room, NULL), BAD_POINTER);
    REFUSED(rungmq_spb_begin_payload(&writer, NULL, 1, NULL), BAD_POINTER);
    REFUSED(rungmq_spb_begin_payload(&writer, room, NEGATIVE, NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_begin_payload(&writer, room, sizeof room, &head), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_begin_list(&writer, room, sizeof room, TYPE(INT32)), WRONG_TYPE);
    REFUSED(rungmq_spb_add(&writer, "a", TEXT("b")), BAD_HANDLE);

    OK(rungmq_spb_begin_payload(&writer, room, sizeof room, NULL));
    rungmq_spb_writer copy = writer;
    REFUSED(rungmq_spb_add(&copy, "a", TEXT("b")), BAD_HANDLE);
    REFUSED(rungmq_spb_add(&writer, "a", TYPE(PROPERTY_SET), NULL, 0), WRONG_TYPE);
    REFUSED(rungmq_spb_add_parameter(&writer, "a", TEXT("b")), WRONG_TYPE);
    REFUSED(rungmq_spb_add_row(&writer, NULL, 0), WRONG_TYPE);
    rungmq_spb_metric metric = named("a", value_of(TEXT("b")));
    metric.properties = (rungmq_bytes){(const uint8_t *)"\x0A\x09", 2};
    REFUSED(rungmq_spb_add_metric(&writer, &metric), INVALID_ARGUMENT);
    EQUAL(ended().bytes.len, 0);
    REFUSED(rungmq_spb_end(&writer, &value), BAD_HANDLE);

    rungmq_spb_cursor cursor;
    REFUSED(rungmq_spb_array_read(&metric.value, &cursor), WRONG_TYPE);
    REFUSED(rungmq_spb_data_set_read(&metric.value, &cursor, NULL), WRONG_TYPE);
    REFUSED(rungmq_spb_template_read(&metric.value, NULL, &cursor, NULL), WRONG_TYPE);
    REFUSED(rungmq_spb_property_sets_read(&metric.value, &cursor), WRONG_TYPE);
    REFUSED(rungmq_spb_properties_read(&metric.properties, &cursor), INVALID_ARGUMENT);
}

static void arrays_come_back(void) {
    static const int32_t numbers[] = {-1, 70000};
    rungmq_spb_cursor elements;
    rungmq_spb_value array = value_of(TYPE(INT32_ARRAY), numbers, sizeof numbers);
    array = sent(named("a", array)).value;
    OK(rungmq_spb_array_read(&array, &elements));
    NEXT(elements), EQUAL(int32_of(entry.value), -1);
    NEXT(elements), EQUAL(int32_of(entry.value), 70000);
    ENDS(elements);

    uint8_t room[8];
    OK(rungmq_spb_begin_list(&writer, room, sizeof room, TYPE(STRING_ARRAY)));
    OK(rungmq_spb_add(&writer, NULL, TEXT("in")));
    REFUSED(rungmq_spb_add(&writer, NULL, AS(INT8, int8_t, 1)), WRONG_TYPE);
    REFUSED(rungmq_spb_add(&writer, NULL, TEXT("too long")), TOO_LARGE);
    OK(rungmq_spb_add(&writer, NULL, TEXT("out")));
    array = sent(named("a", ended())).value;
    OK(rungmq_spb_array_read(&array, &elements));
    NEXT(elements), SPELLS(entry.value.bytes, "in");
    NEXT(elements), SPELLS(entry.value.bytes, "out");
    ENDS(elements);

    array = value_of(AS(DATE_TIME_ARRAY, uint64_t, 1));
    OK(rungmq_spb_array_read(&array, &elements));
    NEXT(elements), EQUAL(entry.value.type, TYPE(DATE_TIME));
}

static void a_data_set_comes_back(void) {
    static const rungmq_spb_column heads[] = {{"batch", TYPE(STRING)}, {"kg", TYPE(INT32)}};
    uint8_t room[96];
    rungmq_spb_value row[] = {value_of(TEXT("b1")), value_of(AS(INT32, int32_t, -40))};
    REFUSED(rungmq_spb_begin_data_set(&writer, room, 96, &(rungmq_spb_column){0}, 1), BAD_POINTER);
    OK(rungmq_spb_begin_data_set(&writer, room, sizeof room, heads, 2));
    OK(rungmq_spb_add_row(&writer, row, 2));
    REFUSED(rungmq_spb_add_row(&writer, row, 1), WRONG_TYPE);
    row[1] = row[0];
    REFUSED(rungmq_spb_add_row(&writer, row, 2), WRONG_TYPE);
    row[1] = value_of(TYPE(INT32), NULL, 0);
    OK(rungmq_spb_add_row(&writer, row, 2));

    rungmq_spb_cursor columns, cells;
    rungmq_spb_value table = sent(named("t", ended())).value;
    OK(rungmq_spb_data_set_read(&table, &columns, &cells));
    NEXT(columns), SPELLS(entry.name, "batch");
    NEXT(columns), EQUAL(entry.value.type, TYPE(INT32));
    ENDS(columns);
    NEXT(cells), SPELLS(entry.value.bytes, "b1");
    NEXT(cells), EQUAL(int32_of(entry.value), -40);
    NEXT(cells), NEXT(cells), CHECK(entry.value.is_null);
    ENDS(cells);
}

static void a_template_comes_back_unless_it_nests_too_deep(void) {
    static uint8_t rooms[2][400];
    OK(rungmq_spb_begin_template(&writer, rooms[0], sizeof *rooms, "Motor", "1.2"));
    OK(rungmq_spb_add(&writer, "rpm", AS(INT32, int32_t, 1450)));
    OK(rungmq_spb_add_parameter(&writer, "poles", AS(INT32, int32_t, 4)));
    REFUSED(rungmq_spb_add(&writer, NULL, AS(INT32, int32_t, 1)), INVALID_NAME);
    rungmq_spb_metric motor = sent(named("m", ended()));

    rungmq_spb_template about;
    rungmq_spb_cursor members, parameters;
    OK(rungmq_spb_template_read(&motor.value, &about, &members, &parameters));
    SPELLS(about.definition, "Motor"), SPELLS(about.version, "1.2"), CHECK(!about.is_definition);
    NEXT(members), SPELLS(entry.name, "rpm"), EQUAL(int32_of(entry.value), 1450);
    NEXT(parameters), SPELLS(entry.name, "poles"), EQUAL(int32_of(entry.value), 4);
    ENDS(members), ENDS(parameters);

    for (int depth = 2; depth <= 9; depth++) {
        OK(rungmq_spb_begin_template(&writer, rooms[depth % 2], sizeof *rooms, NULL, NULL));
        OK(rungmq_spb_add_metric(&writer, &motor));
        EQUAL(rungmq_spb_end(&writer, &motor.value), depth > 8 ? RUNGMQ_ERROR_INVALID_ARGUMENT : 0);
    }
}

static void all_that_a_metric_says_comes_back(void) {
    uint8_t rooms[4][128];
    OK(rungmq_spb_begin_list(&writer, rooms[0], sizeof *rooms, TYPE(PROPERTY_SET)));
    OK(rungmq_spb_add(&writer, "high", AS(INT32, int32_t, 90)));
    rungmq_spb_metric alarm = named(NULL, ended());
    OK(rungmq_spb_begin_list(&writer, rooms[1], sizeof *rooms, TYPE(PROPERTY_SET_LIST)));
    OK(rungmq_spb_add_metric(&writer, &alarm));
    rungmq_spb_metric alarms = named("alarms", ended());
    OK(rungmq_spb_begin_list(&writer, rooms[2], sizeof *rooms, TYPE(PROPERTY_SET)));
    OK(rungmq_spb_add_metric(&writer, &alarms));

    rungmq_spb_metric file = named(NULL, value_of(TYPE(FILE), "\0\1", 2));
    rungmq_spb_metadata about = {.file_name = {(const uint8_t *)"log", 3}, .seq = 2, .has_seq = 1};
    file.properties = ended().bytes, file.quality = RUNGMQ_SPB_QUALITY_STALE;
    file.alias = file.timestamp_ms = UINT64_MAX;
    file.has_alias = file.has_timestamp = file.is_historical = true;
    REFUSED(rungmq_spb_metadata_write(&about, rooms[3], 2, &file.metadata), TOO_LARGE);
    OK(rungmq_spb_metadata_write(&about, rooms[3], sizeof *rooms, &file.metadata));

    file = sent(file);
    CHECK(file.alias == UINT64_MAX && file.timestamp_ms == UINT64_MAX && !file.name.len);
    CHECK(file.is_historical && !file.is_transient && file.value.bytes.len == 2);
    EQUAL(file.quality, RUNGMQ_SPB_QUALITY_STALE);
    about = (rungmq_spb_metadata){.has_total = true};
    OK(rungmq_spb_metadata_read(&about, &file.metadata));
    SPELLS(about.file_name, "log"), CHECK(about.has_seq && about.seq == 2 && !about.has_total);

    rungmq_spb_value list;
    rungmq_spb_cursor sets, entries;
    REFUSED(rungmq_spb_properties_find(&file.properties, "engUnit", &list), NOT_FOUND);
    OK(rungmq_spb_properties_find(&file.properties, "alarms", &list));
    OK(rungmq_spb_property_sets_read(&list, &sets));
    NEXT(sets);
    OK(rungmq_spb_properties_read(&entry.value.bytes, &entries));
    NEXT(entries), SPELLS(entry.name, "high"), EQUAL(int32_of(entry.value), 90);
    ENDS(entries), ENDS(sets);
}

int main(void) {
    RUN(a_value_checks_its_variable)();
    RUN(each_number_comes_back_with_or_without_its_type)();
    RUN(a_payload_is_the_bytes_of_the_specification)();
    RUN(a_writer_takes_only_what_it_was_begun_for)();
    RUN(arrays_come_back)();
    RUN(a_data_set_comes_back)();
    RUN(a_template_comes_back_unless_it_nests_too_deep)();
    RUN(all_that_a_metric_says_comes_back)();
}
