// Arrays on a device, and their way in from files and out again.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/kernel_file.h"
#include "cli/layout.h"
#include "platform/file.h"
#include "runtime/resource.h"

namespace ilium::cli {

struct Array {
  Layout layout;
  std::shared_ptr<runtime::Resource> resource;  ///< For a grey PNG input, wider than `layout`.
};

/// Where an array is going, and what the user has said about it.
struct ArrayRequest {
  const runtime::Device& device;
  const KernelFacts& kernel;
  std::string name;
  SlotForm form = SlotForm::Image;
  bool isConstantBuffer = false;
  std::optional<Size> size;
  std::optional<TypeOption> type;
  bool isWritten = false;
};

enum class FileKind { Npy, Png, Raw, Unknown };

/// By the path's extension.
FileKind fileKindOf(std::string_view path);

/// Throws for an unknown extension, unless a type was given, which makes the file raw.
FileKind requireFileKind(std::string_view path, const ArrayRequest& request);

/// Filled with zeros.
Array allocateArray(const Layout& layout, const ArrayRequest& request);

/// From a file, or from values written out.
Array loadArray(const std::string& source, const ArrayRequest& request);

void saveArray(const Array& array, FileKind kind, ReplacementFile& file);

}  // namespace ilium::cli
