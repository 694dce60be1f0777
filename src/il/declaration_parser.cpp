#include "il/declaration_parser.h"

#include <algorithm>
#include <initializer_list>

#include "il/interface.h"
#include "il/limits.h"
#include "il/suggestions.h"

namespace ilium::il {
namespace {

using Buffers = std::map<uint32_t, BufferDeclaration>;

constexpr std::string_view kFormats[] = {"float", "sint", "uint",  "unorm",
                                         "snorm", "srgb", "mixed", "unknown"};

class DeclarationParser {
 public:
  DeclarationParser(Lexer& lexer, OperandParser& operands, const Keyword& keyword, Location start,
                    Program& program)
      : lexer_(lexer),
        operands_(operands),
        keyword_(keyword),
        start_(start),
        kind_(program.kind),
        declared_(program.declarations) {}

  void parse() {
    using enum BufferKind;
    switch (*keyword_.directive) {
      case Directive::Literal: return literal();
      case Directive::ConstantBuffer: return constantBuffer();
      case Directive::IndexedTemp: return indexedTemp();
      case Directive::Input: return input();
      case Directive::Output: return output();
      case Directive::Resource: return resource();
      case Directive::GroupSize: return groupSize();
      case Directive::MaxGroupThreads:
        return setOnce(declared_.maxGroupThreads, integer("a group's size", 1, kMaxGroupThreads));
      case Directive::GridSize:
        return setOnce(declared_.gridSize, extent("a grid's size", INT32_MAX));
      case Directive::SharedRegisters: return sharedRegisters();
      case Directive::LdsPerThread: return ldsPerThread();
      case Directive::LdsSharingMode: return ldsSharingMode();
      case Directive::Lds: return allocation(declared_.lds, Raw, "LDS", kMaxLdsBytes);
      case Directive::StructLds: return allocation(declared_.lds, Structured, "LDS", kMaxLdsBytes);
      case Directive::Gds: return allocation(declared_.gds, Raw, "GDS", kGdsBytes);
      case Directive::StructGds: return allocation(declared_.gds, Structured, "GDS", kGdsBytes);
      case Directive::RawUav: return buffer(declared_.uavs, Raw, {"id"});
      case Directive::StructUav: return buffer(declared_.uavs, Structured, {"id"});
      case Directive::TypedUav:
        return buffer(declared_.uavs, Typed, {"id", "type", "fmtx", "fmty", "fmtz", "fmtw"});
      case Directive::ArenaUav: return buffer(declared_.uavs, Arena, {"id"});
      case Directive::TypelessUav:
        return buffer(declared_.uavs, Raw, {"id", "stride", "length", "access"});
      case Directive::RawSrv: return buffer(declared_.srvs, Raw, {"id"});
      case Directive::StructSrv: return buffer(declared_.srvs, Structured, {"id"});
      default: return globalFlags();
    }
  }

 private:
  using Names = std::initializer_list<std::string_view>;

  void readSuffixes(Names allowed) {
    while (const std::optional<SuffixToken> suffix = lexer_.suffix()) {
      if (std::ranges::count(allowed, suffix->name) == 0) {
        lexer_.fail(suffix->location, "unknown suffix '_{}' on '{}'{}", suffix->name,
                    keyword_.spelling, didYouMean(closest(suffix->name, allowed), "_"));
      }
      if (suffix->name.starts_with("fmt"))
        lexer_.choice(lexer_.argument(*suffix), "format", kFormats);
      suffixes_[suffix->name] = *suffix;
    }
  }

  const SuffixToken& required(std::string_view name, std::string_view example) {
    const auto found = suffixes_.find(name);
    if (found == suffixes_.end()) lexer_.fail(start_, "'{}' needs {}", keyword_.spelling, example);
    return found->second;
  }

  uint32_t id() {
    return lexer_.integer(lexer_.argument(required("id", "_id(n)")), "an id", 0, kMaxIds - 1);
  }

  bool atNextNumber() {
    lexer_.accept(',');
    return lexer_.atNumber();
  }

  uint32_t integer(std::string_view what, uint32_t lowest, uint32_t highest) {
    if (!atNextNumber()) lexer_.fail(start_, "'{}' needs {}", keyword_.spelling, what);
    return lexer_.integer(lexer_.number(), what, lowest, highest);
  }

  uint32_t multipleOfFour(std::string_view what, uint32_t highest) {
    const Location at = lexer_.location();
    const uint32_t value = integer(what, 4, highest);
    if (value % 4 != 0) lexer_.fail(at, "{} must be a multiple of 4, not {}", what, value);
    return value;
  }

