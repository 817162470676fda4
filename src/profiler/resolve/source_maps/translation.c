#include "profiler/resolve/source_maps/translation.h"

#include "base/must.h"

enum { MAX_LEVELS_LEFT = 16 };

/* As in a description: from 1, with 0 for none, and a file of NULL for that of the function. */
struct spot {
    const char *file;
    uint32_t line, column;
};

/* NULL unless the function's script has a map that can be used. */
static struct jitscope_mapped_script *usable(const struct jitscope_vm_origin *origin) {
    return origin->script && !origin->script->mapped->fault ? origin->script->mapped : NULL;
}

static struct jitscope_map_place place_in_script(const struct jitscope_vm_script *script, struct spot spot) {
    uint32_t line = spot.line - 1 - (uint32_t)script->line_offset;
    return (struct jitscope_map_place){line, spot.column - 1 - (line ? 0 : (uint32_t)script->column_offset)};
}

static struct spot spot_in_original(struct jitscope_mapped_script *mapped, uint32_t source,
                                    struct jitscope_map_place place) {
    return (struct spot){jitscope_mapped_script_original(mapped, source)->file, place.line + 1,
                         place.column + 1};
}

static struct spot translate_definition(const struct jitscope_vm_origin *origin,
                                        const struct jitscope_map_definition *definition, struct spot spot) {
    if (definition->source)
        return spot_in_original(origin->script->mapped, definition->source, definition->place);
    if (origin->script && *origin->script->file)
        spot.file = origin->script->mapped->file;
    return spot;
}

/* What follows a function or a block may have no segment of its own, and is not of the last one within. */
static bool is_left_behind(const struct jitscope_mapped_script *mapped,
                           const struct jitscope_map_segment *segment, struct jitscope_map_place place) {
    const struct jitscope_js_tokens *tokens = &mapped->tokens;
    uint32_t start, position;
    if (!jitscope_js_text_position(&mapped->text, segment->generated, &start) ||
        !jitscope_js_text_position(&mapped->text, place, &position))
        return true;
    uint32_t bracket = jitscope_js_tokens_find(tokens, start);
    for (int level = 0; level < MAX_LEVELS_LEFT; level++) {
        bracket = jitscope_js_token(tokens, bracket)->parent;
        uint32_t closing = jitscope_js_token(tokens, bracket)->partner;
        if (!closing || jitscope_js_token(tokens, closing)->start >= position)
            return false;
        if (jitscope_js_token_is(tokens, bracket, "{") && jitscope_js_token_is(tokens, bracket - 1, ")a"))
            break;
    }
    return true;
}

/* A place in the code of a function. A segment from outside the function may be a neighbour's. */
static struct spot translate(const struct jitscope_vm_origin *origin,
                             const struct jitscope_map_definition *definition, struct spot spot) {
    if (!definition->has_mapped_code || !spot.line)
        return spot;
    struct jitscope_mapped_script *mapped = origin->script->mapped;
    struct jitscope_map_place place = place_in_script(origin->script, spot),
                              start = jitscope_js_text_place(&mapped->text, origin->start);
    /* An arrow with no block returns just past its end. */
    if (place.column > 0 &&
        jitscope_map_place_compare(place, jitscope_js_text_place(&mapped->text, origin->end)) == 0)
        place.column--;
    const struct jitscope_map_segment *segment = jitscope_map_segments_find(&mapped->map.segments, place);
    bool is_own = segment && jitscope_map_place_compare(segment->generated, start) > 0;
    if (is_own && !is_left_behind(mapped, segment, place))
        return spot_in_original(mapped, segment->source, segment->original);
    if (!definition->source)
        return spot;
    bool is_in_head = !is_own && (segment || jitscope_map_place_compare(place, start) <= 0);
    return is_in_head ? spot_in_original(mapped, definition->source, definition->place) : (struct spot){0};
}

