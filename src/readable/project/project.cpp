#include "readable/project/project.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "codegen/source/comments.h"
#include "readable/project/host.h"
#include "readable/project/templates.h"
#include "readable/write/expressions.h"
#include "support/float_text.h"

namespace ilium::readable {
namespace {

using Files = std::map<std::string, std::string>;

std::string cornersOf(const std::array<float, 12>& values) {
  std::vector<std::string> texts;
  for (const float value : values) {
    const char* special = std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
    texts.push_back(std::isfinite(value) ? floatText(value) + "f" : special);
  }
  return fmt::format("Corners{{{}}}", fmt::join(texts, ", "));
}

class TestWriter {
 public:
  TestWriter(const Host& host, const Translation& translation, const TestLaunch& launch,
             Files& files)
      : host_(host), translation_(translation), launch_(launch), files_(files) {}

  std::string write(bool isPixel, bool isOpenCl) {
    std::vector<std::string> arguments;
    if (isOpenCl) arguments.emplace_back("device().queue, kernel");
    for (const Host::Resource& resource : host_.resources) arguments.push_back(add(resource));
    for (const uint32_t input : host_.interpolatedInputs)
      arguments.push_back(cornersOf(launch_.corners.at(input)));
    const il::Extent& size = launch_.size;
    arguments.push_back(isPixel ? fmt::format("Domain{{{}, {}, {}}}",
                                              fmt::join(launch_.start, ", "), size[0], size[1])
                                : fmt::format("Grid{{{}}}", fmt::join(size, ", ")));
    const std::string_view building =
        "  std::string log;\n  const cl_kernel kernel = build_@name@(device().context, "
        "device().id, &log);\n"
        "  if (kernel == nullptr) fail(\"the kernel does not build:\\n\" + log);\n";
    const std::string launching =
        wrapped(host_.filledIn(fmt::format("require(launch_@name@({}), \"launch the kernel\");",
                                           fmt::join(arguments, ", "))),
                2);
    return fmt::format("// Runs {}, and compares the results with those of the IL.\n",
                       codegen::source::commentSafe(launch_.origin)) +
           host_.filledIn(fmt::format("#include \"support.h\"\n\nusing namespace @space@;\n\nint "
                                      "main(int count, char** arguments) {{\n"
                                      "  Checker checker(count, arguments);\n{}{}\n{}\n{}\n{}  "
                                      "return checker.finish();\n}}\n",
                                      isOpenCl ? building : "", memories_, views_, launching,
                                      checks_));
  }

 private:
  /// Gives the name of its view.
  std::string add(const Host::Resource& resource) {
    const TestLaunch::Binding& binding = launch_.bindings.at(resource.slot);
    const auto [entry, isNew] = owners_.try_emplace(binding.buffer, resource.name + "_memory");
    if (isNew) {
      files_["test/" + resource.name + ".bin"] = launch_.buffers[binding.buffer];
      memories_ += fmt::format("  const Memory {}(\"{}.bin\");\n", entry->second, resource.name);
    }
    const std::string sizes =
        resource.isImage
            ? fmt::format("{}, {}, {}", binding.width, binding.height, binding.pitch)
            : std::to_string(binding.bytes / translation_.buffers.at(resource.slot).elementBytes);
    views_ +=
        wrapped(fmt::format("const {} {} = {{{}.at<{}>({}), {}}};", resource.type(), resource.name,
                            entry->second, resource.element, binding.offset, sizes),
                2);
    if (binding.expected.empty()) return resource.name;

    files_["test/" + resource.name + ".expected.bin"] = binding.expected;
    files_["test/" + resource.name + ".tolerance.bin"].assign(
        reinterpret_cast<const char*>(binding.tolerances.data()),
        binding.tolerances.size() * sizeof(float));
    checks_ += fmt::format("  checker.check(\"{}\", {}, {}, {});\n", resource.name, entry->second,
                           binding.offset, translation_.buffers.at(resource.slot).realBytes);
    return resource.name;
  }

  const Host& host_;
  const Translation& translation_;
  const TestLaunch& launch_;
  Files& files_;
  std::map<size_t, std::string> owners_;  ///< The name of each buffer's Memory.
  std::string memories_, views_, checks_;
};

}  // namespace

std::string helpersFileOf(const Options& options) { return options.name + "_helpers.h"; }

Files projectFiles(const il::Program& program, const Options& options,
                   const Translation& translation, const TestLaunch& launch) {
  const Host host(program, options, translation);
  const std::string& name = options.name;
  Files files = {{"CMakeLists.txt", host.filledIn(cmakeTemplate(options.language))},
                 {"test/support.h", host.filledIn(testSupportTemplate(options.language))},
                 {name + ".h", host.header()},
                 {helpersFileOf(options), translation.header}};
  const bool isOpenCl = options.language == Language::OpenCl;
  if (isOpenCl) {
    files[name + ".cl"] = translation.source.text;
    files[name + ".cpp"] = host.source();
  } else {
    files[name + (options.language == Language::Cuda ? ".cu" : ".hip")] =
        translation.source.text + host.source();
  }
  const std::string test = TestWriter(host, translation, launch, files)
                               .write(program.kind == il::KernelKind::Pixel, isOpenCl);
  files["test/test.cpp"] = test;
  return files;
}

}  // namespace ilium::readable
