// Preloaded to make the disk fail as FAULT says: `read-only`, or `full` or `killed` halfway through
// writing one of Ilium's formats, or a .npy file. With NAMED set, the file system has no unnamed
// files.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int faultIs(const char* name) { return strcmp(getenv("FAULT"), name) == 0; }

static int refuse(int cause) {
  errno = cause;
  return -1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc uses reserved names.
int open(const char* path, int flags, ...) {
  const int unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = unnamed || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (faultIs("read-only") && (flags & O_ACCMODE) != O_RDONLY) return refuse(EROFS);
  if (unnamed && getenv("NAMED")) return refuse(EOPNOTSUPP);
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t write(int file, const void* bytes, size_t count) {
  const int isOurs =
      count >= 5 && (memcmp(bytes, "Ilium", 5) == 0 || memcmp(bytes, "\x93NUMP", 5) == 0);
  if (!isOurs) return syscall(SYS_write, file, bytes, count);
  syscall(SYS_write, file, bytes, count / 2);
  if (faultIs("killed")) raise(SIGKILL);
  return refuse(ENOSPC);
}
