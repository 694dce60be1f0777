#include "cal/rt/handles.h"

#include <set>

namespace ilium::cal {
namespace {

struct Row {
  Kind kind;
  std::shared_ptr<Entry> entry;
  Handle parent = 0;
  Handle context = 0;
  std::set<Handle> children;
};

/// Unlike a hash table, a map moves rows from one to another with no need of memory.
using Rows = std::map<Handle, Row>;

struct Table {
  std::mutex mutex;
  std::shared_ptr<const Machine> machine;
  Rows rows;
  Handle last = 0;
  bool wasShutDown = false;
};

/// Never destroyed: a client may exit with work queued, or call CAL from a static destructor.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

std::unique_lock<std::mutex> lockSession() {
  std::unique_lock lock(table().mutex);
  if (!table().machine) {
    refuse(CAL_RESULT_NOT_INITIALIZED, "calInit has not been called{}",
           table().wasShutDown ? " since calShutdown, which released everything" : "");
  }
  return lock;
}

const char* nounFor(Kind kind) {
  constexpr const char* kNouns[] = {"device", "resource", "context", "mem",
                                    "module", "func",     "name",    "counter"};
  return kNouns[static_cast<size_t>(kind)];
}

Row& rowFor(Kind kind, Handle handle, std::optional<Handle> context) {
  const auto found = table().rows.find(handle);
  if (found == table().rows.end()) {
    refuse(CAL_RESULT_BAD_HANDLE, "{} {} does not exist{}", nounFor(kind), handle,
           handle != 0 && handle <= table().last ? " any more" : "");
  }
  Row& row = found->second;
  if (row.kind != kind) {
    refuse(CAL_RESULT_BAD_HANDLE, "handle {} is a {}, not a {}", handle, nounFor(row.kind),
           nounFor(kind));
  }
  if (context && row.context != *context) {
    refuse(CAL_RESULT_BAD_HANDLE, "{} {} belongs to context {}, not to {}", nounFor(kind), handle,
           row.context, *context);
  }
  return row;
}

/// Rows that have left the table. They end after its lock, since that may wait for queued work.
struct Removed {
  ~Removed() {
    for (const auto& [handle, row] : rows) row.entry->release();
  }
  Rows rows;
};

void removeTree(Handle handle, Removed& removed) {
  const Row& row = removed.rows.insert(table().rows.extract(handle)).position->second;
  for (const Handle child : row.children) removeTree(child, removed);
}

}  // namespace

bool openSession(Machine machine) {
  const std::lock_guard lock(table().mutex);
  if (table().machine) return false;
  table().machine = std::make_shared<const Machine>(std::move(machine));
  return true;
}

bool isSessionOpen() {
  const std::lock_guard lock(table().mutex);
  return table().machine != nullptr;
}

void closeSession() {
  std::shared_ptr<const Machine> machine;
  Removed removed;
  const auto lock = lockSession();
  machine.swap(table().machine);
  removed.rows.swap(table().rows);
  table().wasShutDown = true;
}

std::shared_ptr<const Machine> machine() {
  const auto lock = lockSession();
  return table().machine;
}

Handle addEntry(Kind kind, std::shared_ptr<Entry> entry, Handle parent) {
  const auto lock = lockSession();
  auto& rows = table().rows;
  Handle& handle = table().last;
  const auto owner = rows.find(parent);
  if (parent != 0 && owner == rows.end()) {
    refuse(CAL_RESULT_BAD_HANDLE, "another thread released handle {} during this call", parent);
  }
  do {
    ++handle;
  } while (handle == 0 || rows.contains(handle));
  const Handle context = kind == Kind::Context ? handle : parent != 0 ? owner->second.context : 0;
  Rows added = {{handle, Row{kind, std::move(entry), parent, context}}};
  if (parent != 0) owner->second.children.insert(handle);
  rows.merge(added);  // Last, since it cannot fail.
  return handle;
}

std::shared_ptr<Entry> findEntry(Kind kind, Handle handle, std::optional<Handle> context) {
  const auto lock = lockSession();
  return rowFor(kind, handle, context).entry;
}

void removeEntry(Kind kind, Handle handle, std::optional<Handle> context) {
  Removed removed;
  const auto lock = lockSession();
  if (const Handle parent = rowFor(kind, handle, context).parent; parent != 0) {
    table().rows.at(parent).children.erase(handle);
  }
  removeTree(handle, removed);
}

}  // namespace ilium::cal
