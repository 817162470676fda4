/* A shared library for calls.c to load. */

void plugin_target(void) {}

void (*volatile plugin_hook)(void) = plugin_target;

void plugin_work(void) {
    for (int i = 0; i < 10 && plugin_hook; i++)
        plugin_hook();
}
