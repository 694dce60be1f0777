// The command line's grammar. This is the only file that pays for including CLI11.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <functional>
#include <memory>

#include "capture/recorder.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "il/suggestions.h"
#include "platform/folder.h"

namespace ilium::cli {
namespace {

/// Runs a subcommand with the options that were parsed for it.
using Action = std::function<int()>;

/// A footer holds tables and examples, which later versions of CLI11 would reflow.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App* /*command*/) const override { return {}; }

  std::string make_help(const CLI::App* command, std::string name,
                        CLI::AppFormatMode mode) const override {
    std::string help = Formatter::make_help(command, std::move(name), mode);
    const std::string footer = command->get_footer();
    if (footer.empty()) return help;
    help.erase(help.find_last_not_of('\n') + 1);
    return help + "\n\n" + footer + "\n";
  }
};

void addJsonFlag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print JSON, for a script");
}

CLI::Option* addText(CLI::App& command, const std::string& names, const std::string& form,
                     std::optional<std::string>& value, const std::string& help) {
  const auto store = [&value](const std::string& text) { value = text; };
  return command.add_option_function<std::string>(names, store, help)->type_name(form);
}

void addSamplers(CLI::App& command, std::vector<std::string>& samplers) {
  command.add_option("--sampler", samplers, "The filter and wrapping, as in linear,repeat")
      ->type_name("[N=]WORDS")
      ->allow_extra_args(false);
}

/// A flag that may also be given as `name=value`.
CLI::Option* addFlagWithValue(CLI::App& command, const std::string& name, const std::string& plain,
                              std::optional<std::string>& value, const std::string& help) {
  CLI::Option* flag = command.add_flag(name)->description(help);
  return flag->each(
      [&value, plain](const std::string& text) { value = text == "true" ? plain : text; });
}

/// `--profile page.html` and `--check all` leave their values among the other `words`.
void takeLooseValue(std::optional<std::string>& value, std::string_view plain,
                    std::vector<std::string>& words, bool (*fits)(const std::string&)) {
  const auto word = std::ranges::find_if(words, fits);
  if (value != plain || word == words.end()) return;
  value = *word;
  words.erase(word);
}

bool isLoosePage(const std::string& word) {
  return word.find('=') == std::string::npos && word.ends_with(".html");
}

void addProfile(CLI::App& command, std::optional<std::string>& profile) {
  addFlagWithValue(command, "--profile", kListingOnly, profile,
                   "Show what each line costs; --profile=FILE.html writes a page");
}

Action describeDevices(CLI::App& command) {
  command.description("List the devices that can run kernels, and say why others cannot");
  auto json = std::make_shared<bool>();
  addJsonFlag(command, *json);
  return [json] { return listDevices(*json); };
}

