/* Preloaded into a program, this lists the pages of its own code that it runs, in the file TOUCHED_PAGES and
 * in the order of their first use. The kernel's counts of faults cannot: it maps and reads many pages at
 * once.
 */
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t base, start, end, page_size;
static int log_fd;

static void on_fault(int number, siginfo_t *fault, void *context) {
    (void)context;
    uintptr_t page = (uintptr_t)fault->si_addr & -page_size;
    uint64_t offset = page - base;
    if (page < start || page >= end || write(log_fd, &offset, sizeof offset) < 0)
        signal(number, SIG_DFL);
    else
        mprotect((void *)page, page_size, PROT_READ | PROT_EXEC);
}

/* The program comes first. */
static int find_code(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    (void)context;
    base = object->dlpi_addr;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            start = (base + segment->p_vaddr) & -page_size;
            end = base + segment->p_vaddr + segment->p_memsz;
        }
    }
    return 1;
}

__attribute__((constructor)) static void watch(void) {
    const char *path = getenv("TOUCHED_PAGES");
    log_fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    dl_iterate_phdr(find_code, NULL);
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    if (log_fd < 0 || sigaction(SIGSEGV, &action, NULL) < 0 ||
        mprotect((void *)start, end - start, PROT_NONE) < 0)
        abort();
}
