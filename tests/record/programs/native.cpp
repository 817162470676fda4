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
    unsigned state;
    __attribute__((noinline)) void mix(unsigned rounds);
};

void Mixer::mix(unsigned rounds) {
    state = stir(state, rounds);
}

} // namespace shapes

int main(int argc, char ** /*argv*/) {
    shapes::Mixer mixer{static_cast<unsigned>(argc)};
    mixer.mix(100000000U * static_cast<unsigned>(argc));
    std::printf("%u\n", mixer.state);
}
