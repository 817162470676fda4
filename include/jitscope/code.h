/* The description of one compiled function. Every protocol is translated to and from this one model.
 *
 * Only `struct jitscope_code` can grow. Ranges, line rows and inlined calls are passed in arrays, so their
 * structs will never change: a later release would add an array beside them.
 *
 * Texts end in a NUL and should be UTF-8. Other bytes, and control characters, are shown escaped.
 */
#ifndef JITSCOPE_CODE_H
#define JITSCOPE_CODE_H

#include <stddef.h>
#include <stdint.h>

/** One run of a function's machine code. */
struct jitscope_range {
    uint64_t address;  /**< Where the code runs. */
    uint64_t size;     /**< In bytes; not 0. */
    const void *bytes; /**< Where to read the code. A JIT leaves it NULL to say "at `address`". A listener
                          that is given NULL has no bytes to read. */
};

/** Says where the code from `offset` up to the next row's offset, or to the function's end, came from.
 *
 * Offsets count through the function's ranges as if they lay end to end, so they survive a move.
 * Rows are sorted by offset, and each is below the function's size: no row marks the end. Of several rows at
 * one offset, the last counts. Code before the first row has no line.
 */
struct jitscope_line {
    uint32_t offset;
    uint32_t line;        /**< From 1; 0 if the code has no source line. */
    uint32_t column;      /**< From 1; 0 if unknown. */
    uint32_t inline_call; /**< The innermost inlined call that the code belongs to, as its position in
                               `inline_calls` counted from 1; 0 for the function's own code. */
    const char *file;     /**< NULL for the file of that inlined function, or of the function itself. */
};

/** A call that was inlined. The line rows say which code is its own. */
struct jitscope_inline_call {
    const char *name;      /**< The function that was called. */
    const char *file;      /**< Where that function is defined; NULL for its caller's file. */
    uint32_t line;         /**< The first line of its definition; 0 if unknown. */
    uint32_t parent;       /**< The inlined call that made this one, counted from 1 and earlier in the array;
                                0 if the function itself made it. */
    const char *call_file; /**< Where the call is written; NULL for its caller's file. */
    uint32_t call_line;    /**< 0 if unknown. */
    uint32_t call_column;  /**< 0 if unknown. */
};

enum jitscope_code_flags {
    /** The code may have run before this report, so earlier samples at its addresses are its own if nothing
       else names them. */
    JITSCOPE_CODE_REPORTED_LATE = 1 << 0,
    /** The code cannot be read from this process. Only ranges with `bytes` of their own are copied. */
    JITSCOPE_CODE_UNREADABLE = 1 << 1,
};

/** One compilation of one function. Zero the struct first: only `struct_size`, the name and the code's place
 * are required.
 */
struct jitscope_code {
    size_t struct_size; /**< `sizeof(struct jitscope_code)`. Later releases only append fields. */
    const char *name;   /**< As reports should show it; not empty. */

    /** The code's place: either `start` and `size`, or `ranges`, which do not overlap and begin with the one
       that holds the entry point. Listeners are always given `ranges`. */
    const void *start;
    size_t size;
    const struct jitscope_range *ranges;
    size_t range_count;

    const char *module; /**< Groups functions in reports: an engine, a script or a library. */
    const char *tier;   /**< Tells compilations of one function apart, such as "baseline" or "optimised". */
    const char *file;   /**< Where the function is defined. */
    uint32_t line;      /**< The first line of its definition; 0 if unknown. */
    uint32_t flags;     /**< Any of `enum jitscope_code_flags`. */

    const struct jitscope_line *lines;
    size_t line_count;
    const struct jitscope_inline_call *inline_calls;
    size_t inline_call_count;

    /** Unwind data in `.eh_frame` format: what `__register_frame` takes. Code that keeps frame pointers needs
        none. */
    const void *eh_frame;
    size_t eh_frame_size;
    uint64_t eh_frame_address; /**< The address that its pc-relative fields assume; 0 for where it lies. */
};

#endif