  Extent extent(std::string_view what, uint32_t highest) {
    Extent size = {integer(what, 1, highest), 1, 1};
    for (unsigned axis = 1; axis < 3 && atNextNumber(); ++axis)
      size[axis] = integer(what, 1, highest);
    return size;
  }

  Register registerOf(std::initializer_list<RegisterFile> files, std::string_view example) {
    readSuffixes({});
    const Register reg = operands_.declared();
    if (std::ranges::count(files, reg.file) == 0) {
      lexer_.fail(reg.location, "'{}' declares a register such as {}", keyword_.spelling, example);
    }
    return reg;
  }

  [[noreturn]] void conflict() {
    lexer_.fail(start_, "this '{}' disagrees with an earlier declaration", keyword_.spelling);
  }

  /// For the declarations that shape a compute kernel's launch.
  template <typename T>
  void setOnce(std::optional<T>& field, const T& value) {
    if (kind_ == KernelKind::Pixel) {
      lexer_.reporter().warning(start_, "'{}' has no effect in a pixel kernel", keyword_.spelling);
      return;
    }
    if (field && *field != value) conflict();
    field = value;
    if (declared_.groupSize && declared_.maxGroupThreads) conflict();
  }

  void literal() {
    const Register name = registerOf({RegisterFile::Literal}, "l0");
    Bits4 value = {};
    unsigned count = 0;
    try {
      for (; atNextNumber(); ++count) value[count % 4] = lexer_.bits(lexer_.number());
    } catch (const BadStatement&) {
      operands_.declareLiteral(name, value);  // Its uses are not further errors.
      throw;
    }
    operands_.declareLiteral(name, value);
    if (count != 4) lexer_.fail(start_, "'dcl_literal' takes 4 numbers, but has {}", count);
  }

  void constantBuffer() {
    const Register reg =
        registerOf({RegisterFile::Constant, RegisterFile::ImmediateConstant}, "cb0[4]");
    if (reg.file == RegisterFile::Constant) {
      uint32_t& size = declared_.constantBuffers[reg.number];
      size = std::max(size, reg.offset);
    }
    if (reg.offset > kMaxConstantElements) {
      lexer_.fail(reg.location, "a constant buffer is limited to {} elements",
                  kMaxConstantElements);
    }
    if (reg.file == RegisterFile::Constant) return;

    if (!declared_.immediateConstants.empty()) conflict();
    declared_.immediateConstants.resize(reg.offset);
    for (uint32_t word = 0; atNextNumber(); ++word) {
      if (word / 4 == reg.offset) {
        lexer_.fail(lexer_.location(), "icb[{}] holds only {} numbers", reg.offset, word);
      }
      declared_.immediateConstants[word / 4][word % 4] = lexer_.bits(lexer_.number());
    }
  }

  void indexedTemp() {
    const Register reg = registerOf({RegisterFile::Indexed}, "x0[4]");
    if (reg.offset == 0) lexer_.fail(reg.location, "an array needs at least one element");
    if (reg.number >= kMaxIds) {
      lexer_.fail(reg.location, "there is no register 'x{}'; the highest is 'x{}'", reg.number,
                  kMaxIds - 1);
    }
    uint32_t& size = declared_.indexedTemps[reg.number];
    size = std::max(size, reg.offset);
    uint64_t total = 0;
    for (const auto& [number, elements] : declared_.indexedTemps) total += elements;
    if (total > kMaxIndexedElements) {
      lexer_.fail(reg.location, "indexed temporaries total {} elements; the limit is {}", total,
                  kMaxIndexedElements);
    }
  }

  // Every input is the position, so neither its usage nor its declaration is kept.
  void input() {
    readSuffixes({"usage", "interp", "generic", "position", "pos", "color", "texcoord"});
    const Register reg = operands_.declared();
    if (!spellingOf(reg.file).name.starts_with('v')) {
      lexer_.fail(reg.location, "'dcl_input' declares a register such as v0");
    }
  }

  void output() {
    readSuffixes({"usage", "generic", "position", "pos", "color"});
    const Register reg = registerOf({RegisterFile::Output}, "o0");
    if (kind_ == KernelKind::Pixel) declared_.outputs |= 1U << reg.number;
  }

  /// Also gives whether coordinates are normalised.
  ResourceDeclaration type() {
    const SuffixToken& suffix = required("type", "_type(t)");
    const Token& name = suffix.argumentCount == 2 ? suffix.arguments[0] : lexer_.argument(suffix);
    if (name.text.starts_with("cube") || name.text.find("msaa") != std::string_view::npos) {
      lexer_.fail(name.location, "the type '{}' is graphics-only", lexer_.written(name));
    }
    constexpr std::string_view kCoordinates[] = {"unnorm", "norm"};
    return {static_cast<Dimensions>(lexer_.choice(name, "type", kDimensionNames)),
            suffix.argumentCount == 1 ||
                lexer_.choice(suffix.arguments[1], "coordinate type", kCoordinates) == 1};
  }

