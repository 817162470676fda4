// Virtual calls, for vtable profiling, and a global whose destructor is instrumented.
struct Shape {
    virtual int corners() const = 0;
    virtual ~Shape() = default;
};

struct Square : Shape {
    int corners() const override {
        return 4;
    }
};

struct Triangle : Shape {
    int corners() const override {
        return 3;
    }
};

Square square;
Triangle triangle;
const Shape *volatile shapes[] = {&square, &square, &triangle};

int main() {
    int corners = 0;
    for (int i = 0; i < 30; i++)
        corners += shapes[i % 3]->corners();
    return corners == 110 ? 0 : 1;
}
