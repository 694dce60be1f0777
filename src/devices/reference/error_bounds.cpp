// The bounds are those of docs/language.md.
#include "devices/reference/error_bounds.h"

#include <optional>

namespace ilium::devices::reference {
namespace {

double boundOfPower(double base, double exponent, double result) {
  return 0x1p-20 * (1 + std::abs(exponent) + std::abs(exponent * std::log2(base))) * result;
}

/// Of one component, whose value has the magnitude `size`.
std::optional<double> boundOf(il::Opcode opcode, const Sources& sources, unsigned component,
                              double size, MathMode math) {
  using enum il::Opcode;
  const auto operand = [&](unsigned n, unsigned k) -> double {
    return toFloat(sources[n][k]).value;
  };
  if ((opcode == Expp || opcode == Logp || opcode == Lit) && component != 2) return std::nullopt;
  switch (opcode) {
    case Rsq:
    case RsqVec:
    case Exp:
    case ExpVec:
    case Expp: return 0x1p-21 * size;
    case Exn: return 0x1p-21 * (1 + std::abs(operand(0, 3))) * size;
    case Log:
    case LogVec:
    case Ln:
    case Logp: return 0x1p-21 * std::max(1.0, size);
    case Pow: return boundOfPower(operand(0, 3), operand(1, 3), size);
    case Lit: return boundOfPower(operand(0, 1), std::clamp(operand(0, 3), -128.0, 128.0), size);
    case Sin:
    case SinVec:
    case Cos:
    case CosVec:
    case SinCos:
    case DxSinCos:
    case Asin:
    case Acos:
    case Atan: return 0x1p-20;
    case Tan: return 0x1p-19 * (1 + size * size);
    // A fused sum of squares may overflow or vanish where the interpreter's does not.
    case Nrm: return math == MathMode::Exact ? std::optional(0x1p-20 * size) : std::nullopt;
    default: return std::nullopt;
  }
}

bool hasExactOperands(const il::OpcodeInfo& info, const Sources& sources, unsigned component) {
  for (unsigned n = 0; n < info.sourceCount(); ++n) {
    const unsigned components =
        info.sources[n].isComponentWise() ? 1U << component : info.sources[n].components;
    for (unsigned k = 0; k < 4; ++k) {
      if (hasComponent(components, k) && !sources[n][k].mark.isExact()) return false;
    }
  }
  return true;
}

}  // namespace

Vector withErrorBounds(const il::OpcodeInfo& info, const Sources& sources, Vector result,
                       MathMode math) {
  using Limits = std::numeric_limits<float>;
  for (unsigned k = 0; k < 4; ++k) {
    Mark& mark = result[k].mark;
    if (!mark.isUnknown() || !hasExactOperands(info, sources, k)) continue;
    const double size = std::abs(std::bit_cast<float>(result[k].bits));
    const std::optional<double> bound = boundOf(info.opcode, sources, k, size, math);
    if (!bound) continue;
    // The interpreter rounds too, at most twice.
    double tolerance = *bound + 0x1p-23 * size;
    // Near the smallest normal float, either side may have flushed to zero.
    if (size - tolerance < Limits::min()) tolerance += 2 * double{Limits::min()};
    if (!(size + tolerance < Limits::max())) continue;
    mark.certainty = Certainty::Approximate;
    mark.tolerance = Tolerance(tolerance);
  }
  return result;
}

}  // namespace ilium::devices::reference
