#include "cli/command/command.h"

#include <string.h>

const struct jitscope_option jitscope_help_option = {"help", NULL, "show this help", .letter = 'h',
                                                     .means_help = true};

const struct jitscope_subcommand *jitscope_command_find(const struct jitscope_command *command,
                                                        const char *word) {
    for (size_t i = 0; i < command->subcommand_count; i++)
        if (strcmp(word, command->subcommands[i].word) == 0)
            return &command->subcommands[i];
    return NULL;
}

const struct jitscope_option *jitscope_command_option(const struct jitscope_command *command, size_t index) {
    if (index < command->option_count)
        return &command->options[index];
    return index == command->option_count ? &jitscope_help_option : NULL;
}
