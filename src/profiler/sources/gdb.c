/* Reads the lists that JITs keep for GDB out of their running processes. GDB hears of each change through a
 * breakpoint. We poll instead, which never stops the program and leaves it free to be debugged. */
#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "object/variable.h"
#include "profiler/process/process.h"
#include "profiler/recorder/source.h"
#include "profiler/sources/gdb_list.h"

#define DESCRIPTOR_NAME "__jit_debug_descriptor"
#define LOOK_INTERVAL (10 * JITSCOPE_MILLISECOND)

/* When new code takes the place of old, the samples between two looks could be either's. So a JIT that has
   done that is watched more closely for a while, although each look wakes the whole recorder. */
#define CLOSE_INTERVAL JITSCOPE_MILLISECOND
#define CLOSE_WATCH (250 * JITSCOPE_MILLISECOND)

/* A JIT that shuts down frees its entries while they are still listed, which is not worth a note. */
#define REFUSAL_DELAY (50 * JITSCOPE_MILLISECOND)
enum { MOST_REFUSALS = 8 };

struct binary {
    bool has_descriptor;
    struct jitscope_variable descriptor;
};

/* A process has a list for each of its files that holds a JIT. */
struct watched {
    struct jitscope_recorder *recorder;
    pid_t pid;
    struct jitscope_gdb_list list;
    uint64_t closely_until;
    bool has_made_code;
    const char *refusals[MOST_REFUSALS]; /* causes that have yet to be noted */
    size_t refusal_count;
    uint64_t refusals_due;
};

struct gdb_source {
    struct jitscope_recorder *recorder;
    int timer_fd;
    bool timer_runs;
    JITSCOPE_ARRAY(struct watched) watched;
    JITSCOPE_ARRAY(struct binary) binaries;
    struct jitscope_table binary_positions; /* by a hash of the file's identity, counted from 1 */
};

static bool read_process(void *context, uint64_t address, void *bytes, size_t size) {
    const struct watched *watched = context;
    size_t count = jitscope_process_read_memory(watched->pid, address, bytes, size);
    /* Compilers have a list too, but only a JIT has code that goes unnamed. */
    if (size > 0 && count == 0 && errno != EFAULT && errno != ESRCH && watched->has_made_code)
        jitscope_recorder_note(watched->recorder,
                               "What a JIT keeps for GDB could not be read (%s), so its code may be unnamed. "
                               "That needs the right to ptrace it.",
                               strerror(errno));
    return count == size;
}

static uint64_t load(void *context, const void *image, size_t size, uint64_t since) {
    const struct watched *watched = context;
    uint64_t now = jitscope_clock_now();
    struct jitscope_stamp stamp = {watched->pid, JITSCOPE_ROUTE_GDB, now, now - JITSCOPE_MIN(since, now)};
    return jitscope_recorder_load_object(watched->recorder, &stamp, "GDB entry",
                                         &(struct jitscope_object){.bytes = image, .size = size});
}

static void unload(void *context, uint64_t id) {
    const struct watched *watched = context;
    struct jitscope_stamp stamp = {watched->pid, JITSCOPE_ROUTE_GDB, jitscope_clock_now(), 0};
    jitscope_recorder_unload(watched->recorder, &stamp, id);
}

static void refuse(void *context, const char *cause) {
    struct watched *watched = context;
    size_t i = 0;
    while (i < watched->refusal_count && watched->refusals[i] != cause)
        i++;
    if (watched->refusal_count == 0)
        watched->refusals_due = jitscope_clock_now() + REFUSAL_DELAY;
    if (i == watched->refusal_count && i < MOST_REFUSALS)
        watched->refusals[watched->refusal_count++] = cause;
}

static void note_refusals(struct watched *watched) {
    for (size_t i = 0; i < watched->refusal_count; i++)
        jitscope_recorder_note(
            watched->recorder,
            "An entry that a JIT made for GDB was passed over (%s), so its code may be unnamed.",
            watched->refusals[i]);
    watched->refusal_count = 0;
}

static const struct jitscope_gdb_host host = {read_process, load, unload, refuse};

static void *create(struct jitscope_recorder *recorder) {
    struct gdb_source *gdb = jitscope_must_allocate(1, sizeof *gdb);
    gdb->recorder = recorder;
    gdb->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    jitscope_recorder_watch(recorder, gdb->timer_fd); /* without it, the recorder's own tick still comes */
    return gdb;
}

static void destroy(void *source) {
    struct gdb_source *gdb = source;
    close(gdb->timer_fd);
    free(gdb->watched.items);
    free(gdb->binaries.items);
    jitscope_table_free(&gdb->binary_positions);
    free(gdb);
}

/* The time tells a program from the one that was later written over it. */
static uint64_t identity_of(const struct jitscope_mapping *mapping) {
    struct stat status = {0};
    stat(mapping->path, &status);
    const uint64_t identity[] = {mapping->device, mapping->inode, jitscope_clock_nanoseconds(status.st_mtim),
                                 jitscope_hash_text(mapping->path)};
    return jitscope_hash_bytes(identity, sizeof identity);
}

