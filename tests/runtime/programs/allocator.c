/* An instrumented malloc, which makes an indirect call. It runs before any constructor, in new threads, and
 * while the profile is written. Prints how many of those calls the program itself made. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { ALLOCATIONS = 1000 };

void *__libc_malloc(size_t size);

static _Thread_local int depth;

static void *take_own(size_t size) {
    return __libc_malloc(size);
}

static void *take_others(size_t size) {
    return __libc_malloc(size);
}

static _Thread_local void *(*volatile take)(size_t) = take_others;

__attribute__((noinline)) void *malloc(size_t size) {
    if (depth++)
        abort();
    void *memory = take(size);
    depth--;
    return memory;
}

static void *allocate(void *unused) {
    take = take_own;
    for (int i = 0; i < ALLOCATIONS; i++) {
        void *volatile memory = malloc(1);
        free(memory);
    }
    take = take_others;
    return unused;
}

static void allocate_first(void) {
    allocate(NULL);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_constructors)(void) = allocate_first;

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, allocate, NULL);
    pthread_join(thread, NULL);
    allocate(NULL);
    printf("%d\n", 3 * ALLOCATIONS);
    return 0;
}
