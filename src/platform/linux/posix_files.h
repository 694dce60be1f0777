// What the code for files and for folders shares.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "support/error.h"

namespace ilium {

[[noreturn]] inline void failTo(const char* verb, const std::filesystem::path& path,
                                int cause = errno) {
  fail(ErrorKind::System, "cannot {} {}: {}", verb, path.string(),
       std::generic_category().message(cause));
}

/// An access list that lets another user write shows in the group's bit.
inline bool excludesOtherWriters(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace ilium
