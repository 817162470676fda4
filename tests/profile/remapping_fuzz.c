#include <stdlib.h>

#include "cli/profdata/remapping.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_error error;
    struct jitscope_remapping remapping = {0};
    jitscope_remapping_parse(&remapping, data, size, &error);
    for (size_t i = 0; i < remapping.old_names.list.count; i++) {
        const struct jitscope_string *old_name = &remapping.old_names.list.items[i];
        const struct jitscope_string *name =
            jitscope_remapping_find(&remapping, old_name->text, old_name->size);
        if (!name || !name->size || strcspn(name->text, " \t\r\n") != name->size)
            abort();
    }
    jitscope_remapping_free(&remapping);
    return 0;
}
