#include "profiler/resolve/source_maps/definitions.h"

#include "base/must.h"
#include "base/text.h"
#include "profiler/resolve/source_maps/names.h"

#define ANONYMOUS "(anonymous)"

enum { MAX_LOWERINGS = 3, MAX_WRAPPINGS = 3, MAX_ANCHORS = 8, SHORT_LINE = 400 };

/* A token of the script's head at which a segment starts. */
struct anchor {
    const struct jitscope_map_segment *segment;
    enum anchor_kind { IN_HEAD, AT_PARAMETER, AT_WRAPPER } kind;
};

/* The surest come first. */
struct anchors {
    struct anchor items[MAX_ANCHORS];
    size_t count;
};

static const struct jitscope_map_segment *segment_at(const struct jitscope_mapped_script *mapped,
                                                     uint32_t token) {
    if (!jitscope_js_token(&mapped->tokens, token)->kind)
        return NULL;
    struct jitscope_map_place place =
        jitscope_js_text_place(&mapped->text, jitscope_js_token(&mapped->tokens, token)->start);
    const struct jitscope_map_segment *segment = jitscope_map_segments_find(&mapped->map.segments, place);
    return segment && segment->generated.column == place.column ? segment : NULL;
}

static void add_anchor(const struct jitscope_mapped_script *mapped, uint32_t token, enum anchor_kind kind,
                       struct anchors *anchors) {
    const struct jitscope_map_segment *segment = segment_at(mapped, token);
    if (segment)
        anchors->items[anchors->count++] = (struct anchor){segment, kind};
}

/* Brackets or a call that a tool put around a function may have taken its segment. Gives 0 if there are none.
 */
static uint32_t find_wrapper(const struct jitscope_mapped_script *mapped, uint32_t first) {
    uint32_t at = first;
    while (first - at < MAX_WRAPPINGS && !segment_at(mapped, at) &&
           jitscope_js_token_is(&mapped->tokens, at - 1, "("))
        at--;
    if (at == first)
        return 0;
    return segment_at(mapped, at) ? at : at - 1;
}

static struct anchors list_anchors(const struct jitscope_mapped_script *mapped,
                                   const struct jitscope_js_head *head) {
    const struct jitscope_js_tokens *tokens = &mapped->tokens;
    struct anchors anchors = {0};
    struct jitscope_js_head class;
    uint32_t parameter = head->parameters + jitscope_js_token_is(tokens, head->parameters, "(");
    if (jitscope_js_token_is(tokens, parameter, ".") && !segment_at(mapped, parameter))
        parameter += strlen("...");
    add_anchor(mapped, head->name, IN_HEAD, &anchors);
    add_anchor(mapped, head->parameters, IN_HEAD, &anchors);
    if (head->form != JITSCOPE_JS_FORM_CLASS && !jitscope_js_token_is(tokens, parameter, ")"))
        add_anchor(mapped, parameter, AT_PARAMETER, &anchors);
    add_anchor(mapped, head->first, IN_HEAD, &anchors);
    add_anchor(mapped, find_wrapper(mapped, head->first), AT_WRAPPER, &anchors);
    /* A tool writes a constructor for a class that has only fields. */
    if (jitscope_js_head_find_class(tokens, head, &class)) {
        add_anchor(mapped, class.first, IN_HEAD, &anchors);
        add_anchor(mapped, class.name, IN_HEAD, &anchors);
    }
    return anchors;
}

static char *spell(const struct jitscope_js_tokens *tokens, const struct jitscope_js_name *name,
                   const char *const spellings[JITSCOPE_JS_NAME_PARTS]) {
    struct jitscope_buffer text = {0};
    jitscope_js_name_append(tokens, name, spellings, &text);
    if (text.size == 0)
        jitscope_buffer_printf(&text, ANONYMOUS);
    return jitscope_must_have(text.failed ? NULL : text.data);
}

/* ---- From the original's text ---- */

static bool follow(const struct jitscope_js_tokens *tokens, struct anchor anchor,
                   struct jitscope_js_head *head) {
    uint32_t position;
    if (!jitscope_js_text_position(tokens->text, anchor.segment->original, &position))
        return false;
    uint32_t token = jitscope_js_tokens_find(tokens, position);
    if (anchor.kind == AT_PARAMETER)
        return jitscope_js_head_of_parameter(tokens, token, head);
    if (anchor.kind == IN_HEAD)
        return jitscope_js_head_read(tokens, token, head);
    for (uint32_t last = token + MAX_WRAPPINGS; token < last; token++) {
        if (jitscope_js_head_read(tokens, token, head))
            return head->first == token || head->parameters == token;
        if (!jitscope_js_token_is(tokens, token, "("))
            break;
    }
    return false;
}

static bool read_original(struct jitscope_mapped_script *mapped, struct anchor anchor,
                          struct jitscope_map_definition *definition) {
    const struct jitscope_js_tokens *tokens =
        &jitscope_mapped_script_original(mapped, anchor.segment->source)->tokens;
    struct jitscope_js_head head;
    if (!follow(tokens, anchor, &head))
        return false;
    struct jitscope_js_name name = jitscope_js_name_find(tokens, &head);
    *definition = (struct jitscope_map_definition){
        spell(tokens, &name, (const char *[JITSCOPE_JS_NAME_PARTS]){0}), anchor.segment->source,
        jitscope_js_text_place(tokens->text, jitscope_js_token(tokens, head.parameters)->start), true};
    return true;
}

