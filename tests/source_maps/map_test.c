/* The parser of source maps. */
#include <errno.h>

#include "base/must.h"
#include "profiler/resolve/source_maps/data_url.h"
#include "profiler/resolve/source_maps/fit.h"
#include "support/unit.h"

/* With apostrophes for quotes. */
static int parse(const char *text, struct jitscope_error *error, struct jitscope_source_map *map) {
    char *json = strdup(text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    int result = jitscope_source_map_parse(json, strlen(json), error, map);
    free(json);
    return result;
}

static void assert_leads_to(const struct jitscope_source_map *map, uint32_t line, uint32_t column,
                            const char *expected) {
    const struct jitscope_map_segment *segment =
        jitscope_map_segments_find(&map->segments, (struct jitscope_map_place){line, column});
    char *found = segment ? jitscope_must_format("%s:%u:%u %s", map->sources.items[segment->source - 1].name,
                                                 segment->original.line, segment->original.column,
                                                 segment->name ? map->names.items[segment->name - 1] : "-")
                          : strdup("nowhere");
    assert_string_equal(found, expected);
    free(found);
}

static void a_segment_lasts_to_the_next_or_to_the_end_of_its_line(void **state) {
    (void)state;
    struct jitscope_source_map map;
    assert_int_equal(
        parse("{'version': 3, 'sourceRoot': 'src', 'sources': ['a.ts', null, '/b.ts'], 'names': ['f'],"
              " 'sourcesContent': ['x\\u0000y'], 'mappings': 'EAAA,IACgBA,E;;ACAA,ECAD'}",
              NULL, &map),
        0);
    assert_leads_to(&map, 0, 1, "nowhere");
    assert_leads_to(&map, 0, 5, "src/a.ts:0:0 -");
    assert_leads_to(&map, 0, 6, "src/a.ts:1:16 f");
    assert_leads_to(&map, 0, 8, "nowhere");
    assert_leads_to(&map, 2, 0, "nowhere");
    assert_leads_to(&map, 2, 900, "/b.ts:1:15 -");
    assert_leads_to(&map, 3, 0, "nowhere");
    assert_int_equal(map.sources.items[0].content_size, 3);
    assert_null(map.sources.items[2].content);
    jitscope_source_map_free(&map);
}

static void a_section_moves_only_the_columns_of_its_first_line(void **state) {
    (void)state;
    struct jitscope_source_map map;
    assert_int_equal(
        parse("\xef\xbb\xbf)]}'\r\n{'version': 3, 'sections': ["
              "{'offset': {'line': 0, 'column': 0}, 'map': {'version': 3, 'sources': ['a'], 'names': ['f'], "
              "'mappings': 'AAAAA'}},"
              "{'offset': {'line': 0, 'column': 10}, 'map': {'version': 3, 'sources': ['b'], 'names': ['g'], "
              "'mappings': 'EAAAA;AACA'}}]}",
              NULL, &map),
        0);
    assert_leads_to(&map, 0, 9, "a:0:0 f");
    assert_leads_to(&map, 0, 11, "nowhere");
    assert_leads_to(&map, 0, 12, "b:0:0 g");
    assert_leads_to(&map, 1, 0, "b:1:0 -");
    jitscope_source_map_free(&map);
}

#define WITH_MAPPINGS(mappings) "{'version': 3, 'sources': ['a'], 'mappings': '" mappings "'}"

static void damage_is_explained_without_quoting_the_file(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "expected JSON at offset 0"},
        {"secret", "expected JSON at offset 6"},
        {"[]", "expected a map of version 3"},
        {"{'version': 3}", "expected \"mappings\" and \"sources\""},
        {"{'version': 3, 'sections': [{'offset': {'line': -1, 'column': 0}}]}",
         "expected an offset for each section"},
        {WITH_MAPPINGS("AAAA,AA"), "expected a segment of 1, 4 or 5 numbers at offset 7 of its mappings"},
        {WITH_MAPPINGS("ACAA"), "expected one of its sources at offset 4 of its mappings"},
        {WITH_MAPPINGS("AAAAA"), "expected one of its names at offset 5 of its mappings"},
        {WITH_MAPPINGS("AADA"), "expected a number in range at offset 3 of its mappings"},
        {WITH_MAPPINGS("g"), "expected a number in range at offset 1 of its mappings"},
        {WITH_MAPPINGS("ggggggggB"), "expected a number in range at offset 7 of its mappings"},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        struct jitscope_error error;
        struct jitscope_source_map map;
        assert_int_equal(parse(cases[i][0], &error, &map), -EINVAL);
        assert_string_equal(error.message, cases[i][1]);
    }
}

static void too_many_values_are_refused_before_they_take_memory(void **state) {
    (void)state;
    size_t size = JITSCOPE_MAX_MAP_VALUES + 1;
    char *commas = memset(jitscope_must_allocate(size, 1), ',', size);
    struct jitscope_source_map map;
    assert_int_equal(jitscope_source_map_parse(commas, size, NULL, &map), -EFBIG);
    free(commas);
}

