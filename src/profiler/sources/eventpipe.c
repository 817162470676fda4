/* Has .NET processes tell of their methods through EventPipe, which takes no variable and no file.
 *
 * One session lasts as long as the recording, and tells of each method that is compiled. Only a rundown, at
 * the end of a session, lists the older methods and the precompiled ones. A process that is killed gives
 * none, so a second session is started early on, only to be ended. */
#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/table.h"
#include "profiler/recorder/source.h"
#include "profiler/sources/eventpipe_session.h"
#include "profiler/vm/dotnet.h"

#define LONGEST_START (10 * JITSCOPE_SECOND) /* until a runtime listens */
#define EARLY_RUNDOWN_DELAY (200 * JITSCOPE_MILLISECOND)
#define LONGEST_PARTING (3 * JITSCOPE_SECOND) /* for the rundowns of all that outlive the recording */

enum { MOST_METHODS = 1 << 20, LARGEST_COPY = 64 << 10 };

/* With an id in `methods`: a rundown was the first to tell of it, and it is never freed. */
#define IS_LISTED (UINT64_C(1) << 63)

struct client {
    struct jitscope_recorder *recorder;
    struct jitscope_eventpipe_port port;
    struct jitscope_eventpipe_session lasting, early;
    bool takes_stacks;             /* its runtime is too old to leave them out */
    uint64_t ask_until;            /* for the lasting session; 0 once it has been asked for */
    uint64_t early_due;            /* 0 if that session is not to be started */
    struct jitscope_table methods; /* their ids, by address */
};

struct clients {
    struct jitscope_recorder *recorder;
    JITSCOPE_ARRAY(struct client *) list;
    uint64_t parting_until;
};

static struct jitscope_stamp stamp_of(const struct client *client,
                                      const struct jitscope_nettrace_method *method) {
    const struct jitscope_process *process = &client->port.process;
    struct jitscope_stamp stamp = {process->pid, JITSCOPE_ROUTE_EVENTPIPE, method->time, 0};
    uint64_t now = jitscope_clock_now();
    if (method->kind == JITSCOPE_NETTRACE_PRESENT) {
        stamp.time = process->started;
    } else if (stamp.time > now || stamp.time < process->started) { /* the clock of a time namespace */
        stamp.time = now;
        stamp.uncertainty = JITSCOPE_MIN(JITSCOPE_SECOND, now - process->started);
    }
    return stamp;
}

static uint64_t load(const struct client *client, const struct jitscope_nettrace_method *method) {
    struct jitscope_stamp stamp = stamp_of(client, method);
    struct jitscope_range range = {method->address, method->size, NULL};
    /* The event is a moment old, and another dynamic method may be in its place by now. */
    bool is_copied = !method->is_precompiled && !method->is_dynamic && range.size <= LARGEST_COPY;
    uint8_t *bytes = is_copied ? jitscope_must_allocate(range.size, 1) : NULL;
    if (bytes && jitscope_process_read_memory(stamp.pid, range.address, bytes, range.size) == range.size)
        range.bytes = bytes;
    char *name = jitscope_dotnet_method_name(method->type, method->name, method->signature);
    struct jitscope_code code = {.struct_size = sizeof code,
                                 .name = name,
                                 .ranges = &range,
                                 .range_count = 1,
                                 .tier = jitscope_dotnet_tier_name(method->is_precompiled, method->tier)};
    uint64_t id = jitscope_recorder_load_code(client->recorder, &stamp, &code, NULL);
    free(name);
    free(bytes);
    return id;
}

static void take_method(void *context, const struct jitscope_nettrace_method *method) {
    struct client *client = context;
    uint64_t known = jitscope_table_get(&client->methods, method->address);
    bool is_listed = method->kind == JITSCOPE_NETTRACE_PRESENT;
    if (method->kind == JITSCOPE_NETTRACE_UNLOAD) {
        struct jitscope_stamp stamp = stamp_of(client, method);
        jitscope_table_remove(&client->methods, method->address);
        jitscope_recorder_unload(client->recorder, &stamp, known & ~IS_LISTED);
    } else if (is_listed ? !known : method->is_dynamic || !(known & IS_LISTED)) {
        uint64_t id = load(client, method) | (is_listed && !method->is_dynamic ? IS_LISTED : 0);
        if (known || client->methods.count < MOST_METHODS)
            jitscope_must_succeed(jitscope_table_put(&client->methods, method->address, id));
    }
}

static void *create(struct jitscope_recorder *recorder) {
    struct clients *clients = jitscope_must_allocate(1, sizeof *clients);
    clients->recorder = recorder;
    return clients;
}

static void destroy(void *source) {
    struct clients *clients = source;
    free(clients->list.items);
    free(clients);
}

static struct client **find(const struct clients *clients, pid_t pid) {
    for (size_t i = 0; i < clients->list.count; i++)
        if (clients->list.items[i]->port.process.pid == pid)
            return &clients->list.items[i];
    return NULL;
}