Action describeRun(CLI::App& command) {
  command.description("Run a kernel on arrays, images or numbers");
  command.footer(R"(Bindings use CAL's names, which `ilium info KERNEL` lists:
  i0=a.npy             a file: .npy, .png, .raw or .bin
  cb0=1.5,2,7i,0xFF    values, in the kernel's types unless they end in f, d, i or u, or start with 0x
  o0=out.npy           where results go; they are printed if the name is left out
  g=in.npy:out.npy     a buffer that is read and written; g=:out.npy starts from zeros
Types, and where possible sizes, follow from what the kernel does with each array.
The kernel may be `-` for standard input, or stand in a Markdown, C or C++ file.
It may be an image, or FILE:NAME in an OpenCL program binary, whose arguments go by their own names.

Examples:
  ilium run multiply.il i0=a.npy i1=b.npy o0=product.npy
  ilium run multiply.il i0=1,2,3 i1=4,5,6
  ilium run stencil.il i0=photo.png cb0=0.0625,0.125,0.25 o0=blurred.png
  ilium run histogram.il uav0=data.bin uav1=:- --check
  ilium run multiply.il i0=a.npy i1=b.npy --expect o0=right.npy --profile=multiply.html)");
  auto options = std::make_shared<RunOptions>();
  command.add_option("kernel", options->kernel, "The IL file")->required()->type_name("FILE");
  command.add_option("bindings", options->bindings, "The kernel's data")->type_name("NAME=DATA");
  auto* device = addText(command, "-d,--device", "NAME", options->device, "One of `ilium devices`");
  addText(command, "--domain", "WxH", options->domain,
          "The elements that a pixel kernel runs over");
  addText(command, "--origin", "X,Y", options->origin, "The domain's first element");
  addText(command, "--grid", "XxYxZ", options->grid, "The number of a compute kernel's groups");
  addText(command, "--group", "XxYxZ", options->group, "The threads in each, if it does not say");
  command.add_option("--shape", options->shapes, "The size of the outputs, or of one array")
      ->type_name("[NAME=]WxH")
      ->allow_extra_args(false);
  command.add_option("--type", options->types, "Likewise the type: float32x4, uint32, unorm8x4...")
      ->type_name("[NAME=]TYPE")
      ->allow_extra_args(false);
  addSamplers(command, options->samplers);
  addText(command, "--math", "exact|fast", options->math, "As ILIUM_MATH");
  auto* time =
      command.add_flag("--time")->description("Run 10 more times; print the median and GB/s");
  auto* runs = command.add_option("--runs", options->timedRuns, "The same, N times")
                   ->type_name("N")
                   ->check(CLI::Range(1U, 10'000'000U).description(""));
  addProfile(command, options->profile);
  auto* check = addFlagWithValue(command, "--check", "sample", options->check,
                                 "Fail on races and other faults; --check=all never samples");
  auto* trace =
      addText(command, "--trace", "X,Y", options->trace, "Print each step of this thread");
  addText(command, "--trace-lines", "FIRST-LAST", options->traceLines,
          "Only the steps on these lines");
  auto* expect = command
                     .add_option("--expect", options->expectations,
                                 "Compare a result, and trace the first wrong value")
                     ->type_name("NAME=DATA")
                     ->allow_extra_args(false);
  addText(command, "--tolerance", "REL[,ABS]", options->tolerance,
          "For that; 1e-5,1e-8 on floats if not")
      ->needs(expect);
  addJsonFlag(command, options->json);
  return [=] {
    takeLooseValue(options->profile, kListingOnly, options->bindings, isLoosePage);
    takeLooseValue(options->check, "sample", options->bindings,
                   [](const std::string& word) { return word == "all"; });
    // CLI11's own `excludes` would clutter the help.
    for (const CLI::Option* slow : {check, trace}) {
      for (const CLI::Option* other : {device, time, runs}) {
        if (other == device && options->device == "reference") continue;
        if (*slow && *other) throw CLI::ExcludesError(slow->get_name(), other->get_name());
      }
    }
    if (time->count() > 0 && runs->count() == 0) options->timedRuns = 10;
    return runKernel(*options);
  };
}

Action describeTranslate(CLI::App& command) {
  command.description(
      "Write a kernel as OpenCL C, CUDA or HIP, or show a stage of its compilation");
  command.footer(R"(The file's first comment says how to build, bind and launch the kernel.

Examples:
  ilium translate multiply.il --to cuda -o multiply.cu
  ilium translate stencil.il --to opencl --type unorm8x4 --sampler 0=linear,repeat
  ilium translate report/kernel-001-1.launch --to cuda --name dgemm --project dgemm
  ilium translate multiply.il --to asm)");
  auto options = std::make_shared<TranslateOptions>();
  command.add_option("kernel", options->kernel, "The IL file, or a captured launch")
      ->required()
      ->type_name("FILE");
  command.add_option("--to", options->language, "opencl, cuda, hip, il, ir, llvm, ptx or asm")
      ->required()
      ->type_name("LANGUAGE");
  addText(command, "--for", "cpu|cuda|opencl", options->device, "Whose IR or LLVM IR; cpu if not");
  addText(command, "-o,--output", "FILE", options->output, "In place of standard output");
  addText(command, "--name", "NAME", options->name, "The kernel's name; ilium_kernel if not");
  addText(command, "--helpers", "FILE", options->helpers, "Add the helpers to this header");
  addText(command, "--project", "FOLDER", options->project,
          "Also write host code, a CMake file and a test");
  addText(command, "--limit", "XxYxZ", options->limit, "Test no more of a launch than this");
  command
      .add_option("--type", options->types, "The images' type, or one array's; float32x4 if not")
      ->type_name("[NAME=]TYPE")
      ->allow_extra_args(false);
  addSamplers(command, options->samplers);
  addText(command, "--group", "XxYxZ", options->group, "A group's threads, if it does not say");
  addText(command, "--math", "exact|fast", options->math, "As ILIUM_MATH");
  command.add_flag("--large", options->large, "Buffers may span 2 GiB or more");
  command.add_flag("--aliased", options->aliased, "Buffers may overlap");
  command.add_flag("--optimized", options->optimized,
                   "The compiler's own form, which the next three imply");
  command.add_flag("--single-loops", options->singleLoops, "Give no loop a second, faster copy");
  command.add_flag("--device-flushes", options->deviceFlushes,
                   "Leave denormals to OpenCL's -cl-denorms-are-zero, for speed");
  command.add_flag("--hide-operands", options->hideOperands,
                   "Keep an OpenCL compiler such as Mesa's from simplifying floats");
  return [options] { return translateKernel(*options); };
}

