/* A program for tests to leave uninstrumented. */
int main(void) {
    return 0;
}
