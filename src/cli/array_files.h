// Arrays on their way in from files, and out again.
#pragma once

#include "binding/arguments.h"
#include "platform/file.h"

namespace ilium::cli {

enum class FileKind {
  Npy,
  Png,
  Raw,
  Foreign,  ///< Text, or a format that Ilium knows of and does not read
  Unknown,
};

/// By the path's extension.
FileKind fileKindOf(const Path& path);

/// Throws for an unknown extension unless a type was stated, which makes the file raw; and for a
/// foreign one unless that type is bytes.
FileKind requireFileKind(const Path& path, const binding::Parameter& parameter,
                         const binding::Argument& argument);

/// Gives `argument` the contents of a file. Returns whether it is a picture with no alpha channel.
bool loadFile(const Path& path, const binding::Parameter& parameter, binding::Argument& argument);

/// What a slot holds after the launch.
struct Result {
  binding::Array array;
  binding::Layout layout;

  std::string typeName() const { return elementName(array.scalar, layout.channels); }
  /// A complex number's parts are the last axis.
  binding::Axes shape() const;
};

/// How results become a picture, where no type was stated.
struct PictureStyle {
  unsigned bits = 8;
  bool opaque = false;
};

void saveFile(const Result& result, FileKind kind, PictureStyle style, ReplacementFile& file);

}  // namespace ilium::cli