Action describeCheck(CLI::App& command) {
  command.description("Report all the errors and warnings in kernels");
  command.footer("Example:\n  ilium check kernels/*.il");
  struct Options {
    std::vector<std::string> paths;
    bool strict = false, json = false;
  };
  auto options = std::make_shared<Options>();
  command.add_option("kernels", options->paths, "The IL files")->required()->type_name("FILE");
  command.add_flag("--strict", options->strict, "Fail on warnings too");
  addJsonFlag(command, options->json);
  return [options] {
    return checkKernels(expandWildcards(options->paths), options->strict, options->json);
  };
}

Action describeInfo(CLI::App& command) {
  command.description("Show a kernel's size, its resources and the names to bind");
  command.footer("Example:\n  ilium info multiply.il");
  auto path = std::make_shared<std::string>();
  auto json = std::make_shared<bool>();
  command.add_option("kernel", *path, "The IL file")->required()->type_name("FILE");
  addJsonFlag(command, *json);
  return [path, json] { return describeKernel(*path, *json); };
}

Action describeExtract(CLI::App& command) {
  command.description("Write out the IL text and the images inside an executable or a library");
  command.footer("Example:\n  ilium extract miner.exe -o kernels");
  auto options = std::make_shared<ExtractOptions>();
  command.add_option("file", options->file, "Any file; it is only read")
      ->required()
      ->type_name("FILE");
  addText(command, "-o,--output", "FOLDER", options->folder, "In place of FILE-kernels");
  addJsonFlag(command, options->json);
  return [options] { return extractKernels(*options); };
}

Action describeExec(CLI::App& command, const std::vector<std::string>& afterDashes) {
  command.description("Run a CAL program, or its build, with Ilium as its SDK");
  command.footer(R"(The command follows `--`, and its exit status is passed on.

Examples:
  ilium exec -- make
  ilium exec --device cpu -- ./dgemm_bench -m 1024
  ilium exec --capture report -- ./old_program)");
  auto options = std::make_shared<ExecOptions>();
  addText(command, "-d,--device", "NAME[,NAME...]", options->devices, "The devices that it sees");
  auto* folder = addText(command, "--capture", "FOLDER", options->capture,
                         "Save its kernels and launches, for `ilium replay`");
  command.add_option("--capture-launches", options->captureLaunches, "The most of each kernel")
      ->type_name("N")
      ->default_val(capture::kDefaultLaunches)
      ->check(CLI::Range(0U, capture::kMaxLaunches).description(""))
      ->needs(folder);
  command.add_option("--capture-mb", options->captureMegabytes, "The most MiB of launches in all")
      ->type_name("N")
      ->default_val(capture::kDefaultMegabytes)
      ->check(CLI::Range(1U, capture::kMaxMegabytes).description(""))
      ->needs(folder);
  command.prefix_command();
  return [&command, &afterDashes, options] {
    std::vector<std::string> words = command.remaining();
    if (!words.empty() && words[0].starts_with('-')) throw CLI::ExtrasError({words[0]});
    if (words.size() + afterDashes.size() <= (afterDashes.empty() ? 0U : 1U)) {
      throw CLI::RequiredError("A command after --");
    }
    // After a command that came first, the dashes are that command's own.
    const bool dashesAreOurs = words.empty();
    words.insert(words.end(), afterDashes.begin() + (dashesAreOurs ? 1 : 0), afterDashes.end());
    options->command = std::move(words);
    return execCommand(*options);
  };
}

