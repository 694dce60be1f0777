// The cache's folder: a file for each key. Any number of processes may share it, with no locks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/file.h"
#include "support/configuration.h"

namespace ilium::compiler::cache {

class Store {
 public:
  /// As ILIUM_CACHE_DIR and ILIUM_CACHE_MB say. Throws if the latter is not a number.
  explicit Store(const Configuration& configuration);

  /// Empty if there is none.
  const Path& folder() const { return folder_; }
  uint64_t capacity() const { return capacity_; }

  /// Why nothing is loaded or saved, if that is so.
  const std::optional<std::string>& whyUnused() const { return whyUnused_; }

  /// Nothing if there is no such entry. Throws if it is damaged, or if others could have written
  /// it.
  std::optional<std::string> load(const std::string& key) const;

  /// Adds or replaces an entry in one step, and removes the least recently used to make room.
  void save(const std::string& key, std::string_view contents) const;

  struct Usage {
    uint64_t entries = 0, bytes = 0;
  };
  Usage usage() const;

  /// Returns what it removed. Files that are not the cache's own stay.
  Usage clear() const;

 private:
  Path pathOf(const std::string& key) const;
  void trimTo(const Usage& limit) const;

  Path folder_;
  uint64_t capacity_ = 0;
  std::optional<std::string> whyUnused_;
};

}  // namespace ilium::compiler::cache
