#include "pgo/runtime/module/continuous.h"

#include <pthread.h>

#include "format/pgo/live_profile.h"
#include "pgo/runtime/file_stream.h"
#include "pgo/runtime/kernel.h"
#include "pgo/runtime/module/pool.h"
#include "pgo/runtime/rewrite.h"
#include "pgo/runtime/shards.h"

bool jitscope_continuous_is_possible(const struct jitscope_raw_image *image) {
    return JITSCOPE_IS_DEFINED(__llvm_profile_counter_bias) &&
           (!image->bitmap.size || JITSCOPE_IS_DEFINED(__llvm_profile_bitmap_bias));
}

static void count_at(const struct jitscope_raw_image *image, const uint8_t *counters, const uint8_t *bitmap) {
    __llvm_profile_counter_bias += (intptr_t)counters - (intptr_t)image->counters.data;
    if (image->bitmap.size)
        __llvm_profile_bitmap_bias += (intptr_t)bitmap - (intptr_t)image->bitmap.data;
}

/* A process that dies here must not spoil the file for the modules before. So the room is first declared as a
 * chunk to skip, and the profile's first bytes replace that declaration last. */
static int write_profile_at(const struct jitscope_turn *turn, uint64_t offset,
                            const struct jitscope_buffer *profile) {
    struct jitscope_cell_chunk skip = jitscope_cell_chunk_to_skip(profile->size);
    int marked = jitscope_turn_swap_magic(turn, JITSCOPE_PROFRAW_MAGIC_64, JITSCOPE_LIVE_MAGIC);
    int result = marked < 0 ? marked : jitscope_turn_write_at(turn, offset, &skip, sizeof skip);
    if (result == 0)
        result = jitscope_turn_write_at(turn, offset + sizeof skip, profile->data + sizeof skip,
                                        profile->size - sizeof skip);
    if (result == 0)
        result = jitscope_turn_write_at(turn, offset, profile->data, sizeof skip);
    if (result == 0 && marked)
        result = jitscope_turn_swap_magic(turn, JITSCOPE_LIVE_MAGIC, JITSCOPE_PROFRAW_MAGIC_64);
    return result < 0 ? result : 0;
}

/* Returns the profile's offset. It is written last, so that a failure leaves only zeros. */
static int64_t add_profile(struct jitscope_turn *turn, const struct jitscope_raw_image *image,
                           const struct jitscope_buffer *profile) {
    int64_t offset = jitscope_turn_extend(turn, getpagesize(), profile->size);
    long address = offset < 0 ? offset : jitscope_kernel_map(profile->size, turn->fd, offset);
    if (address < 0)
        return address;
    uint8_t *mapped = (uint8_t *)address;
    int result = write_profile_at(turn, offset, profile);
    if (result < 0) {
        munmap(mapped, profile->size);
        return result;
    }
    count_at(image, mapped + jitscope_raw_image_counters_offset(image),
             mapped + jitscope_raw_image_bitmap_offset(image));
    return offset;
}

/* Returns the profile's offset. */
static int64_t enter_file(const char *path, const struct jitscope_raw_image *image,
                          const struct jitscope_buffer *profile, struct jitscope_live_file *file) {
    struct jitscope_turn turn;
    int64_t result = jitscope_live_file_enter(path, file, &turn);
    if (result < 0)
        return result;
    bool is_new = turn.status.st_size == 0;
    if ((result = add_profile(&turn, image, profile)) < 0)
        jitscope_live_file_leave(file);
    if (result < 0 && is_new)
        unlink(path);
    jitscope_turn_end(&turn);
    return result;
}

/* Values from before now are in the profile that was just written, so their cells are dropped. */
static void move_store(struct jitscope_cell_store *store, const struct jitscope_raw_image *image,
                       const struct jitscope_live_file *file, uint64_t profile_offset) {
    store->pattern = (struct jitscope_cell_chunk){.owner = JITSCOPE_CHUNK_OF_MODULE,
                                                  .profile_offset = profile_offset,
                                                  .records_address = (uintptr_t)image->records.data};
    JITSCOPE_STORE(store->file, file);
    jitscope_cell_store_drop_cells(store);
}

int jitscope_continuous_start(const struct jitscope_raw_image *image, const char *path,
                              struct jitscope_cell_store *store, struct jitscope_live_file *file) {
    struct jitscope_buffer profile = {0};
    struct jitscope_byte_stream stream = jitscope_byte_stream_into(&profile);
    struct jitscope_sum sum;
    jitscope_sum_start(image, store, &sum);
    int result = jitscope_sum_write(&sum, &stream);
    jitscope_sum_free(&sum);
    if (result == 0)
        result = -pthread_atfork(NULL, NULL, jitscope_shards_forget);
    int64_t offset = result < 0 ? result : enter_file(path, image, &profile, file);
    if (offset >= 0)
        move_store(store, image, file, offset);
    jitscope_buffer_free(&profile);
    return offset < 0 ? offset : 0;
}

/* Without locks, processes that start together may each append a profile. All of them count in the first. */
static int fill_new_pool(const struct jitscope_raw_image *image, const struct jitscope_turn *turn,
                         const char *path) {
    struct jitscope_sum sum;
    int result = jitscope_sum_start_empty(image, &sum);
    if (result == 0)
        result = turn->is_locked ? jitscope_file_rewrite(turn, path, jitscope_sum_write, &sum)
                                 : jitscope_pool_append(&sum, path);
    jitscope_sum_free(&sum);
    return result;
}

