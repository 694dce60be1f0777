// The extension module ilium._core, which only the package itself uses. _core.pyi describes it.
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

#include "devices/registry.h"
#include "launcher.h"

namespace ilium::python {
namespace {

namespace nb = nanobind;

/// A message may quote a kernel that is not UTF-8.
nb::object decode(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.c_str(), std::ssize(text), "replace"));
}

nb::object exceptionFor(ErrorKind kind) {
  if (kind == ErrorKind::InvalidArgument) return nb::borrow(PyExc_ValueError);
  if (kind == ErrorKind::OutOfMemory) return nb::borrow(PyExc_MemoryError);
  return nb::module_::import_("ilium").attr(kind == ErrorKind::InvalidKernel ? "KernelError"
                                                                             : "Error");
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetObject(exceptionFor(error.kind()).ptr(), decode(error.what()).ptr());
  }
}

Program compile(const nb::bytes& text, const std::string& name, std::optional<bool> fast) {
  const std::string_view source(text.c_str(), text.size());
  const WithoutGil unlocked;
  std::optional<MathMode> math;
  if (fast) math = *fast ? MathMode::Fast : MathMode::Exact;
  std::vector<il::Diagnostic> warnings;
  Program program = {runtime::Program::compile(source, name, math, &warnings)};
  program.facts = factsOf(program.compiled->parsed());
  for (const il::Diagnostic& warning : warnings) program.warnings.push_back(warning.rendered);
  return program;
}

nb::list warningsOf(const Program& program) {
  nb::list warnings;
  for (const std::string& warning : program.warnings) warnings.append(decode(warning));
  return warnings;
}

/// The device's own slots come last, so positions in this list are those of the interface.
nb::list slotsOf(const Program& program) {
  nb::list slots;
  for (const il::Slot& slot : program.compiled->interface().slots) {
    const il::SlotForm form = formOf(program.compiled->parsed(), slot);
    if (form == il::SlotForm::Internal) break;
    const bool filled =
        slot.kind == il::SlotKind::Output && program.compiled->alwaysWrites(slot.number);
    slots.append(
        nb::make_tuple(slot.name(), slot.read, slot.written, filled, form == il::SlotForm::Row));
  }
  return slots;
}

nb::dict availableDevices() {
  nb::dict found;
  for (const devices::Availability& entry : devices::surveyDevices()) {
    if (entry.device) found[entry.name.c_str()] = decode(entry.device->info().description);
  }
  return found;
}

void define(nb::module_& module) {
  nb::set_leak_warnings(false);  // Devices and cached programs last as long as the process.
  nb::register_exception_translator(translate);
  module.attr("VERSION") = ILIUM_VERSION;

  nb::class_<Program>(module, "Program")
      .def_prop_ro("warnings", warningsOf)
      .def_prop_ro("slots", slotsOf)
      .def_prop_ro("is_fast", [](const Program& p) { return p.compiled->math() == MathMode::Fast; })
      .def_prop_ro(
          "is_compute",
          [](const Program& p) { return p.compiled->parsed().kind == il::KernelKind::Compute; })
      .def_prop_ro("uses_doubles", [](const Program& p) { return p.facts.usesDoubles; })
      .def_prop_ro("uses_int64", [](const Program& p) { return p.facts.uses64BitIntegers; });
  module.def("compile", compile, nb::arg(), nb::arg(), nb::arg().none());

  nb::class_<runtime::Device>(module, "Device").def_prop_ro("name", [](const runtime::Device& d) {
    return d.info().name;
  });
  module.def("open_device", [](const std::string& name) { return runtime::Device::open(name); });
  module.def("default_device", [] { return devices::selectedDeviceNames().front(); });
  module.def("devices", availableDevices);

  nb::class_<Launcher>(module, "Launcher")
      .def(nb::init<std::shared_ptr<runtime::Device>, uintptr_t>())
      .def("run", &Launcher::run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg());
}

}  // namespace
}  // namespace ilium::python

NB_MODULE(_core, module) { ilium::python::define(module); }
