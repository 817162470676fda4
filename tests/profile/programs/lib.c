/* Shared library: calls back into the executable and into itself. */
static int halve(int x) {
    return x / 2;
}
int lib_step(int x) {
    return x & 1 ? 3 * x + 1 : x / 2;
}
int (*volatile lib_local)(int) = halve;
int lib_run(int (*callback)(int), int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += callback(i) + lib_local(i);
    return sum;
}
