#define _GNU_SOURCE
#include "clinux_files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

const int clinux_o_path = O_PATH;
const int clinux_o_noatime = O_NOATIME;
const int clinux_at_empty_path = AT_EMPTY_PATH;
const long clinux_utime_omit = UTIME_OMIT;
const unsigned clinux_rename_noreplace = RENAME_NOREPLACE;
const unsigned clinux_rename_exchange = RENAME_EXCHANGE;

static int64_t nanos(struct statx_timestamp time) {
    // Half the range, so that callers can add to a time or subtract two.
    const int64_t limit = INT64_MAX / 2 / 1000000000 - 1;
    int64_t seconds = time.tv_sec > limit ? limit : time.tv_sec < -limit ? -limit : time.tv_sec;
    return seconds * 1000000000 + time.tv_nsec;
}

int clinux_stat(int directory, const char *path, int flags, struct clinux_file_info *info) {
    struct statx found;
    if (statx(directory, path, flags | AT_NO_AUTOMOUNT, STATX_BASIC_STATS | STATX_BTIME, &found) != 0) return -1;
    *info = (struct clinux_file_info){
        .device = makedev(found.stx_dev_major, found.stx_dev_minor),
        .inode = found.stx_ino,
        .links = found.stx_nlink,
        .size = found.stx_size > INT64_MAX ? INT64_MAX : (int64_t)found.stx_size,
        .modified_nanos = nanos(found.stx_mtime),
        .changed_nanos = nanos(found.stx_ctime),
        .accessed_nanos = nanos(found.stx_atime),
        .born_nanos = found.stx_mask & STATX_BTIME ? nanos(found.stx_btime) : 0,
        .mode = found.stx_mode,
        .user = found.stx_uid,
        .group = found.stx_gid,
    };
    return 0;
}

int clinux_open_beneath(int directory, const char *path, int flags, unsigned mode) {
    struct open_how how = {
        .flags = (unsigned)flags,
        .mode = flags & O_CREAT ? mode : 0,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
    };
    return (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
}

int clinux_rename(int from, const char *source, int to, const char *target, unsigned flags) {
    return renameat2(from, source, to, target, flags);
}

ssize_t clinux_read_directory(int directory, void *buffer, size_t capacity) {
    return syscall(SYS_getdents64, directory, buffer, capacity);
}

int clinux_take_read_lease(int file) { return fcntl(file, F_SETLEASE, F_RDLCK); }

int clinux_release_lease(int file) { return fcntl(file, F_SETLEASE, F_UNLCK); }

int clinux_start_writeback(int file, int64_t offset, int64_t count) {
    return sync_file_range(file, offset, count, SYNC_FILE_RANGE_WRITE);
}

int clinux_sync_file_system(int file) { return syncfs(file); }

int clinux_lock(int file, int byte) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(file, F_OFD_SETLK, &lock);
}

int clinux_unlock(int file) {
    struct flock lock = {.l_type = F_UNLCK, .l_whence = SEEK_SET};
    return fcntl(file, F_OFD_SETLK, &lock);
}

int clinux_is_locked(int file, int byte) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(file, F_OFD_GETLK, &lock) != 0 ? -1 : lock.l_type != F_UNLCK;
}
