/* From a tree to x86-64 code, in one pass. Each expression leaves its value in rax, and everything else lives
 * in numbered slots of the frame. Functions follow the System V convention and keep a frame pointer. */
#include <string.h>

#include "minijit.h"

enum machine_register { RAX = 0, RCX = 1, RDX = 2, RSI = 6, RDI = 7 };
enum { SLOT_SIZE = 8, STACK_ALIGNMENT = 16 };

static const enum machine_register argument_registers[MAX_PARAMETERS] = {RDI, RSI, RDX, RCX};

/* The function whose body is being compiled: the real one, or one that is inlined into it. */
struct scope {
    const struct function *function;
    unsigned first_parameter; /* its slot */
    uint32_t inline_call;     /* as in struct jitscope_line */
    unsigned depth;
};

struct compiler {
    const struct program *program;
    const struct function *function;
    struct compiled *out;
    struct scope scope;
    unsigned slots_in_use, most_slots;
};

static void emit_bytes(struct compiler *compiler, const void *bytes, size_t size) {
    if (compiler->out->size + size >= MAX_CODE)
        fail(compiler->function->place, "`%s` needs more than %d bytes", compiler->function->name, MAX_CODE);
    memcpy(compiler->function->code + compiler->out->size, bytes, size);
    compiler->out->size += size;
}

