#include "pgo/llvm/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

void jitscope_program_free(struct jitscope_program *program) {
    jitscope_llvm_lowered_destroy(program->lowered);
    jitscope_rt_destroy(program->runtime);
    if (program->bitcode)
        LLVMDisposeMemoryBuffer(program->bitcode);
    free(program->data_layout);
    jitscope_strings_free(&program->names);
    jitscope_strings_free(&program->open_targets);
    free(program->symbols.items);
    free(program->functions.items);
    free(program->loops.items);
}

int jitscope_program_add_symbol(struct jitscope_program *program, LLVMValueRef global,
                                enum jitscope_role role) {
    const char *name = jitscope_ir_name(global);
    uint32_t number = jitscope_strings_add(&program->names, name, strlen(name));
    struct jitscope_program_symbol *symbol = number ? JITSCOPE_ARRAY_PUSH(&program->symbols) : NULL;
    if (!symbol)
        return -ENOMEM;
    *symbol = (struct jitscope_program_symbol){role, program->functions.count};
    if (role != JITSCOPE_ROLE_COUNTED)
        return 0;
    struct jitscope_program_function *function = JITSCOPE_ARRAY_PUSH(&program->functions);
    if (!function)
        return -ENOMEM;
    *function = (struct jitscope_program_function){.symbol = number};
    return 0;
}

uint32_t jitscope_program_find_symbol(const struct jitscope_program *program, LLVMValueRef global) {
    const char *name = jitscope_ir_name(global);
    return jitscope_strings_find(&program->names, name, strlen(name));
}

struct jitscope_program_function *jitscope_program_find_function(const struct jitscope_program *program,
                                                                 LLVMValueRef global) {
    uint32_t number = jitscope_program_find_symbol(program, global);
    if (!number || program->symbols.items[number - 1].role != JITSCOPE_ROLE_COUNTED)
        return NULL;
    return &program->functions.items[program->symbols.items[number - 1].function];
}

uint64_t jitscope_program_function_heat(const struct jitscope_program_function *function) {
    uint64_t heat = 0;
    for (uint32_t i = 0; i < function->counter_count; i++)
        heat += jitscope_rt_function_count(function->counters, i);
    return heat;
}

struct jitscope_ir_symbol jitscope_program_import_name(uint32_t number) {
    struct jitscope_ir_symbol symbol;
    snprintf(symbol.name, sizeof symbol.name, "jitscope.first_tier.%" PRIu32, number);
    return symbol;
}
