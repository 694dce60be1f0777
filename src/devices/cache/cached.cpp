#include "devices/cache/cached.h"

#include "devices/cache/key.h"
#include "devices/cache/store.h"
#include "support/log.h"

namespace ilium::devices::cache {

void restoreOrCompile(const il::Program& program, const il::Specialization& specialization,
                      std::string_view target, const std::function<void(ByteReader&)>& restore,
                      const std::function<void(ByteWriter&)>& compile) {
  const Store store = Store::configured();
  ByteWriter fresh;
  if (const auto& reason = store.whyUnused()) {
    log(store.folder().empty() ? LogLevel::Debug : LogLevel::Warning, "cache: not used: {}",
        *reason);
    compile(fresh);
    return;
  }

  const std::string key = keyOf(program, specialization, target);
  try {
    if (const auto contents = store.load(key)) {
      ByteReader entry(*contents, key);
      restore(entry);
      log(LogLevel::Info, "cache: loaded {} for {}", key, program.fileName);
      return;
    }
  } catch (const Error& error) {
    log(LogLevel::Warning, "cache: compiling again: {}", error.what());
  }

  compile(fresh);
  try {
    store.save(key, fresh.bytes());
    log(LogLevel::Info, "cache: saved {} for {}", key, program.fileName);
  } catch (const Error& error) {
    log(LogLevel::Warning, "cache: cannot keep {}: {}", program.fileName, error.what());
  }
}

}  // namespace ilium::devices::cache