#define EMIT(compiler, ...)                                                                                  \
    emit_bytes(compiler, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* Returns the offset after the number, for `patch`. */
static size_t emit_i32(struct compiler *compiler, int32_t value) {
    emit_bytes(compiler, &value, sizeof value);
    return compiler->out->size;
}

static void patch(struct compiler *compiler, size_t after, int32_t value) {
    memcpy(compiler->function->code + after - sizeof value, &value, sizeof value);
}

static void land_jump_here(struct compiler *compiler, size_t after_jump) {
    patch(compiler, after_jump, (int32_t)(compiler->out->size - after_jump));
}

static void emit_with_slot(struct compiler *compiler, uint8_t opcode, enum machine_register operand,
                           unsigned slot) {
    EMIT(compiler, 0x48, opcode, (uint8_t)(0x85 | operand << 3)); /* OP operand, [rbp + ...] */
    emit_i32(compiler, -SLOT_SIZE * (int32_t)(slot + 1));
}

static void emit_load(struct compiler *compiler, enum machine_register target, unsigned slot) {
    emit_with_slot(compiler, 0x8b, target, slot); /* mov target, slot */
}

/* Stores a register in the next free slot. */
static void emit_keep(struct compiler *compiler, enum machine_register source) {
    emit_with_slot(compiler, 0x89, source, compiler->slots_in_use++); /* mov slot, source */
    if (compiler->slots_in_use > compiler->most_slots)
        compiler->most_slots = compiler->slots_in_use;
}

static void emit_constant(struct compiler *compiler, int64_t value) {
    EMIT(compiler, 0x48, 0xb8); /* mov rax, ... */
    emit_bytes(compiler, &value, sizeof value);
}

static void emit_increment(struct compiler *compiler, uint64_t *counter) {
    emit_constant(compiler, (intptr_t)counter);
    EMIT(compiler, 0x48, 0xff, 0x00); /* inc qword [rax] */
}

static void emit_record(struct compiler *compiler, struct jitscope_rt_site *site, unsigned value_slot) {
    emit_constant(compiler, (intptr_t)site);
    EMIT(compiler, 0x48, 0x89, 0xc7); /* mov rdi, rax */
    emit_load(compiler, RSI, value_slot);
    emit_constant(compiler, (intptr_t)jitscope_rt_site_record);
    EMIT(compiler, 0xff, 0xd0); /* call rax */
}

/* Says where the code that comes next was written. */
static void mark(struct compiler *compiler, struct place place) {
    struct compiled *out = compiler->out;
    if (out->line_count && out->lines[out->line_count - 1].offset == out->size)
        out->line_count--;
    out->lines[out->line_count++] = (struct jitscope_line){.offset = (uint32_t)out->size,
                                                           .line = place.line,
                                                           .column = place.column,
                                                           .inline_call = compiler->scope.inline_call};
}

static bool find_parameter(const struct scope *scope, const char *name, unsigned *slot_out) {
    for (unsigned i = 0; i < scope->function->parameter_count; i++) {
        if (strcmp(scope->function->parameters[i], name) == 0) {
            *slot_out = scope->first_parameter + i;
            return true;
        }
    }
    return false;
}

static const struct function *named_function(const struct compiler *compiler, const struct expression *use) {
    const struct function *function = find_function(compiler->program, use->name);
    if (!function)
        fail(use->place, "`%s` is not defined", use->name);
    if (use->kind == CALL && use->operand_count != function->parameter_count)
        fail(use->place, "`%s` takes %u values", use->name, function->parameter_count);
    return function;
}

static void compile_expression(struct compiler *compiler, const struct expression *expression);

static void compile_name(struct compiler *compiler, const struct expression *name) {
    unsigned slot;
    if (find_parameter(&compiler->scope, name->name, &slot))
        emit_load(compiler, RAX, slot);
    else
        emit_constant(compiler, (intptr_t)named_function(compiler, name)->code);
}

static void compile_inlined(struct compiler *compiler, const struct expression *call,
                            const struct function *callee, unsigned first_argument) {
    struct compiled *out = compiler->out;
    struct scope caller = compiler->scope;
    if (caller.depth == MAX_NESTING || out->inline_call_count == MAX_CODE)
        fail(call->place, "too much inlining; is `%s` recursive?", callee->name);
    out->inline_calls[out->inline_call_count++] =
        (struct jitscope_inline_call){.name = callee->name,
                                      .file = callee->place.file,
                                      .line = callee->place.line,
                                      .parent = caller.inline_call,
                                      .call_line = call->place.line,
                                      .call_column = call->place.column};
    compiler->scope =
        (struct scope){callee, first_argument, (uint32_t)out->inline_call_count, caller.depth + 1};
    compile_expression(compiler, callee->body);
    compiler->scope = caller;
}

static void compile_call(struct compiler *compiler, const struct expression *call) {
    unsigned first_argument = compiler->slots_in_use, target_slot = 0;
    for (unsigned i = 0; i < call->operand_count; i++) {
        compile_expression(compiler, call->operands[i]);
        mark(compiler, call->place);
        emit_keep(compiler, RAX);
    }
    bool is_indirect = find_parameter(&compiler->scope, call->name, &target_slot);
    const struct function *callee = is_indirect ? NULL : named_function(compiler, call);
    if (callee && callee->is_inline) {
        compile_inlined(compiler, call, callee, first_argument);
        return;
    }
    if (count_call_site(call))
        emit_record(compiler, count_call_site(call), target_slot);
    for (unsigned i = 0; i < call->operand_count; i++)
        emit_load(compiler, argument_registers[i], first_argument + i);
    if (!callee) {
        emit_load(compiler, RAX, target_slot);
        EMIT(compiler, 0xff, 0xd0); /* call rax */
    } else {
        EMIT(compiler, 0xe8); /* call ... */
        size_t after = emit_i32(compiler, 0);
        patch(compiler, after, (int32_t)(callee->code - (compiler->function->code + after)));
    }
}

static void compile_arm(struct compiler *compiler, const struct expression *choice, enum arm arm) {
    const struct expression *body = choice->operands[1 + arm];
    if (count_branches(choice)) {
        mark(compiler, body->place);
        emit_increment(compiler, &count_branches(choice)[arm]);
    }
    compile_expression(compiler, body);
}

static void compile_if(struct compiler *compiler, const struct expression *choice) {
    compile_expression(compiler, choice->operands[0]);
    mark(compiler, choice->place);
    EMIT(compiler, 0x48, 0x85, 0xc0); /* test rax, rax */
    EMIT(compiler, 0x0f, 0x84);       /* jz ... */
    size_t to_else = emit_i32(compiler, 0);
    compile_arm(compiler, choice, THEN);
    mark(compiler, choice->place);
    EMIT(compiler, 0xe9); /* jmp ... */
    size_t to_end = emit_i32(compiler, 0);
    land_jump_here(compiler, to_else);
    compile_arm(compiler, choice, ELSE);
    land_jump_here(compiler, to_end);
}

static void compile_operation(struct compiler *compiler, const struct expression *operation) {
    unsigned left = compiler->slots_in_use;
    compile_expression(compiler, operation->operands[0]);
    mark(compiler, operation->place);
    emit_keep(compiler, RAX);
    compile_expression(compiler, operation->operands[1]);
    mark(compiler, operation->place);
    EMIT(compiler, 0x48, 0x89, 0xc1); /* mov rcx, rax */
    emit_load(compiler, RAX, left);
    if (operation->kind == ADD) {
        EMIT(compiler, 0x48, 0x01, 0xc8); /* add rax, rcx */
    } else if (operation->kind == SUBTRACT) {
        EMIT(compiler, 0x48, 0x29, 0xc8); /* sub rax, rcx */
    } else if (operation->kind == MULTIPLY) {
        EMIT(compiler, 0x48, 0x0f, 0xaf, 0xc1); /* imul rax, rcx */
    } else {
        EMIT(compiler, 0x48, 0x39, 0xc8); /* cmp rax, rcx */
        EMIT(compiler, 0x0f, 0x9c, 0xc0); /* setl al */
        EMIT(compiler, 0x0f, 0xb6, 0xc0); /* movzx eax, al */
    }
}

static void compile_expression(struct compiler *compiler, const struct expression *expression) {
    unsigned slots_in_use = compiler->slots_in_use;
    mark(compiler, expression->place);
    if (expression->kind == NUMBER)
        emit_constant(compiler, expression->number);
    else if (expression->kind == NAME)
        compile_name(compiler, expression);
    else if (expression->kind == CALL)
        compile_call(compiler, expression);
    else if (expression->kind == IF)
        compile_if(compiler, expression);
    else
        compile_operation(compiler, expression);
    compiler->slots_in_use = slots_in_use;
}

void compile(const struct program *program, const struct function *function, struct compiled *compiled) {
    compiled->size = compiled->line_count = compiled->inline_call_count = 0;
    struct compiler compiler = {
        .program = program, .function = function, .out = compiled, .scope.function = function};
    mark(&compiler, function->place);
    EMIT(&compiler, 0x55);             /* push rbp */
    EMIT(&compiler, 0x48, 0x89, 0xe5); /* mov rbp, rsp */
    EMIT(&compiler, 0x48, 0x81, 0xec); /* sub rsp, ... */
    size_t after_frame_size = emit_i32(&compiler, 0);
    for (unsigned i = 0; i < function->parameter_count; i++)
        emit_keep(&compiler, argument_registers[i]);
    compile_expression(&compiler, function->body);
    mark(&compiler, function->place);
    EMIT(&compiler, 0xc9, 0xc3); /* leave; ret */
    int32_t frame_size = SLOT_SIZE * (int32_t)compiler.most_slots;
    patch(&compiler, after_frame_size, (frame_size + STACK_ALIGNMENT - 1) & -STACK_ALIGNMENT);
}
