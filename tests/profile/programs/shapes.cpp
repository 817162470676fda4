// Virtual calls (with multiple inheritance and a local class), templates and inline functions.
struct Shape {
    virtual int area() const = 0;
    virtual int sides() const {
        return 0;
    }
};
struct Named {
    virtual char initial() const {
        return '?';
    }
};
struct Square : Shape {
    int area() const override {
        return 16;
    }
    int sides() const override {
        return 4;
    }
};
struct Circle : Shape {
    int area() const override {
        return 12;
    }
};
namespace {
struct Triangle : Named, Shape {
    char initial() const override {
        return 't';
    }
    int area() const override {
        return 6;
    }
    int sides() const override {
        return 3;
    }
};
} // namespace
template <class T> T larger(T a, T b) {
    return a < b ? b : a;
}
__attribute__((noinline)) int measure(const Shape *s) {
    return s->area() + s->sides();
}

int main() {
    Square a;
    Circle b;
    Triangle c;
    const Shape *volatile all[] = {&a, &b, &a, &c, &a, &b};
    long best = 0;
    for (int i = 0; i < 60; i++)
        best = larger<long>(best, larger(measure(all[i % 6]), i));
    return best == 0;
}
extern "C" void __cxa_pure_virtual() {
    __builtin_trap();
} // lets it link without a C++ library
