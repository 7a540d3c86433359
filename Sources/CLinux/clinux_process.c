#define _GNU_SOURCE
#include "clinux_process.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int redirect(posix_spawn_file_actions_t *actions, int stream, int target) {
    if (target < 0) return posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0);
    return target == stream ? 0 : posix_spawn_file_actions_adddup2(actions, target, stream);
}

const void *clinux_find(const void *text, size_t length, const void *word, size_t word_length) {
    return memmem(text, length, word, word_length);
}

int clinux_pipe(int ends[2]) {
    return pipe2(ends, O_CLOEXEC);
}

pid_t clinux_spawn(char *const arguments[], const char *directory, int input, int output, int errors) {
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t child = -1;
    int code = redirect(&actions, STDIN_FILENO, input);
    if (!code) code = redirect(&actions, STDOUT_FILENO, output);
    if (!code) code = redirect(&actions, STDERR_FILENO, errors);
    if (!code && directory) code = posix_spawn_file_actions_addchdir_np(&actions, directory);
    if (!code) code = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = code;
    return code ? -1 : child;
}

static volatile sig_atomic_t stop_counter = -1;

static void count_stop(int number) {
    (void)number;
    int saved = errno;
    eventfd_write(stop_counter, 1);
    errno = saved;
}

void clinux_count_stop_signals(int counter) {
    stop_counter = counter;
    struct sigaction action = {.sa_handler = count_stop, .sa_flags = SA_RESTART}, hang_up;
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

static int unmap_read_only_segments(struct dl_phdr_info *object, size_t size, void *unused) {
    for (int index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W) continue;
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, slack = start % (uintptr_t)getpagesize();
        madvise((void *)(start - slack), segment->p_memsz + slack, MADV_DONTNEED);
    }
    return 0;
}

void clinux_unmap_code(void) { dl_iterate_phdr(unmap_read_only_segments, NULL); }
