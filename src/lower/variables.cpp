#include "lower/variables.h"

namespace ilium::lower {

Variables::Entry& Variables::entryOf(uint64_t key) {
  return entries_.try_emplace(key, Entry{.number = entries_.size()}).first->second;
}

Value Variables::get(uint64_t key, ir::Type type) {
  Entry& entry = entryOf(key);
  if (entry.stretch != stretch_) {
    entry.value = build_.get(entry.number, type);
    entry.stretch = stretch_;
  }
  return entry.value;
}

void Variables::set(uint64_t key, Value value) {
  Entry& entry = entryOf(key);
  entry.value = value;
  entry.stretch = stretch_;
  if (entry.isPublished) unpublished_.push_back(&entry);
  entry.isPublished = false;
}

void Variables::publish() {
  for (Entry* entry : unpublished_) {
    build_.set(entry->number, entry->value);
    entry->isPublished = true;
  }
  unpublished_.clear();
}

void Variables::publishAndForget() {
  publish();
  ++stretch_;
}

}  // namespace ilium::lower
