#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/kernel_file.h"
#include "runtime/program.h"

namespace ilium::cli {

/// The values of arguments of the form NAME=VALUE.
class NamedValues {
 public:
  NamedValues(const runtime::Program& program, const std::vector<std::string>& arguments,
              std::string_view option) {
    for (const std::string& argument : arguments) {
      const size_t equals = argument.find('=');
      const bool named = equals != std::string::npos;
      if ((!named && option.empty()) || equals + 1 == argument.size()) {
        fail(ErrorKind::InvalidArgument, "expected NAME=VALUE, as in i0=a.npy, not '{}'", argument);
      }
      const std::string name = named ? slotName(program, argument.substr(0, equals)) : "";
      if (!values_.emplace(name, argument.substr(equals + 1)).second) {
        fail(ErrorKind::InvalidArgument, "{}{}{} is given twice", option,
             named && !option.empty() ? " for " : "", name);
      }
    }
  }

  /// A value with no name stands for every array that starts as zeros.
  std::optional<std::string> find(const il::Slot& slot, bool startsAsZeros = false) const {
    auto found = values_.find(slot.name());
    if (found == values_.end() && startsAsZeros) found = values_.find("");
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  static std::string slotName(const runtime::Program& program, const std::string& given) {
    std::string names;
    for (const il::Slot& slot : program.interface().slots) {
      if (slot.kind == il::SlotKind::SharedRegisters) continue;
      // Shells take the brackets of g[] for a pattern.
      if (slot.name() == (given == "g" ? "g[]" : given)) return slot.name();
      names += " " + slot.name();
    }
    fail(ErrorKind::InvalidArgument, "{} has nothing named '{}'; its names are:{}",
         program.parsed().fileName, given, names.empty() ? " none" : names);
  }

  std::map<std::string, std::string> values_;
};

}  // namespace ilium::cli
