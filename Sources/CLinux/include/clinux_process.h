// Process calls that Glibc does not bring into Swift.
#pragma once
#include <malloc.h>
#include <sys/eventfd.h>
#include <sys/types.h>

/// Starts a program from PATH with default signal handling and nothing on standard input. `directory` may be
/// NULL. `output` and `errors` are descriptors for the child to write to, or -1 to discard that stream.
/// Returns the child's id, or -1 with errno set.
pid_t clinux_spawn(char *const arguments[], const char *directory, int output, int errors);

/// Makes SIGINT, SIGTERM and, unless it is ignored, SIGHUP add one to an eventfd. A second SIGINT is fatal.
void clinux_count_stop_signals(int counter);
