#include "format/profiler/code.h"

uint64_t jitscope_code_total_size(const struct jitscope_code *code) {
    uint64_t size = 0;
    for (size_t i = 0; i < code->range_count; i++)
        size += code->ranges[i].size;
    return size;
}

bool jitscope_code_offset_of(const struct jitscope_code *code, uint64_t address, uint32_t *offset_out) {
    uint64_t before = 0;
    for (size_t i = 0; i < code->range_count; before += code->ranges[i++].size) {
        if (address - code->ranges[i].address < code->ranges[i].size) {
            *offset_out = (uint32_t)(before + address - code->ranges[i].address);
            return true;
        }
    }
    return false;
}

uint64_t jitscope_code_address_of(const struct jitscope_code *code, uint32_t offset) {
    size_t i = 0;
    uint64_t rest = offset;
    for (; i + 1 < code->range_count && rest >= code->ranges[i].size; i++)
        rest -= code->ranges[i].size;
    return code->ranges[i].address + rest;
}

const struct jitscope_line *jitscope_code_line_at(const struct jitscope_code *code, uint32_t offset) {
    size_t low = 0, high = code->line_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (code->lines[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &code->lines[low - 1] : NULL;
}

const char *jitscope_code_definition_file(const struct jitscope_code *code, uint32_t inline_call) {
    for (; inline_call; inline_call = code->inline_calls[inline_call - 1].parent)
        if (code->inline_calls[inline_call - 1].file)
            return code->inline_calls[inline_call - 1].file;
    return code->file;
}

const char *jitscope_code_call_file(const struct jitscope_code *code, uint32_t inline_call) {
    const struct jitscope_inline_call *call = &code->inline_calls[inline_call - 1];
    return call->call_file ? call->call_file : jitscope_code_definition_file(code, call->parent);
}

const char *jitscope_code_line_file(const struct jitscope_code *code, const struct jitscope_line *row) {
    return row->file ? row->file : jitscope_code_definition_file(code, row->inline_call);
}
