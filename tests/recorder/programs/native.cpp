// Spends its time in a function that is inlined into a C++ method.
#include <cstdio>

namespace shapes {

static inline __attribute__((always_inline)) unsigned stir(unsigned value, unsigned rounds) {
    // clang-format off
    for (unsigned i = 0; i < rounds; i++) value = value * value + i; // HOT
    // clang-format on
    return value;
}

struct Mixer {
    __attribute__((noinline)) static unsigned mix(unsigned rounds);
};

unsigned Mixer::mix(unsigned rounds) {
    return stir(rounds, rounds);
}

} // namespace shapes

int main(int argc, char ** /*argv*/) {
    std::printf("%u\n", shapes::Mixer::mix(100000000U * static_cast<unsigned>(argc)));
}
