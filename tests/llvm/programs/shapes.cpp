/* What C++ asks of a JIT: constructors, destructors, virtual calls, exceptions, threads and thread-local
 * storage. */
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "moved.h"

namespace {

class Noisy {
    const char *name;

  public:
    explicit Noisy(const char *own_name) : name(own_name) {
        printf("make %s\n", name);
    }
    ~Noisy() {
        printf("drop %s\n", name);
    }
};

Noisy global("global");
__attribute__((init_priority(200))) Noisy early("early");

__attribute__((destructor)) void last() {
    puts("last");
}

struct Shape {
    virtual long area(long scale) const = 0;
};

struct Square : Shape {
    long area(long scale) const override {
        if (scale % 1024 == 0)
            throw std::range_error("too round");
        return scale * scale;
    }
};

class Unwound {
    long &count;

  public:
    explicit Unwound(long &own_count) : count(own_count) {}
    ~Unwound() {
        count++;
    }
};

const Square square;
const Shape *volatile shape = &square;

/* Ends by throwing out of a loop that has changed tiers, through the frames of both. */
__attribute__((noinline)) void measure(long &unwound) {
    Unwound guard(unwound);
    watch watch{};
    const long first = shape->area(3);
    long scale = 0, caught = 0;
    do {
        try {
            scale++;
            CHECK(shape->area(scale) == scale * scale && first == 9);
        } catch (const std::range_error &) {
            caught++;
        }
    } while (keep_going(&watch));
    CHECK(caught == scale / 1024);
    static Noisy local("local");
    throw std::runtime_error("finished");
}

void work() {
    static std::once_flag once;
    std::call_once(once, [] { puts("once"); });
    thread_local Noisy own("thread");
    long unwound = 0;
    try {
        measure(unwound);
    } catch (const std::exception &error) {
        printf("%s after %ld\n", error.what(), unwound);
    }
}

} // namespace

int main(int argc, char **argv) {
    must_move = argc > 1 && strcmp(argv[1], "wait") == 0;
    std::thread(work).join();
    return 42;
}
