/* Follows the jitdumps that processes announce, as perf asks, by mapping them. */
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/process/process.h"
#include "profiler/recorder/source.h"
#include "profiler/sources/dump_reader.h"

/* A dump carries its own times, so there is no hurry. */
#define POLL_INTERVAL (9 * JITSCOPE_MILLISECOND)

/* How far a time may lie outside its process's life and still be taken for our own clock's. */
#define CLOCK_TOLERANCE JITSCOPE_SECOND

struct writer {
    pid_t pid;
    pid_t inner_pid;
};

struct dump {
    struct dumps *dumps;
    struct jitscope_dump_reader reader;
    struct stat identity;
    struct writer opener;
    JITSCOPE_ARRAY(struct writer) writers; /* the opener and its forks, while they live */
    uint64_t not_before;
    uint64_t last_arrival; /* when records were last found, for a dump whose times are of no use */
    bool got_records;
};

struct dumps {
    struct jitscope_recorder *recorder;
    JITSCOPE_ARRAY(struct dump *) open;
    struct jitscope_buffer scratch;
    uint64_t now;
    uint64_t last_poll;
};

static struct jitscope_stamp stamp_of(struct dump *dump, uint32_t inner_pid, uint64_t time) {
    struct jitscope_stamp stamp = {dump->opener.pid, JITSCOPE_ROUTE_JITDUMP, time, 0};
    for (size_t i = 0; i < dump->writers.count; i++)
        if (dump->writers.items[i].inner_pid == (pid_t)inner_pid)
            stamp.pid = dump->writers.items[i].pid;
    uint64_t now = dump->dumps->now;
    /* The processor's counter, the wall clock, or the clock of a time namespace. */
    if (time > now + CLOCK_TOLERANCE || time + CLOCK_TOLERANCE < dump->not_before) {
        stamp.time = now;
        stamp.uncertainty = now - JITSCOPE_MIN(dump->last_arrival, now);
    }
    dump->got_records = true;
    return stamp;
}

static uint64_t on_load(void *context, uint32_t pid, uint64_t time, const struct jitscope_code *code,
                        const struct jitscope_compiler_info *info) {
    struct dump *dump = context;
    struct jitscope_stamp stamp = stamp_of(dump, pid, time);
    return jitscope_recorder_load_code(dump->dumps->recorder, &stamp, code, info);
}

static void on_move(void *context, uint32_t pid, uint64_t time, uint64_t id, uint64_t address) {
    struct dump *dump = context;
    struct jitscope_stamp stamp = stamp_of(dump, pid, time);
    jitscope_recorder_move_code(dump->dumps->recorder, &stamp, id, &address, 1);
}

static const struct jitscope_dump_listener listener = {on_load, on_move};

static void *create(struct jitscope_recorder *recorder) {
    struct dumps *dumps = jitscope_must_allocate(1, sizeof *dumps);
    dumps->recorder = recorder;
    return dumps;
}

static void destroy(void *source) {
    struct dumps *dumps = source;
    free(dumps->open.items);
    jitscope_buffer_free(&dumps->scratch);
    free(dumps);
}

static void add_writer(struct dump *dump, const struct jitscope_process *process) {
    JITSCOPE_MUST_APPEND(&dump->writers, (struct writer){process->pid, process->inner_pid});
}

static struct writer *find_writer(const struct dump *dump, pid_t pid) {
    for (size_t i = 0; i < dump->writers.count; i++)
        if (dump->writers.items[i].pid == pid)
            return &dump->writers.items[i];
    return NULL;
}

static struct dump *find_dump(const struct dumps *dumps, const struct stat *identity) {
    for (size_t i = 0; i < dumps->open.count; i++) {
        struct dump *dump = dumps->open.items[i];
        if (dump->identity.st_dev == identity->st_dev && dump->identity.st_ino == identity->st_ino)
            return dump;
    }
    return NULL;
}

static void follow(struct dumps *dumps, const struct jitscope_process *process, const char *path, int fd,
                   const struct stat *identity) {
    struct dump *dump = find_dump(dumps, identity);
    if (dump) {
        close(fd);
    } else {
        dump = jitscope_must_allocate(1, sizeof *dump);
        *dump = (struct dump){.dumps = dumps,
                              .identity = *identity,
                              .opener = {process->pid, process->inner_pid},
                              .not_before = process->started,
                              .last_arrival = process->started};
        jitscope_dump_reader_init(&dump->reader, fd, path, &listener, dump);
        JITSCOPE_MUST_APPEND(&dumps->open, dump);
    }
    if (!find_writer(dump, process->pid))
        add_writer(dump, process);
}

static void mapped(void *source, const struct jitscope_process *process,
                   const struct jitscope_mapping *mapping, uint64_t time) {
    (void)time;
    struct dumps *dumps = source;
    if (!jitscope_mapping_is_jitdump(mapping))
        return;
    int fd = jitscope_process_open_mapping(process, mapping);
    if (fd < 0) /* the recorder tells of every mapped file that cannot be read */
        return;
    struct stat identity;
    if (fstat(fd, &identity) == 0 && jitscope_process_owns(process, &identity)) {
        follow(dumps, process, mapping->path, fd, &identity);
        return;
    }
    jitscope_recorder_note(dumps->recorder, "%s was not used, because the profiled user does not own it.",
                           mapping->path);
    close(fd);
}

static void forked(void *source, const struct jitscope_process *process,
                   const struct jitscope_process *parent) {
    struct dumps *dumps = source;
    for (size_t i = 0; i < dumps->open.count; i++)
        if (find_writer(dumps->open.items[i], parent->pid))
            add_writer(dumps->open.items[i], process);
}

static void close_dump(struct dump *dump) {
    if (dump->reader.damage)
        jitscope_recorder_note(dump->dumps->recorder, "%s", dump->reader.damage);
    jitscope_dump_reader_free(&dump->reader);
    free(dump->writers.items);
    free(dump);
}

/* A dump is followed across an exec, since the new program may well write to the same file. */
static void process_ended(void *source, const struct jitscope_process *process, uint64_t time, bool exited) {
    (void)time;
    struct dumps *dumps = source;
    dumps->now = jitscope_clock_now();
    for (size_t i = dumps->open.count; i-- > 0;) {
        struct dump *dump = dumps->open.items[i];
        struct writer *writer = find_writer(dump, process->pid);
        if (!writer)
            continue;
        bool is_last = exited && dump->writers.count == 1;
        jitscope_dump_reader_catch_up(&dump->reader, is_last && !process->outlives_recording,
                                      &dumps->scratch);
        if (exited)
            *writer = dump->writers.items[--dump->writers.count];
        if (is_last) {
            close_dump(dump);
            dumps->open.items[i] = dumps->open.items[--dumps->open.count];
        }
    }
}

static void poll_dumps(void *source, uint64_t now) {
    struct dumps *dumps = source;
    if (now - dumps->last_poll < POLL_INTERVAL)
        return;
    dumps->now = dumps->last_poll = now;
    for (size_t i = 0; i < dumps->open.count; i++) {
        struct dump *dump = dumps->open.items[i];
        dump->got_records = false;
        jitscope_dump_reader_poll(&dump->reader, now, &dumps->scratch);
        if (dump->got_records)
            dump->last_arrival = now;
    }
}

const struct jitscope_source_type jitscope_jitdump_source = {.create = create,
                                                             .destroy = destroy,
                                                             .forked = forked,
                                                             .mapped = mapped,
                                                             .process_ended = process_ended,
                                                             .poll = poll_dumps};
