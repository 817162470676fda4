/* Executable for lib.c: one indirect-call target lives in the other module. */
int lib_step(int);
int lib_run(int (*)(int), int);
static int bump(int x) {
    return x + 1;
}
int (*volatile pick[])(int) = {bump, lib_step, lib_step};
int main(void) {
    int sum = lib_run(bump, 20);
    for (int i = 0; i < 30; i++)
        sum += pick[i % 3](i);
    return sum == 0;
}
