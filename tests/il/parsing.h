// Short ways to parse a few lines in a test.
#pragma once

#include <string>
#include <string_view>

#include "il/parser.h"

namespace ilium::il {

/// The statements start on line 2.
inline std::string compute(std::string_view statements) {
  return "il_cs_2_0\n" + std::string(statements) + "\nend\n";
}

inline std::string pixel(std::string_view statements) {
  return "il_ps_2_0\n" + std::string(statements) + "\nend\n";
}

inline Program parsed(std::string_view text) { return parse(text, "k.il"); }

/// All that the parser says about a kernel, whether or not it accepts it.
inline std::string diagnosticsOf(std::string_view text) {
  std::vector<Diagnostic> warnings;
  try {
    parse(text, "k.il", &warnings);
  } catch (const KernelError& error) {
    return error.what() + std::string("\n");
  }
  std::string all;
  for (const Diagnostic& warning : warnings) all += warning.rendered;
  return all;
}

inline std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

}  // namespace ilium::il
