/* Starts the runtime and writes the profile itself, as clang's manual describes for programs that may have no
 * static initialisers. */
int __llvm_profile_runtime;

void __llvm_profile_initialize_file(void);
int __llvm_profile_write_file(void);

void step(void) {}

int main(void) {
    __llvm_profile_initialize_file();
    step();
    int result = __llvm_profile_write_file();
    step();
    return result;
}