/* ---- From the map's names ---- */

static const char *name_at(const struct jitscope_mapped_script *mapped, uint32_t token) {
    const struct jitscope_map_segment *segment = segment_at(mapped, token);
    return segment && segment->name ? mapped->map.names.items[segment->name - 1] : NULL;
}

static char *spell_from_map(const struct jitscope_mapped_script *mapped, struct jitscope_js_name name) {
    const char *spellings[JITSCOPE_JS_NAME_PARTS] = {0};
    for (size_t i = 0; i < name.count; i++)
        spellings[i] = name_at(mapped, name.parts[i]);
    return spell(&mapped->tokens, &name, spellings);
}

/* esbuild turns `class A` into `var A = class _A`. */
static char *name_from_map(const struct jitscope_mapped_script *mapped, const struct jitscope_js_head *head) {
    char *name = spell_from_map(mapped, jitscope_js_name_find(&mapped->tokens, head));
    struct jitscope_js_head class;
    if (*name != '_' || !jitscope_js_head_find_class(&mapped->tokens, head, &class))
        return name;
    char *binding = spell_from_map(mapped, jitscope_js_name_find_binding(&mapped->tokens, &class));
    bool is_alias = strcmp(name + 1, binding) == 0;
    free(is_alias ? name : binding);
    return is_alias ? binding : name;
}

static bool define_by_head(struct jitscope_mapped_script *mapped, struct jitscope_js_head head,
                           struct jitscope_map_definition *definition) {
    struct jitscope_js_head outer;
    for (int i = 0; i < MAX_LOWERINGS && !segment_at(mapped, head.first) &&
                    jitscope_js_head_find_lowered(&mapped->tokens, &head, &outer);
         i++)
        head = outer;
    struct anchors anchors = list_anchors(mapped, &head);
    for (size_t i = 0; i < anchors.count; i++)
        if (read_original(mapped, anchors.items[i], definition))
            return true;
    if (anchors.count == 0 ||
        jitscope_mapped_script_original(mapped, anchors.items[0].segment->source)->is_understood)
        return false;
    const struct jitscope_map_segment *segment = anchors.items[0].segment;
    *definition = (struct jitscope_map_definition){name_from_map(mapped, &head), segment->source,
                                                   segment->original, true};
    return true;
}

/* ---- Without a head ---- */

/* The segment for a place in a map that knows only lines, or NULL. */
static const struct jitscope_map_segment *find_whole_line(const struct jitscope_mapped_script *mapped,
                                                          struct jitscope_map_place place) {
    const struct jitscope_map_segments *segments = &mapped->map.segments;
    const struct jitscope_map_segment *segment = jitscope_map_segments_find(segments, place);
    uint32_t position;
    return segment && segment->generated.column == 0 && segment->original.column == 0 &&
                   segment == jitscope_map_segments_find(
                                  segments, (struct jitscope_map_place){place.line, UINT32_MAX}) &&
                   !jitscope_js_text_position(&mapped->text,
                                              (struct jitscope_map_place){place.line, SHORT_LINE}, &position)
               ? segment
               : NULL;
}

struct jitscope_map_definition jitscope_map_definition_find(struct jitscope_mapped_script *mapped,
                                                            uint32_t start, uint32_t end,
                                                            const char *vm_name) {
    const struct jitscope_map_segments *segments = &mapped->map.segments;
    struct jitscope_map_place place = jitscope_js_text_place(&mapped->text, start);
    size_t before = jitscope_map_segments_count_up_to(segments, place),
           through = jitscope_map_segments_count_up_to(
               segments, jitscope_js_text_place(&mapped->text, end - (end > 0)));
    struct jitscope_map_definition definition = {.has_mapped_code = through > before};
    bool is_whole_script = start == 0 && end >= mapped->text.length;
    /* V8 has names such as <static_initializer> for the code in a class's fields. */
    bool is_initializer = *vm_name == '<';
    struct jitscope_js_head head;
    if (!is_whole_script && !is_initializer &&
        jitscope_js_head_read(&mapped->tokens, jitscope_js_tokens_find(&mapped->tokens, start), &head) &&
        define_by_head(mapped, head, &definition))
        return definition;
    if (is_whole_script || (before == 0 && through == segments->list.count)) {
        bool has_one_source = mapped->map.sources.count == 1 && mapped->map.sources.items[0].segment_end;
        return (struct jitscope_map_definition){.source = has_one_source, .has_mapped_code = true};
    }
    const struct jitscope_map_segment *segment =
        is_initializer ? jitscope_map_segments_find(segments, place) : find_whole_line(mapped, place);
    if (!segment)
        return definition;
    /* The script's own column keeps the functions of one line apart. */
    uint32_t column = is_initializer ? segment->original.column : place.column;
    return (struct jitscope_map_definition){NULL, segment->source, {segment->original.line, column}, true};
}
