// Process calls that Glibc does not bring into Swift.
#pragma once
#include <malloc.h>
#include <sys/eventfd.h>
#include <sys/types.h>

/// Starts a program from PATH with default signal handling. `directory` may be NULL. `input`, `output` and
/// `errors` are descriptors for the child's standard streams, or -1 for /dev/null.
/// Returns the child's id, or -1 with errno set.
pid_t clinux_spawn(char *const arguments[], const char *directory, int input, int output, int errors);

/// memmem, which only _GNU_SOURCE declares.
const void *clinux_find(const void *text, size_t length, const void *word, size_t word_length);

/// A pipe whose ends are closed on exec. Returns 0, or -1 with errno set.
int clinux_pipe(int ends[2]);

/// Makes SIGINT, SIGTERM and, unless it is ignored, SIGHUP add one to an eventfd. A second SIGINT is fatal.
void clinux_count_stop_signals(int counter);

/// Unmaps the pages of code and constants, of the program and its libraries. Each comes back when it is next touched.
void clinux_unmap_code(void);