/* NULL if the mapping is not of an ELF file. */
static const struct binary *binary_of(struct gdb_source *gdb, const struct jitscope_process *process,
                                      const struct jitscope_mapping *mapping) {
    if (!jitscope_mapping_has_file(mapping))
        return NULL;
    uint64_t identity = identity_of(mapping), position = jitscope_table_get(&gdb->binary_positions, identity);
    if (!position) {
        int fd = jitscope_process_open_mapping(process, mapping);
        struct jitscope_elf *image;
        if (fd < 0 || jitscope_elf_open_file(fd, mapping->path, NULL, &image) < 0)
            return NULL;
        struct binary binary = {0};
        binary.has_descriptor = jitscope_elf_find_variable(
            image, DESCRIPTOR_NAME, sizeof(struct jitscope_gdb_descriptor), &binary.descriptor);
        jitscope_elf_close(image);
        JITSCOPE_MUST_APPEND(&gdb->binaries, binary);
        position = gdb->binaries.count;
        jitscope_must_succeed(jitscope_table_put(&gdb->binary_positions, identity, position));
    }
    return &gdb->binaries.items[position - 1];
}

static void watch(struct gdb_source *gdb, pid_t pid, struct jitscope_gdb_list list) {
    for (size_t i = 0; i < gdb->watched.count; i++)
        if (gdb->watched.items[i].pid == pid && gdb->watched.items[i].list.address == list.address)
            return;
    JITSCOPE_MUST_APPEND(&gdb->watched,
                         (struct watched){.recorder = gdb->recorder, .pid = pid, .list = list});
}

static void mapped(void *source, const struct jitscope_process *process,
                   const struct jitscope_mapping *mapping, uint64_t time) {
    (void)time; /* a sampler may notice a mapping only after the JIT in it has been at work */
    struct gdb_source *gdb = source;
    const struct binary *binary = binary_of(gdb, process, mapping);
    for (size_t i = 0; !binary && *mapping->path != '[' && i < gdb->watched.count; i++)
        if (gdb->watched.items[i].pid == process->pid)
            gdb->watched.items[i].has_made_code = true;
    if (!binary || !binary->has_descriptor)
        return;
    uint64_t anchor = binary->descriptor.anchor - mapping->file_offset;
    if (anchor < mapping->size)
        watch(gdb, process->pid,
              jitscope_gdb_list_at(mapping->start + anchor + binary->descriptor.distance, process->started));
}

static void forked(void *source, const struct jitscope_process *process,
                   const struct jitscope_process *parent) {
    struct gdb_source *gdb = source;
    for (size_t i = gdb->watched.count; i-- > 0;) {
        if (gdb->watched.items[i].pid != parent->pid)
            continue;
        struct jitscope_gdb_list list =
            jitscope_gdb_list_inherit(&gdb->watched.items[i].list, process->started);
        JITSCOPE_MUST_APPEND(&gdb->watched,
                             (struct watched){.recorder = gdb->recorder, .pid = process->pid, .list = list});
    }
}

static void process_ended(void *source, const struct jitscope_process *process, uint64_t time, bool exited) {
    (void)time, (void)exited;
    struct gdb_source *gdb = source;
    for (size_t i = gdb->watched.count; i-- > 0;) {
        if (gdb->watched.items[i].pid == process->pid) {
            if (process->outlives_recording)
                note_refusals(&gdb->watched.items[i]);
            jitscope_gdb_list_free(&gdb->watched.items[i].list);
            gdb->watched.items[i] = gdb->watched.items[--gdb->watched.count];
        }
    }
}

/* An interval of 0 stops it. Setting a timer also makes it unreadable again. */
static void set_timer(struct gdb_source *gdb, long interval) {
    if (interval || gdb->timer_runs)
        timerfd_settime(gdb->timer_fd, 0, &(struct itimerspec){.it_value.tv_nsec = interval}, NULL);
    gdb->timer_runs = interval != 0;
}

static void poll_lists(void *source, uint64_t now) {
    struct gdb_source *gdb = source;
    bool watches_closely = false;
    for (size_t i = 0; i < gdb->watched.count; i++) {
        struct watched *watched = &gdb->watched.items[i];
        uint64_t looked = watched->list.looked;
        bool is_due = now > looked && (looked < watched->closely_until || now - looked >= LOOK_INTERVAL);
        if (is_due && jitscope_gdb_list_look(&watched->list, &host, watched, now))
            watched->closely_until = now + CLOSE_WATCH;
        if (now >= watched->refusals_due)
            note_refusals(watched);
        watches_closely |= now < watched->closely_until;
    }
    long interval = watches_closely ? CLOSE_INTERVAL : LOOK_INTERVAL;
    set_timer(gdb, gdb->watched.count ? interval : 0);
}

const struct jitscope_source_type jitscope_gdb_source = {.create = create,
                                                         .destroy = destroy,
                                                         .forked = forked,
                                                         .mapped = mapped,
                                                         .process_ended = process_ended,
                                                         .poll = poll_lists};