/* `variables` are as in /proc/PID/environ. */
static const char *value_in(const struct jitscope_buffer *variables, const char *name_and_equals) {
    for (size_t at = 0; at < variables->size; at += jitscope_text_size((const char *)variables->data + at))
        if (jitscope_text_starts_with((const char *)variables->data + at, name_and_equals))
            return (const char *)variables->data + at + strlen(name_and_equals);
    return "";
}

/* A perf map spells signatures in another way, so a method would get two rows. */
static bool writes_perf_files(const struct jitscope_buffer *variables) {
    return strpbrk(value_in(variables, "DOTNET_PerfMapEnabled="), "123") ||
           strpbrk(value_in(variables, "COMPlus_PerfMapEnabled="), "123");
}

static void mapped(void *source, const struct jitscope_process *process,
                   const struct jitscope_mapping *mapping, uint64_t time) {
    (void)time;
    struct clients *clients = source;
    if (!jitscope_dotnet_shows_runtime(mapping->path) || find(clients, process->pid))
        return;
    struct jitscope_buffer variables = {0};
    jitscope_process_read(process->pid, "environ", &variables);
    const char *folder = value_in(&variables, "TMPDIR=");
    struct jitscope_eventpipe_port port;
    if (!writes_perf_files(&variables) &&
        jitscope_eventpipe_port_open(process, *folder ? folder : "/tmp", &port)) {
        struct client *client = jitscope_must_allocate(1, sizeof *client);
        *client = (struct client){.recorder = clients->recorder,
                                  .port = port,
                                  .lasting.trace = {.take = take_method, .context = client},
                                  .early.trace = {.take = take_method, .context = client},
                                  .ask_until = jitscope_clock_now() + LONGEST_START};
        JITSCOPE_MUST_APPEND(&clients->list, client);
    }
    jitscope_buffer_free(&variables);
}

static bool start(struct client *client, struct jitscope_eventpipe_session *session) {
    struct jitscope_diagnostics_request request = {.wants_changes = session == &client->lasting,
                                                   .omits_stacks = !client->takes_stacks};
    if (jitscope_eventpipe_session_open(session, &client->port, request))
        jitscope_recorder_watch(client->recorder, session->fd);
    return session->is_open;
}

static void read_session(struct client *client, struct jitscope_eventpipe_session *session) {
    struct jitscope_error error;
    int result = jitscope_eventpipe_session_read(session, &error);
    if (result == -ENOTSUP && !client->takes_stacks) {
        client->takes_stacks = true;
        start(client, session);
    } else if (result == -EINVAL) {
        jitscope_recorder_note(client->recorder, "What process %d sent through EventPipe is damaged: %s.",
                               (int)client->port.process.pid, error.message);
    }
}

static void poll_clients(void *source, uint64_t now) {
    struct clients *clients = source;
    for (size_t i = 0; i < clients->list.count; i++) {
        struct client *client = clients->list.items[i];
        if (now < client->ask_until && start(client, &client->lasting)) {
            client->ask_until = 0;
            client->early_due = now + EARLY_RUNDOWN_DELAY;
        }
        if (client->early_due && now >= client->early_due && client->lasting.id) {
            client->early_due = 0;
            start(client, &client->early);
        }
        read_session(client, &client->lasting);
        read_session(client, &client->early);
        jitscope_eventpipe_session_stop(&client->early, &client->port);
    }
}

/* The recording is over, so this may wait. */
static void await_rundowns(struct clients *clients, struct client *client) {
    struct jitscope_eventpipe_session *sessions[] = {&client->lasting, &client->early};
    if (!clients->parting_until)
        clients->parting_until = jitscope_clock_now() + LONGEST_PARTING;
    for (uint64_t now; (now = jitscope_clock_now()) < clients->parting_until;) {
        struct pollfd open[JITSCOPE_COUNT_OF(sessions)];
        nfds_t count = 0;
        for (size_t i = 0; i < JITSCOPE_COUNT_OF(sessions); i++) {
            read_session(client, sessions[i]);
            jitscope_eventpipe_session_stop(sessions[i], &client->port);
            if (sessions[i]->is_stopping || (sessions[i]->is_open && !sessions[i]->id))
                open[count++] = (struct pollfd){sessions[i]->fd, .events = POLLIN};
        }
        if (count == 0)
            return;
        poll(open, count, (int)((clients->parting_until - now) / JITSCOPE_MILLISECOND) + 1);
    }
}

static void process_ended(void *source, const struct jitscope_process *process, uint64_t time, bool exited) {
    (void)time, (void)exited;
    struct clients *clients = source;
    struct client **place = find(clients, process->pid);
    if (!place)
        return;
    struct client *client = *place;
    *place = clients->list.items[--clients->list.count];
    if (process->outlives_recording)
        await_rundowns(clients, client);
    read_session(client, &client->lasting);
    read_session(client, &client->early);
    jitscope_eventpipe_session_close(&client->lasting);
    jitscope_eventpipe_session_close(&client->early);
    jitscope_eventpipe_port_close(&client->port);
    jitscope_table_free(&client->methods);
    free(client);
}

const struct jitscope_source_type jitscope_eventpipe_source = {.create = create,
                                                               .destroy = destroy,
                                                               .mapped = mapped,
                                                               .process_ended = process_ended,
                                                               .poll = poll_clients};
