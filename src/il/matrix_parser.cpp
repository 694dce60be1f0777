#include "il/matrix_parser.h"

#include "il/instruction_parser.h"

namespace ilium::il {
namespace {

/// By `_matrix(CxR)`: R rows, of which C components count.
struct MatrixSize {
  unsigned columns = 4;
  unsigned rows = 4;
};

/// Writes the body of a built-in macro, on temporaries that are numbered as in any macro.
class MacroWriter {
 public:
  MacroWriter(uint32_t inputs, uint32_t outputs, const Suffixes& suffixes, Location at)
      : macro_{inputs, outputs, inputs + outputs}, suffixes_(suffixes), at_(at) {}

  Source read(uint32_t number, std::string_view swizzle = "xyzw") const {
    Source source{{.number = number, .location = at_}};
    for (unsigned component = 0; component < 4; ++component) {
      const char letter = swizzle[component % swizzle.size()];
      source.swizzle[component] = static_cast<Selector>(kSelectorLetters.find(letter));
    }
    return source;
  }

  /// An intermediate value.
  Source compute(Opcode opcode, const Source& a, const Source& b) {
    const Source value = read(macro_.temporaries++);
    append({opcode, {.precise = suffixes_.precise}, Destination{value.reg}, {a, b}});
    return value;
  }

  /// Writes an output, or one component of it, with the instruction's scale and `_sat`.
  void give(Opcode opcode, uint32_t output, std::optional<unsigned> component,
            std::vector<Source> sources) {
    Destination destination{read(macro_.inputs + output).reg};
    if (component) {
      destination.mask = {};
      destination.mask[*component] = ComponentWrite::Result;
    }
    append({opcode, suffixes_, destination, std::move(sources)});
  }

  std::shared_ptr<const Macro> finish() { return std::make_shared<Macro>(std::move(macro_)); }

 private:
  void append(Instruction instruction) {
    instruction.location = at_;
    macro_.body.instructions.push_back(std::move(instruction));
  }

  Macro macro_;
  Suffixes suffixes_;
  Location at_;
};

void writeTranspose(MacroWriter& writer) {
  for (unsigned row = 0; row < 4; ++row) {
    for (unsigned column = 0; column < 4; ++column) {
      writer.give(Opcode::Mov, row, column, {writer.read(column, kComponentNames[row])});
    }
  }
}

/// Expands by cofactors along the first row. Component k leaves out column k, and the three
/// swizzles name the first, second and third of the columns that remain.
void writeDeterminant(MacroWriter& writer) {
  constexpr std::string_view kFirst = "yxxx", kSecond = "zzyy", kThird = "wwwz";
  const auto product = [&](std::string_view upper, std::string_view lower) {
    return writer.compute(Opcode::Mul, writer.read(2, upper), writer.read(3, lower));
  };
  const auto term = [&](std::string_view column, std::string_view left, std::string_view right) {
    const Source falling = product(left, right);
    const Source minor = writer.compute(Opcode::Sub, falling, product(right, left));
    return writer.compute(Opcode::Mul, writer.read(1, column), minor);
  };
  Source minors = term(kFirst, kSecond, kThird);
  minors = writer.compute(Opcode::Sub, minors, term(kSecond, kFirst, kThird));
  minors = writer.compute(Opcode::Add, minors, term(kThird, kFirst, kSecond));
  minors.negate = 0b1010;
  writer.give(Opcode::Dp4, 0, std::nullopt, {writer.read(0), minors});
}

void writeProduct(MacroWriter& writer, MatrixSize size) {
  for (unsigned row = 0; row < size.rows; ++row) {
    writer.give(size.columns == 4 ? Opcode::Dp4 : Opcode::Dp3, 0, row,
                {writer.read(0), writer.read(1 + row)});
  }
}

MatrixSize readMatrixSuffixes(Lexer& lexer, const Keyword& keyword, Location start,
                              Suffixes& suffixes) {
  constexpr std::string_view kSizes[] = {"4x4", "4x3", "3x4", "3x3", "3x2"};
  const bool isProduct = keyword.directive == Directive::MatrixProduct;
  const OpcodeInfo info = {.spellings = keyword.spelling,
                           .suffixes = kScale | kSaturate | kPrecise};
  std::string_view size;
  uint32_t seen = 0;
  while (const std::optional<SuffixToken> suffix = lexer.suffix()) {
    if (suffix->name != "matrix") {
      applySuffix(lexer, *suffix, info, suffixes, seen);
      continue;
    }
    const Choices choices = Choices(kSizes).first(isProduct ? std::size(kSizes) : 1);
    const std::string_view given = kSizes[lexer.choice(lexer.argument(*suffix), "size", choices)];
    if (!size.empty() && size != given) lexer.refuseRepeated(*suffix);
    size = given;
  }
  if (size.empty() && isProduct) lexer.fail(start, "'mmul' needs _matrix(4x4|4x3|3x4|3x3|3x2)");
  if (size.empty()) return {};
  return {static_cast<unsigned>(size[0] - '0'), static_cast<unsigned>(size[2] - '0')};
}

}  // namespace

MacroCall parseMatrixInstruction(Lexer& lexer, OperandParser& operands, const Keyword& keyword,
                                 Location start) {
  const bool isTranspose = keyword.directive == Directive::Transpose;
  const bool isProduct = keyword.directive == Directive::MatrixProduct;
  Suffixes suffixes;
  const MatrixSize size = readMatrixSuffixes(lexer, keyword, start, suffixes);

  MacroCall call{.location = start};
  OperandCounter counter(lexer, operands, keyword.spelling, start, isProduct ? 3 : 2);
  counter.next();
  call.outputs = operands.destinationRows(isTranspose ? 4 : 1);
  if (isProduct) {
    counter.next();
    call.inputs.push_back(operands.source());
  }
  counter.next();
  for (const Source& row : operands.sourceRows(size.rows)) call.inputs.push_back(row);
  counter.finish();
  for (ComponentWrite& write : std::span(call.outputs[0].mask).subspan(size.rows)) {
    if (write == ComponentWrite::Result) write = ComponentWrite::Keep;
  }

  MacroWriter writer(call.inputs.size(), call.outputs.size(), suffixes, start);
  if (isTranspose) {
    writeTranspose(writer);
  } else if (isProduct) {
    writeProduct(writer, size);
  } else {
    writeDeterminant(writer);
  }
  call.builtIn = writer.finish();
  return call;
}

}  // namespace ilium::il