static void data_urls_give_their_contents(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"data:application/json;charset=utf-8;base64,e30=", "{}"},
                                           {"DATA:;BASE64,Pz8%2FPj4+", "???"
                                                                       ">>>"},
                                           {"data:,%7B%22a%22:1,}", "{\"a\":1,}"},
                                           {"data:;base64,e 30", NULL},
                                           {"data:", NULL}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        char *url = strdup(cases[i][0]);
        size_t size = 0;
        assert_true(jitscope_data_url_is_one(url));
        assert_int_equal(jitscope_data_url_decode(url, NULL, &size), cases[i][1] ? 0 : -EINVAL);
        url[size] = '\0';
        assert_string_equal(url, cases[i][1] ? cases[i][1] : "");
        free(url);
    }
}

static uint32_t misfit_line(const char *json, const char *script) {
    struct jitscope_source_map map;
    assert_int_equal(parse(json, NULL, &map), 0);
    struct jitscope_js_text text = jitscope_js_text_decode(script, strlen(script));
    uint32_t line = jitscope_fit_check_script(&map, &text);
    jitscope_js_text_free(&text);
    jitscope_source_map_free(&map);
    return line;
}

static void a_map_fits_only_where_its_segments_are_between_tokens(void **state) {
    (void)state;
    const char *every_fourth = WITH_MAPPINGS(";AAAA,IAAA,IAAA,IAAA,IAAA");
    assert_int_equal(misfit_line(every_fourth, "\r\none two 🙂é six ten"), 0);
    assert_int_equal(misfit_line(every_fourth, "\n  one two and six ten"), 2);
    assert_int_equal(misfit_line(every_fourth, "one two and six ten"), 2);
    assert_int_equal(misfit_line(WITH_MAPPINGS("AAAA,CAAC,CAAC,CAAC,CAAC"), "every"), 0);
    /* A bundler that takes in a map carries its names over to any token. */
    assert_int_equal(
        misfit_line("{'version': 3, 'sources': ['a'], 'names': ['f'], 'mappings': 'EAAAA,EAAAA,EAAAA'}",
                    "a { } ="),
        0);
}

static void put_number(struct jitscope_buffer *text, int64_t number) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint64_t bits = number < 0 ? (uint64_t)-number << 1 | 1 : (uint64_t)number << 1;
    do {
        jitscope_buffer_printf(text, "%c", digits[(bits & 31) | (bits > 31 ? 32 : 0)]);
    } while (bits >>= 5);
}

enum { LINES = 8, PER_LINE = 16 };

/* The segments of a line are in no order, and the lowest bits of their columns keep them apart. */
static void write_at_random(uint64_t *seed, struct jitscope_map_segment *segments,
                            struct jitscope_buffer *json) {
    int64_t previous[5] = {0};
    jitscope_buffer_printf(json, "{'version': 3, 'sources': ['a', 'b'], 'names': ['f', 'g'], 'mappings': '");
    for (uint32_t i = 0; i < LINES * PER_LINE; i++) {
        uint32_t numbers[5], is_named = test_random(seed) % 2;
        for (size_t field = 0; field < 5; field++)
            numbers[field] = (uint32_t)(test_random(seed) >>
                                        (field == 1 || field == 4 ? 63 : 33 + test_random(seed) % 31));
        numbers[0] = numbers[0] / PER_LINE * PER_LINE + i % PER_LINE;
        segments[i] = (struct jitscope_map_segment){{i / PER_LINE, numbers[0]},
                                                    {numbers[2], numbers[3]},
                                                    numbers[1] + 1,
                                                    is_named ? numbers[4] + 1 : 0};
        for (size_t field = 0; field < 4 + is_named; field++) {
            put_number(json, numbers[field] - previous[field]);
            previous[field] = numbers[field];
        }
        bool ends_line = (i + 1) % PER_LINE == 0;
        jitscope_buffer_printf(json, "%c", ends_line ? ';' : ',');
        previous[0] = ends_line ? 0 : previous[0];
    }
    jitscope_buffer_printf(json, "'}");
}

static void any_segments_that_are_written_are_found_again(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct jitscope_map_segment segments[LINES * PER_LINE];
        struct jitscope_buffer json = {0};
        struct jitscope_source_map map;
        write_at_random(&seed, segments, &json);
        assert_int_equal(parse((const char *)json.data, NULL, &map), 0);
        assert_int_equal(map.segments.list.count, JITSCOPE_COUNT_OF(segments));
        for (size_t i = 0; i < JITSCOPE_COUNT_OF(segments); i++)
            assert_memory_equal(jitscope_map_segments_find(&map.segments, segments[i].generated),
                                &segments[i], sizeof *segments);
        jitscope_source_map_free(&map);
        jitscope_buffer_free(&json);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_segment_lasts_to_the_next_or_to_the_end_of_its_line),
        cmocka_unit_test(a_section_moves_only_the_columns_of_its_first_line),
        cmocka_unit_test(damage_is_explained_without_quoting_the_file),
        cmocka_unit_test(too_many_values_are_refused_before_they_take_memory),
        cmocka_unit_test(data_urls_give_their_contents),
        cmocka_unit_test(a_map_fits_only_where_its_segments_are_between_tokens),
        cmocka_unit_test(any_segments_that_are_written_are_found_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
