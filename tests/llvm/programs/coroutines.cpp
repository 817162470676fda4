/* A coroutine that was begun in one tier, and is resumed in the next. */
#include <coroutine>
#include <string>

#include "moved.h"

namespace {

struct Squares {
    struct promise_type {
        long value;
        Squares get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_always initial_suspend() {
            return {};
        }
        static std::suspend_always final_suspend() noexcept {
            return {};
        }
        std::suspend_always yield_value(long next) {
            value = next;
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
};

Squares squares() {
    const std::string kept(40, 'x');
    watch watch{};
    for (long root = 0; keep_going(&watch); root++)
        co_yield root % 1000 * (root % 1000) + static_cast<long>(kept.size());
}

} // namespace

int main(int argc, char **argv) {
    must_move = argc > 1 && argv[1] == std::string("wait");
    const Squares numbers = squares();
    long root = 0;
    for (numbers.handle.resume(); !numbers.handle.done(); numbers.handle.resume(), root = (root + 1) % 1000)
        CHECK(numbers.handle.promise().value == root * root + 40);
    numbers.handle.destroy();
    puts("done");
}
