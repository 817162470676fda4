// Compiled several times, with another name for UNIT each time.
static volatile int sink;

inline void inlined() {
    sink = 1;
}

template <class T> void generic() {
    sink = sizeof(T);
}

__attribute__((weak)) void weak() {
    sink = 2;
}

__attribute__((weak)) void collected() {
    generic<char>();
}

extern "C" void UNIT() {
    for (int i = 0; i < 100; i++) {
        inlined();
        generic<int>();
        weak();
    }
}