  void resource() {
    readSuffixes({"id", "type", "fmtx", "fmty", "fmtz", "fmtw"});
    const uint32_t number = id();
    const ResourceDeclaration declaration = type();
    if (declared_.resources.try_emplace(number, declaration).first->second != declaration)
      conflict();
  }

  void groupSize() {
    const Extent size = extent("a group's size", kMaxGroupThreads);
    if (size[0] * size[1] * size[2] > kMaxGroupThreads) {
      lexer_.fail(start_, "this group has {} threads; the limit is {}", size[0] * size[1] * size[2],
                  kMaxGroupThreads);
    }
    setOnce(declared_.groupSize, size);
  }

  void sharedRegisters() {
    const Register reg = registerOf({RegisterFile::Shared}, "sr4");
    if (reg.number > kMaxSharedRegisters) {
      lexer_.fail(reg.location, "shared registers are limited to {}", kMaxSharedRegisters);
    }
    declared_.sharedRegisters = std::max(declared_.sharedRegisters, reg.number);
  }

  void ldsPerThread() {
    const uint32_t words = integer("a thread's share of LDS", 0, kMaxLdsWordsPerThread);
    if (words % 4 != 0) lexer_.fail(start_, "a thread's share of LDS must be a multiple of 4");
    if (declared_.ldsWordsPerThread != 0 && declared_.ldsWordsPerThread != words) conflict();
    declared_.ldsWordsPerThread = words;
  }

  void ldsSharingMode() {
    readSuffixes({"wavefrontrel", "wavefrontabs"});
    if (suffixes_.size() != 1) {
      lexer_.fail(start_, "'dcl_lds_sharing_mode' needs _wavefrontRel or _wavefrontAbs");
    }
    declared_.ldsSharing =
        suffixes_.contains("wavefrontabs") ? LdsSharing::Absolute : LdsSharing::Relative;
  }

  void record(Buffers& buffers, uint32_t number, const BufferDeclaration& declaration) {
    BufferDeclaration& known = buffers.try_emplace(number, declaration).first->second;
    // An arena is a raw buffer that also allows narrow access, so one id may be declared as both.
    if (known.kind == BufferKind::Raw && declaration.kind == BufferKind::Arena) known = declaration;
    if (known.kind == BufferKind::Arena && declaration.kind == BufferKind::Raw) return;
    if (known != declaration) conflict();
  }

  void buffer(Buffers& buffers, BufferKind kind, Names suffixes) {
    readSuffixes(suffixes);
    const uint32_t number = id();
    BufferDeclaration declaration{kind};
    if (kind == BufferKind::Structured)
      declaration.stride = multipleOfFour("a stride", kMaxStrideBytes);
    if (kind == BufferKind::Typed) declaration.dimensions = type().dimensions;
    record(buffers, number, declaration);
  }

  void allocation(Buffers& buffers, BufferKind kind, std::string_view memory, uint32_t limit) {
    readSuffixes({"id"});
    const uint32_t number = id();
    BufferDeclaration declaration{kind};
    uint64_t bytes = 0;
    if (kind == BufferKind::Structured) {
      declaration.stride = multipleOfFour("a stride", kMaxStrideBytes);
      bytes = uint64_t{declaration.stride} * integer("a count", 1, UINT32_MAX);
    } else {
      bytes = multipleOfFour("a size in bytes", UINT32_MAX);
    }
    declaration.bytes = std::min<uint64_t>(bytes, limit);
    record(buffers, number, declaration);
    for (const auto& [otherNumber, other] : buffers)
      bytes += otherNumber == number ? 0 : other.bytes;
    if (bytes > limit)
      lexer_.fail(start_, "{} totals {} bytes; the limit is {}", memory, bytes, limit);
  }

  // No flag changes a result.
  void globalFlags() {
    do {
      lexer_.skipBlanks();
      if (operands_.atOperand()) lexer_.takeWhile(isWordCharacter);
    } while (lexer_.accept('|') || lexer_.accept(','));
  }

  Lexer& lexer_;
  OperandParser& operands_;
  const Keyword& keyword_;
  Location start_;
  KernelKind kind_;
  Declarations& declared_;
  std::map<std::string_view, SuffixToken> suffixes_;
};

}  // namespace

void parseDeclaration(Lexer& lexer, OperandParser& operands, const Keyword& keyword, Location start,
                      Program& program) {
  DeclarationParser(lexer, operands, keyword, start, program).parse();
}

}  // namespace ilium::il
