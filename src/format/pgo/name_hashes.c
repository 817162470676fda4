/* Each step of MD5 (RFC 1321) waits for the one before, so one name cannot keep a processor busy. Here every
 * lane of a vector works on a name of its own, and takes the next name when it is done. */
#include "format/pgo/name_hashes.h"

#include <endian.h>
#include <stdbool.h>
#include <string.h>

enum { BLOCK_SIZE = 64, BLOCK_WORDS = 16, STATE_WORDS = 4, ROUNDS = 4, WORD_BITS = 32, END_MARK = 0x80 };

/* Several vectors take turns, so that one has work while another waits. */
enum { VECTOR_LANES = 8, VECTORS = 3, LANES = VECTORS * VECTOR_LANES };

typedef uint32_t vector __attribute__((vector_size(VECTOR_LANES * sizeof(uint32_t))));

/* The same word of every lane. */
union row {
    vector vectors[VECTORS];
    uint32_t lanes[LANES];
};

/* A name is padded with a mark, zeros and its length in bits, up to the end of a block. */
struct job {
    struct jitscope_hashed_name *name;
    size_t offset;                /* of the next block */
    size_t whole_size, size;      /* of the blocks that are all name, and of all */
    uint8_t tail[3 * BLOCK_SIZE]; /* room to spill into, and then the other blocks */
};

struct hasher {
    union row state[STATE_WORDS], block[BLOCK_WORDS];
    struct job jobs[LANES];
};

static const uint32_t first_state[STATE_WORDS] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};

static const uint32_t sines[ROUNDS * BLOCK_WORDS] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};

static const struct {
    uint8_t first_word, word_stride, rotations[STATE_WORDS];
} rounds[ROUNDS] = {
    {0, 1, {7, 12, 17, 22}}, {1, 5, {5, 9, 14, 20}}, {5, 3, {4, 11, 16, 23}}, {0, 7, {6, 10, 15, 21}}};

/* Unrolled, so that the tables become constants. */
__attribute__((always_inline)) static inline void mix_block(struct hasher *hasher) {
    union row state[STATE_WORDS];
    memcpy(state, hasher->state, sizeof state);
#pragma GCC unroll 64
    for (unsigned step = 0; step < ROUNDS * BLOCK_WORDS; step++) {
        unsigned round = step / BLOCK_WORDS, rotation = rounds[round].rotations[step % STATE_WORDS];
        unsigned word = (rounds[round].first_word + step * rounds[round].word_stride) % BLOCK_WORDS;
        unsigned target = (STATE_WORDS - step % STATE_WORDS) % STATE_WORDS;
#pragma GCC unroll 4
        for (unsigned i = 0; i < VECTORS; i++) {
            vector b = state[(target + 1) % STATE_WORDS].vectors[i],
                   c = state[(target + 2) % STATE_WORDS].vectors[i],
                   d = state[(target + 3) % STATE_WORDS].vectors[i];
            vector sum = state[target].vectors[i] + hasher->block[word].vectors[i] + sines[step];
            if (round == 0)
                sum += d ^ (b & (c ^ d));
            else if (round == 1)
                sum += (c & ~d) + (b & d);
            else if (round == 2)
                sum += b ^ (c ^ d);
            else
                sum += c ^ (b | ~d);
            state[target].vectors[i] = b + (sum << rotation | sum >> (WORD_BITS - rotation));
        }
    }
    for (unsigned word = 0; word < STATE_WORDS; word++)
        for (unsigned i = 0; i < VECTORS; i++)
            hasher->state[word].vectors[i] += state[word].vectors[i];
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void mix_block_with_avx2(struct hasher *hasher) {
    mix_block(hasher);
}
#endif

static void mix_all_lanes(struct hasher *hasher) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        mix_block_with_avx2(hasher);
        return;
    }
#endif
    mix_block(hasher);
}

/* Copies of a fixed size spare the processor a guess at every name's length. */
static void start_name(struct hasher *hasher, unsigned lane, struct jitscope_hashed_name *name) {
    struct job *job = &hasher->jobs[lane];
    size_t rest = name->size % BLOCK_SIZE;
    job->name = name;
    job->offset = 0;
    job->whole_size = name->size - rest;
    job->size = (name->size + sizeof(uint64_t)) / BLOCK_SIZE * BLOCK_SIZE + BLOCK_SIZE;
    uint8_t *tail = job->tail + BLOCK_SIZE;
    if (job->whole_size)
        memcpy(tail + rest - BLOCK_SIZE, name->text + name->size - BLOCK_SIZE, BLOCK_SIZE);
    else if (rest)
        memcpy(tail, name->text, rest);
    tail[rest] = END_MARK;
    memset(tail + rest + 1, 0, BLOCK_SIZE);
    uint64_t bits = htole64((uint64_t)name->size * 8);
    memcpy(tail + job->size - job->whole_size - sizeof bits, &bits, sizeof bits);
    for (unsigned word = 0; word < STATE_WORDS; word++)
        hasher->state[word].lanes[lane] = first_state[word];
}

/* Returns whether that was the name's last. */
static bool load_block(struct hasher *hasher, unsigned lane) {
    struct job *job = &hasher->jobs[lane];
    const uintptr_t starts[] = {(uintptr_t)job->name->text,
                                (uintptr_t)job->tail + BLOCK_SIZE - job->whole_size};
    const uint8_t *bytes = (const uint8_t *)(starts[job->offset >= job->whole_size] + job->offset);
#pragma GCC unroll 16
    for (unsigned word = 0; word < BLOCK_WORDS; word++) {
        uint32_t value;
        memcpy(&value, bytes + word * sizeof value, sizeof value);
        hasher->block[word].lanes[lane] = le32toh(value);
    }
    job->offset += BLOCK_SIZE;
    return job->offset == job->size;
}

static unsigned first_of(uint32_t lanes) {
    return __builtin_ctz(lanes);
}

void jitscope_names_hash(struct jitscope_hashed_name *names, size_t count) {
    struct hasher hasher;
    memset(hasher.state, 0, sizeof hasher.state);
    memset(hasher.block, 0, sizeof hasher.block);
    const uint32_t all = (UINT32_C(1) << LANES) - 1; /* sets of lanes have a bit for each */
    uint32_t busy = 0;
    for (size_t started = 0; busy || started < count;) {
        for (; busy != all && started < count; busy |= busy + 1)
            start_name(&hasher, first_of(~busy), &names[started++]);
        uint32_t ending = 0;
        for (uint32_t left = busy; left; left &= left - 1)
            ending |= (uint32_t)load_block(&hasher, first_of(left)) << first_of(left);
        mix_all_lanes(&hasher);
        for (busy &= ~ending; ending; ending &= ending - 1) {
            unsigned lane = first_of(ending);
            hasher.jobs[lane].name->hash =
                (uint64_t)hasher.state[1].lanes[lane] << WORD_BITS | hasher.state[0].lanes[lane];
        }
    }
}
