/* Runs a Python script from a thread of its own, as an application with plug-ins would. */
#include <pthread.h>
#include <stdio.h>

void Py_Initialize(void);
void *PyEval_SaveThread(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
int PyRun_SimpleFile(FILE *file, const char *name);

/* Linked without PIE, these move from libpython into the program. */
extern char PyCode_Type[], PyUnicode_Type[];

static void *run_plug_in(void *path) {
    FILE *file = fopen(path, "r");
    int state = PyGILState_Ensure();
    int result = file ? PyRun_SimpleFile(file, path) : -1;
    PyGILState_Release(state);
    return result == 0 ? path : NULL;
}

int main(int count, char **arguments) {
    pthread_t thread;
    void *result = NULL;
    Py_Initialize();
    PyEval_SaveThread();
    if (count == 2 && pthread_create(&thread, NULL, run_plug_in, arguments[1]) == 0)
        pthread_join(thread, &result);
    printf("%p %p\n", (void *)PyCode_Type, (void *)PyUnicode_Type);
    return result ? 0 : 1;
}
