#include "cli/command/dispatch.h"
#include "cli/commands.h"

int main(int argc, char **argv) {
    return jitscope_command_main(&jitscope_profdata_command, argc, argv);
}