Action describeReplay(CLI::App& command) {
  command.description("Run captured launches on a device, and compare with the reference device");
  command.footer(R"(`ilium exec --capture` saves them. Any difference fails the run.

Examples:
  ilium replay report
  ilium replay report/kernel-002-1.launch --device cuda --limit 64x64)");
  auto options = std::make_shared<ReplayOptions>();
  command.add_option("captures", options->paths, "Folders, or launches in them")
      ->required()
      ->type_name("PATH");
  addText(command, "-d,--device", "NAME", options->device, "One of `ilium devices`");
  addText(command, "--limit", "XxYxZ", options->limit, "Run no more of a domain or grid than this");
  addText(command, "--export", "FOLDER", options->exportFolder, "Write the arrays there, as .npy");
  addProfile(command, options->profile);
  addJsonFlag(command, options->json);
  return [options] {
    if (options->paths.size() > 1)
      takeLooseValue(options->profile, kListingOnly, options->paths, isLoosePage);
    options->paths = expandWildcards(options->paths);
    return replayLaunches(*options);
  };
}

Action describeCache(CLI::App& command) {
  command.description("Show or clear the cache of compiled kernels");
  command.footer(R"(ILIUM_CACHE_DIR moves it, or turns it `off`. ILIUM_CACHE_MB sets its size.

Examples:
  ilium cache
  ilium cache --clear)");
  auto* clear = command.add_flag("--clear")->description("Remove every kernel from it");
  auto json = std::make_shared<bool>();
  addJsonFlag(command, *json);
  return [clear, json] { return showCache(clear->count() > 0, *json); };
}

int parseAndRun(std::vector<std::string> words) {
  // CLI11 never sees the command that `exec` runs, so that it cannot reinterpret it.
  const bool isExec = !words.empty() && words[0] == "exec";
  const auto dashes = isExec ? std::ranges::find(words, "--") : words.end();
  const std::vector<std::string> afterDashes(dashes, words.end());
  words.erase(dashes, words.end());

  CLI::App app("Ilium runs AMD IL kernels and CAL programs on today's CPUs and GPUs.", "ilium");
  app.set_version_flag("--version", "ilium " ILIUM_VERSION);
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false);  // A path may begin with a slash.
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->column_width(32);
  const std::map<std::string, Action> actions = {
      {"run", describeRun(*app.add_subcommand("run"))},
      {"check", describeCheck(*app.add_subcommand("check"))},
      {"info", describeInfo(*app.add_subcommand("info"))},
      {"translate", describeTranslate(*app.add_subcommand("translate"))},
      {"extract", describeExtract(*app.add_subcommand("extract"))},
      {"exec", describeExec(*app.add_subcommand("exec"), afterDashes)},
      {"replay", describeReplay(*app.add_subcommand("replay"))},
      {"devices", describeDevices(*app.add_subcommand("devices"))},
      {"cache", describeCache(*app.add_subcommand("cache"))},
  };

  try {
    std::ranges::reverse(words);
    app.parse(words);
    if (!app.get_subcommands().empty()) return actions.at(app.get_subcommands()[0]->get_name())();
    fmt::print(stderr, "{}", app.help());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    printError(fmt::format("{}; see `ilium {}--help`", error.what(),
                           chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  return kMisused;
}

/// A command that was copied from a document often fails for this reason alone.
void pointOutLookalikes(std::span<char*> words) {
  for (const char* word : words) {
    const std::string lookalike = il::describeLookalike(word);
    if (lookalike.empty() || pathExists(word)) continue;
    return printWarning(fmt::format("in {}, {}", word, lookalike));
  }
}

}  // namespace
}  // namespace ilium::cli

int main(int count, char** words) {
  using namespace ilium;
  try {
    const int status = cli::parseAndRun({words + 1, words + count});
    if (std::fflush(stdout) != 0) fail(ErrorKind::System, "cannot write to standard output");
    if (status == cli::kMisused) cli::pointOutLookalikes({words + 1, words + count});
    return status;
  } catch (const il::KernelError& error) {
    cli::printDiagnostics(error.diagnostics());
  } catch (const std::bad_alloc&) {
    cli::printError("out of memory");
  } catch (const std::exception& error) {
    cli::printError(error.what());
    cli::pointOutLookalikes({words + 1, words + count});
  }
  return cli::kFailed;
}