static int map_pool(const struct jitscope_raw_image *image, int fd, bool adds_counts_so_far) {
    struct stat status;
    long address = fstat(fd, &status) < 0 ? -errno : jitscope_kernel_map(status.st_size, fd, 0);
    if (address < 0)
        return address;
    struct jitscope_reader reader = jitscope_reader_over((void *)address, status.st_size);
    struct jitscope_raw_image shared;
    if (!jitscope_raw_image_read(&reader, &shared) || !jitscope_raw_image_matches(&shared, image)) {
        munmap((void *)address, status.st_size);
        return -EBADMSG;
    }
    if (adds_counts_so_far)
        jitscope_raw_image_add_counts(image, (uint8_t *)shared.counters.data, (uint8_t *)shared.bitmap.data);
    count_at(image, shared.counters.data, shared.bitmap.data);
    return 0;
}

int jitscope_continuous_share(const struct jitscope_raw_image *image, const char *path) {
    for (;;) {
        struct jitscope_turn turn;
        int result = jitscope_turn_begin(path, O_RDWR | O_CREAT, &turn);
        if (result < 0)
            return result;
        bool is_new = S_ISREG(turn.status.st_mode) && turn.status.st_size == 0;
        result = is_new ? fill_new_pool(image, &turn, path) : map_pool(image, turn.fd, true);
        jitscope_turn_end(&turn);
        if (result < 0 || !is_new)
            return result;
    }
}

int jitscope_continuous_share_open(const struct jitscope_raw_image *image, FILE *file,
                                   bool adds_counts_so_far) {
    int fd = fileno(file);
    jitscope_open_file_lock(fd, F_WRLCK);
    struct jitscope_sum sum;
    struct stat status;
    int result = jitscope_sum_start_empty(image, &sum);
    if (result == 0 && fstat(fd, &status) == 0 && status.st_size == 0)
        result = jitscope_file_overwrite(fd, jitscope_sum_write, &sum);
    if (result == 0)
        result = map_pool(image, fd, adds_counts_so_far);
    jitscope_sum_free(&sum);
    jitscope_open_file_lock(fd, F_UNLCK);
    return result;
}

struct pool_merge {
    struct jitscope_sum sum;
    const struct jitscope_turn *live_turn;
    void *live_mapping;
};

/* By a system call where possible, as a death cannot split that. */
static int set_first_block(const struct pool_merge *merge, const struct jitscope_cell_chunk *block) {
    if (merge->live_turn->fd >= 0)
        return jitscope_turn_write_at(merge->live_turn, 0, block, sizeof *block);
    memcpy(merge->live_mapping, block, sizeof *block);
    return 0;
}

/* No one step can both replace the pool and remove the live file. Replacing is the slow one, so the live file
 * is made to read as empty just before it: a process that is killed meanwhile is then not counted twice. */
static int write_sum_and_hide_live_file(void *context, struct jitscope_byte_stream *stream) {
    struct pool_merge *merge = context;
    struct jitscope_cell_chunk skip = jitscope_cell_chunk_to_skip(merge->live_turn->status.st_size);
    int result = jitscope_sum_write(&merge->sum, stream);
    return result < 0 ? result : set_first_block(merge, &skip);
}

static int move_to_pool(const struct jitscope_raw_image *image, const struct jitscope_buffer *raw,
                        const struct jitscope_turn *turn, void *live, const char *pool) {
    struct pool_merge merge = {.live_turn = turn, .live_mapping = live};
    struct jitscope_cell_chunk first_block = *(const struct jitscope_cell_chunk *)live;
    int result = jitscope_sum_start_empty(image, &merge.sum);
    if (result == 0)
        result = jitscope_sum_add(&merge.sum, raw->data, raw->size);
    if (result == 0)
        result = jitscope_pool_rewrite(&merge.sum, pool, write_sum_and_hide_live_file, &merge);
    if (result < 0)
        set_first_block(&merge, &first_block);
    jitscope_sum_free(&merge.sum);
    return result < 0 ? result : 0;
}

static int make_standard(const struct jitscope_raw_image *image, struct jitscope_turn *turn, const char *path,
                         const char *pool) {
    size_t size = turn->status.st_size;
    long address = size ? jitscope_kernel_map(size, turn->fd, 0) : 0;
    if (address <= 0)
        return address;
    void *live = (void *)address;
    jitscope_turn_spare_descriptor(turn);
    int result = 0;
    struct jitscope_buffer raw = {0};
    if (pool || jitscope_live_recognise(live, size)) {
        result = jitscope_live_convert(live, size, NULL, &raw);
        if (result == 0)
            result = pool ? move_to_pool(image, &raw, turn, live, pool)
                          : jitscope_file_replace(path, jitscope_contents_of_buffer, &raw);
    }
    if (result == 0 && pool)
        unlink(path);
    jitscope_buffer_free(&raw);
    munmap(live, size);
    return result;
}

int jitscope_continuous_finish(const struct jitscope_raw_image *image, struct jitscope_live_file *file,
                               const char *pool) {
    struct jitscope_turn turn;
    int result = jitscope_live_file_turn(file, &turn);
    jitscope_live_file_leave(file);
    /* Whoever moved or removed the file has what was counted. */
    if (result < 0)
        return result == -ENOENT || result == -ESTALE ? 0 : result;
    if (!turn.is_locked)
        result = -ENOLCK;
    else if (!jitscope_turn_finds_others(&turn))
        result = make_standard(image, &turn, file->path, pool);
    jitscope_turn_end(&turn);
    return result;
}
