// File calls and constants that Glibc does not bring into Swift. Each call returns -1 and sets errno on
// failure.
#pragma once
#include <stdint.h>
#include <sys/types.h>
#include <sys/xattr.h>

extern const int clinux_o_path;
extern const int clinux_o_noatime;
extern const int clinux_at_empty_path;
extern const long clinux_utime_omit;
extern const unsigned clinux_rename_noreplace;
extern const unsigned clinux_rename_exchange;

struct clinux_file_info {
    uint64_t device, inode, links;
    int64_t size, modified_nanos, changed_nanos, accessed_nanos, born_nanos;
    uint32_t mode, user, group;
};

/// statx. Times beyond 64 bits of nanoseconds saturate, and an unknown time of birth is zero.
int clinux_stat(int directory, const char *path, int flags, struct clinux_file_info *info);

/// openat2, refusing every link and every way out of `directory`.
int clinux_open_beneath(int directory, const char *path, int flags, unsigned mode);

int clinux_rename(int from, const char *source, int to, const char *target, unsigned flags);
ssize_t clinux_read_directory(int directory, void *buffer, size_t capacity);
int clinux_take_read_lease(int file);
int clinux_release_lease(int file);
int clinux_start_writeback(int file, int64_t offset, int64_t count);
int clinux_sync_file_system(int file);

/// Locks one byte for as long as this open file lasts, without waiting.
int clinux_lock(int file, int byte);

/// Gives up every lock that this open file holds.
int clinux_unlock(int file);

/// 1 if another open file holds the lock on that byte, else 0. It takes no lock itself.
int clinux_is_locked(int file, int byte);
