// Output for people. There is colour only on a terminal, and only if NO_COLOR is not set.
#pragma once

#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "il/diagnostics.h"

namespace ilium::cli {

enum class Style { Bold, Faint, Red, Green, Magenta };

std::string styled(std::FILE* stream, Style style, std::string_view text);

/// These write to standard error.
void printError(std::string_view message);
void printWarning(std::string_view message);
void printDiagnostics(std::span<const il::Diagnostic> diagnostics);

enum class Align { Left, Right };

/// Pads each column to its widest cell.
void printColumns(const std::vector<std::vector<std::string>>& rows, Align align = Align::Left);

/// `1 input`, `2 inputs`.
std::string counted(size_t count, std::string_view noun);

}  // namespace ilium::cli