static void translate_function(const struct jitscope_vm_description *given,
                               struct jitscope_translation *translation) {
    const struct jitscope_map_definition *definition = translation->definitions;
    struct jitscope_vm_description *description = &translation->description;
    struct spot spot = translate_definition(given->origins, definition,
                                            (struct spot){given->code.file, given->code.line, given->column});
    description->code.name = definition->name ? definition->name : given->code.name;
    description->code.file = spot.file;
    description->code.line = spot.line;
    description->column = spot.column;
}

static void translate_call(const struct jitscope_vm_description *given, size_t index,
                           struct jitscope_translation *translation) {
    struct jitscope_inline_call call = given->code.inline_calls[index];
    const struct jitscope_map_definition *definition = &translation->definitions[index + 1];
    struct spot own =
                    translate_definition(&given->origins[index + 1], definition,
                                         (struct spot){call.file, call.line,
                                                       given->call_columns ? given->call_columns[index] : 0}),
                from = translate(&given->origins[call.parent], &translation->definitions[call.parent],
                                 (struct spot){call.call_file, call.call_line, call.call_column});
    translation->call_columns[index] = own.column;
    translation->calls[index] =
        (struct jitscope_inline_call){.name = definition->name ? definition->name : call.name,
                                      .file = own.file,
                                      .line = own.line,
                                      .parent = call.parent,
                                      .call_file = from.file,
                                      .call_line = from.line,
                                      .call_column = from.column};
}

struct jitscope_translation jitscope_translation_make(const struct jitscope_vm_description *given) {
    const struct jitscope_code *code = &given->code;
    struct jitscope_translation translation = {
        .description = *given,
        .definitions = jitscope_must_allocate(code->inline_call_count + 1, sizeof *translation.definitions),
        .rows = jitscope_must_allocate(code->line_count, sizeof *translation.rows),
        .calls = jitscope_must_allocate(code->inline_call_count, sizeof *translation.calls),
        .call_columns = jitscope_must_allocate(code->inline_call_count, sizeof *translation.call_columns)};
    for (size_t i = 0; i <= code->inline_call_count; i++) {
        const struct jitscope_vm_origin *origin = &given->origins[i];
        if (usable(origin))
            translation.definitions[i] = jitscope_map_definition_find(
                usable(origin), origin->start, origin->end, i ? code->inline_calls[i - 1].name : code->name);
    }
    translate_function(given, &translation);
    for (size_t i = 0; i < code->inline_call_count; i++)
        translate_call(given, i, &translation);
    for (size_t i = 0; i < code->line_count; i++) {
        struct jitscope_line row = code->lines[i];
        struct spot spot =
            translate(&given->origins[row.inline_call], &translation.definitions[row.inline_call],
                      (struct spot){row.file, row.line, row.column});
        translation.rows[i] =
            (struct jitscope_line){row.offset, spot.line, spot.column, row.inline_call, spot.file};
    }
    translation.description.code.lines = code->line_count ? translation.rows : NULL;
    translation.description.code.inline_calls = code->inline_call_count ? translation.calls : NULL;
    translation.description.call_columns = given->call_columns ? translation.call_columns : NULL;
    return translation;
}

void jitscope_translation_free(struct jitscope_translation *translation) {
    for (size_t i = 0; translation->definitions && i <= translation->description.code.inline_call_count; i++)
        free(translation->definitions[i].name);
    free(translation->definitions);
    free(translation->rows);
    free(translation->calls);
    free(translation->call_columns);
}

const struct jitscope_original *
jitscope_translation_find_original(const struct jitscope_vm_description *given,
                                   const struct jitscope_line *row) {
    const struct jitscope_vm_origin *origin = &given->origins[row->inline_call];
    struct jitscope_mapped_script *mapped = usable(origin);
    if (!mapped || !row->line)
        return NULL;
    const struct jitscope_map_segment *segment = jitscope_map_segments_find(
        &mapped->map.segments, place_in_script(origin->script, (struct spot){NULL, row->line, row->column}));
    return segment ? mapped->originals[segment->source - 1] : NULL;
}
