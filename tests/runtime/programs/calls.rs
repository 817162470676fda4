//! A program for rustc to instrument.
use std::hint::black_box;

fn twice(number: i32) -> i32 {
    2 * number
}

fn negate(number: i32) -> i32 {
    -number
}

fn main() {
    let operations: [fn(i32) -> i32; 4] = [twice, twice, twice, negate];
    for i in 0..black_box(100) {
        black_box(black_box(operations[i % 4])(i as i32));
    }
}
