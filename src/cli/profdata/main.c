#include "cli/commands.h"

int main(int argc, char **argv) {
    return jitscope_command_profdata(argc, argv);
}
