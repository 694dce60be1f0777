// All of libaticalcl.
#include <CAL/calcl.h>

#include "cal/common/call.h"
#include "cal/common/image.h"
#include "il/printer.h"
#include "support/text.h"

using namespace ilium;
using namespace ilium::cal;

namespace {

template <typename Body>
CALresult compilerCall(const char* function, std::initializer_list<Argument> arguments,
                       const Body& body) {
  return call<Library::Compiler>(function, arguments, body);
}

/// The host's function runs only once the call is over, so it may throw or end its thread.
class Listing {
 public:
  explicit Listing(CALLogFunction log) : log_(log) {}

  void disassemble(const Object& object) {
    required(log_, "log");
    add("; IL\n" + il::print(object.program->parsed()));
    try {
      const auto device = runtime::Device::openDefault();
      const std::string code = object.program->disassemble(*device);
      add(fmt::format("; {} for {} ({})\n{}", code.empty() ? "No code is generated" : "Code",
                      device->info().name, device->info().description, code));
    } catch (const Error& error) {
      add(fmt::format("; No code: {}", error.what()));
      throw;
    }
  }

  void deliver() const {
    for (const std::string& line : lines_) log_(line.c_str());
  }

 private:
  void add(std::string_view text) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    for (const std::string_view line : split(text, "\n"))
      lines_.push_back(std::string(line) + '\n');
  }

  CALLogFunction log_;
  std::vector<std::string> lines_;
};

[[noreturn]] void refuseExtension(CALuint extension) {
  refuse(CAL_RESULT_NOT_SUPPORTED, "there is no compiler extension {:#x}", extension);
}

}  // namespace

extern "C" {

CALresult calclGetVersion(CALuint* major, CALuint* minor, CALuint* imp) {
  return compilerCall(__func__, {major, minor, imp},
                      [&] { return reportVersion(kVersion, major, minor, imp); });
}

const CALchar* calclGetErrorString() { return lastError(Library::Compiler); }

CALresult calclCompile(CALobject* object, CALlanguage language, const CALchar* source,
                       CALtarget target) {
  const void* address = source;
  return compilerCall(__func__, {object, valueOf(language), address, valueOf(target)}, [&] {
    CALobject& result = output(object, "object");
    if (valueOf(language) != CAL_LANGUAGE_IL) {
      refuse(CAL_RESULT_NOT_SUPPORTED, "language {} is not CAL_LANGUAGE_IL", valueOf(language));
    }
    result = addObject(Object::compile(required(source, "source"), valueOf(target)));
  });
}

CALresult calclAssembleObject(CALobject* object, CALCLprogramType type, const CALchar* source,
                              CALtarget target) {
  const void* address = source;
  return compilerCall(__func__, {object, valueOf(type), address, valueOf(target)}, [&] {
    output(object, "object");
    refuse(CAL_RESULT_NOT_SUPPORTED,
           "Ilium does not run a Radeon's machine code; give IL to calclCompile");
  });
}

CALresult calclLink(CALimage* image, CALobject* objects, CALuint count) {
  return compilerCall(__func__, {image, objects, count}, [&] {
    CALimage& result = output(image, "image");
    if (count == 0) refuse(CAL_RESULT_INVALID_PARAMETER, "there are no objects to link");
    Image linked;
    for (CALobject object : std::span(required(objects, "objects"), count)) {
      linked.push_back(findObject(object));
    }
    result = addImage(std::move(linked));
  });
}

CALresult calclFreeObject(CALobject object) {
  return compilerCall(__func__, {object}, [&] { freeObject(object); });
}

CALresult calclFreeImage(CALimage image) {
  return compilerCall(__func__, {image}, [&] { freeImage(image); });
}

void calclDisassembleImage(CALimage image, CALLogFunction log) {
  Listing listing(log);
  compilerCall(__func__, {image}, [&] {
    for (const auto& object : findImage(image)) listing.disassemble(*object);
  });
  listing.deliver();
}

void calclDisassembleObject(const CALobject* object, CALLogFunction log) {
  Listing listing(log);
  compilerCall(__func__, {object},
               [&] { listing.disassemble(*findObject(*required(object, "object"))); });
  listing.deliver();
}

CALresult calclImageGetSize(CALuint* size, CALimage image) {
  return compilerCall(__func__, {size, image}, [&] {
    CALuint& result = output(size, "size");
    result = static_cast<CALuint>(serialize(findImage(image)).size());
  });
}

CALresult calclImageWrite(CALvoid* buffer, CALuint size, CALimage image) {
  return compilerCall(__func__, {buffer, size, image}, [&] {
    const std::string bytes = serialize(findImage(image));
    if (size < bytes.size()) {
      fail(ErrorKind::InvalidArgument, "the image needs {} bytes, and the buffer has {}",
           bytes.size(), size);
    }
    bytes.copy(static_cast<char*>(required(buffer, "buffer")), bytes.size());
  });
}

// AMD exported these two without declaring them in the public headers.
CALresult calclExtSupported(CALuint extension) {
  return compilerCall(__func__, {extension}, [&] { refuseExtension(extension); });
}

CALresult calclExtGetProc(void** procedure, CALuint extension, const CALchar* name) {
  return compilerCall(__func__, {procedure, extension, name}, [&] {
    output(procedure, "procedure");
    refuseExtension(extension);
  });
}

}  // extern "C"
