#include "il/declaration_parser.h"

#include <algorithm>
#include <initializer_list>

#include "il/declaration_suffixes.h"
#include "il/interface.h"
#include "il/limits.h"

namespace ilium::il {
namespace {

using Buffers = std::map<uint32_t, BufferDeclaration>;

/// Those from "pos" on are the position. The guide's other usages are values of a rasteriser.
constexpr std::string_view kInputUsages[] = {
    "generic", "interp", "color", "backcolor", "texcoord", "fog", "pos", "position", "wincoord"};
constexpr std::string_view kOutputUsages[] = {"generic", "color", "pos", "position"};
constexpr std::string_view kInterpolations[] = {
    "constant", "linear", "centroid", "noperspective", "noper_centroid", "noper_sample", "sample",
    "notused",
    // As the guide names them where it declares inputs, and as real kernels do.
    "linear_noperspective", "linear_centroid", "linear_sample", "linear_noperspective_centroid",
    "linear_noperspective_sample"};

class DeclarationParser {
 public:
  DeclarationParser(Lexer& lexer, OperandParser& operands, const Keyword& keyword, Location start,
                    Program& program, DeclarationHistory& history)
      : lexer_(lexer),
        operands_(operands),
        keyword_(keyword),
        start_(start),
        kind_(program.kind),
        declared_(program.declarations),
        history_(history),
        suffixes_(lexer, keyword.spelling, start) {}

  void parse() {
    using enum BufferKind;
    switch (*keyword_.directive) {
      case Directive::Literal: return literal();
      case Directive::ConstantBuffer: return constantBuffer();
      case Directive::IndexedTemp: return indexedTemp();
      case Directive::Input: return input();
      case Directive::Interpolator: return interpolator();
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
      case Directive::TypelessUav: return typelessUav();
      case Directive::RawSrv: return buffer(declared_.srvs, Raw, {"id"});
      case Directive::StructSrv: return buffer(declared_.srvs, Structured, {"id"});
      default: return globalFlags();
    }
  }

 private:
  using Names = DeclarationSuffixes::Names;

  uint32_t id() {
    return lexer_.integer(lexer_.argument(suffixes_.required("id", "_id(n)")), "an id", 0,
                          kMaxIds - 1);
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
    suffixes_.read({});
    const Register reg = operands_.declared();
    if (std::ranges::count(files, reg.file) == 0) {
      lexer_.fail(reg.location, "'{}' declares a register such as {}", keyword_.spelling, example);
    }
    return reg;
  }

  [[noreturn]] void conflict() {
    lexer_.fail(start_, "this '{}' disagrees with an earlier declaration", keyword_.spelling);
  }

  /// `value`, unless an earlier declaration gave another.
  template <typename T>
  T agreed(std::optional<T>& earlier, const T& value) {
    if (earlier.value_or(value) != value) conflict();
    return *(earlier = value);
  }

  /// For the declarations that shape a compute kernel's launch.
  template <typename T>
  void setOnce(std::optional<T>& field, const T& value) {
    if (kind_ == KernelKind::Pixel) {
      lexer_.reporter().warning(start_, "'{}' has no effect in a pixel kernel", keyword_.spelling);
      return;
    }
    agreed(field, value);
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
    checkPrivateMemory(reg.location);
  }

  void checkPrivateMemory(Location at) {
    uint64_t arrays = 0, uavs = 0;
    for (const auto& [number, elements] : declared_.indexedTemps) arrays += elements;
    for (const auto& [number, uav] : declared_.uavs) uavs += (uav.bytes + 15) / 16;
    if (arrays + uavs > kMaxIndexedElements) {
      lexer_.fail(at, "indexed temporaries{} total {} elements; the limit is {}",
                  uavs > 0 ? " and private UAVs, at 16 bytes each," : "", arrays + uavs,
                  kMaxIndexedElements);
    }
  }

  void input() {
    suffixes_.read({"usage", "interp"}, {"generic", "position", "pos", "wincoord", "color",
                                         "texcoord", "center", "centered", "invert", "bias"});
    const std::string_view usage = suffixes_.chosen("usage", "usage", kInputUsages);
    const bool isFlat = suffixes_.chosen("interp", "interpolation", kInterpolations) == "constant";
    const Register reg = operands_.declared();
    if (!spellingOf(reg.file).name.starts_with('v')) {
      lexer_.fail(reg.location, "'dcl_input' declares a register such as v0");
    }
    const bool saysPosition = std::ranges::any_of(Choices(kInputUsages).last(3), [&](auto name) {
      return name == usage || suffixes_.has(name);
    });
    if (reg.file == RegisterFile::WindowCoord ||
        (reg.file == RegisterFile::Input && saysPosition)) {
      return position(reg);
    }
    if (reg.file == RegisterFile::Input && isFlat) {
      lexer_.fail(suffixes_["interp"].location,
                  "flat shading is graphics-only; for the position, write _interp(linear)");
    }
  }

  void interpolator() {
    suffixes_.read({"x", "y", "z", "w"}, {"center", "centered", "invert", "bias"});
    // These give defaults for components that nothing supplies, and here every component is
    // supplied.
    constexpr std::string_view kDefaults[] = {"*", "-", "0", "1"};
    for (const std::string_view component : kComponentNames)
      suffixes_.chosen(component, "default", kDefaults);
    const Register reg = registerOf({RegisterFile::WindowCoord, RegisterFile::Input}, "vWinCoord0");
    if (reg.file == RegisterFile::WindowCoord) position(reg);
  }

  void position(const Register& reg) {
    if (suffixes_.has("bias")) {
      lexer_.fail(suffixes_["bias"].location,
                  "'_bias' adds a viewport's origin, which is graphics-only");
    }
    const PositionMode mode = {suffixes_.has("centered"), suffixes_.has("invert")};
    if (reg.file == RegisterFile::WindowCoord) {
      declared_.windowCoord = agreed(history_.windowCoord, mode);
    } else if (declared_.positionInputs.try_emplace(reg.number, mode).first->second != mode) {
      conflict();
    }
  }

  void output() {
    suffixes_.read({"usage"}, {"generic", "position", "pos", "color"});
    suffixes_.chosen("usage", "usage", kOutputUsages);
    const Register reg = registerOf({RegisterFile::Output}, "o0");
    lexer_.notation().outputs.emplace(reg.number, reg.location);
    if (kind_ == KernelKind::Pixel) declared_.outputs |= 1U << reg.number;
  }

  /// Also gives whether coordinates are normalised.
  ResourceDeclaration type() {
    const SuffixToken& suffix = suffixes_.required("type", "_type(t)");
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
    suffixes_.read({"id", "type", "fmtx", "fmty", "fmtz", "fmtw"});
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
    suffixes_.read({}, {"wavefrontrel", "wavefrontabs"});
    if (suffixes_.has("wavefrontrel") == suffixes_.has("wavefrontabs")) {
      lexer_.fail(start_, "'dcl_lds_sharing_mode' needs _wavefrontRel or _wavefrontAbs");
    }
    if (lexer_.isLenient()) history_.ldsSharing.reset();
    const bool overlaid = suffixes_.has("wavefrontabs");
    declared_.ldsSharing =
        agreed(history_.ldsSharing, overlaid ? LdsSharing::Absolute : LdsSharing::Relative);
  }

  void record(Buffers& buffers, uint32_t number, const BufferDeclaration& declaration) {
    BufferDeclaration& known = buffers.try_emplace(number, declaration).first->second;
    // An arena is a raw buffer that also allows narrow access, so one id may be declared as both.
    if (known.kind == BufferKind::Raw && declaration.kind == BufferKind::Arena) known = declaration;
    if (known.kind == BufferKind::Arena && declaration.kind == BufferKind::Raw) return;
    if (known != declaration) conflict();
  }

  void buffer(Buffers& buffers, BufferKind kind, Names suffixes) {
    suffixes_.read(suffixes);
    const uint32_t number = id();
    BufferDeclaration declaration{kind};
    if (kind == BufferKind::Structured)
      declaration.stride = multipleOfFour("a stride", kMaxStrideBytes);
    if (kind == BufferKind::Typed) declaration.dimensions = type().dimensions;
    record(buffers, number, declaration);
  }

  void typelessUav() {
    suffixes_.read({"id", "stride", "length", "access"});
    constexpr std::string_view kAccesses[] = {"read_write", "read_only", "write_only", "private"};
    const uint32_t number = id();
    for (const std::string_view name : {"stride", "length"}) {
      if (suffixes_.has(name)) lexer_.wrappedInteger(lexer_.argument(suffixes_[name]));
    }
    if (suffixes_.chosen("access", "access", kAccesses) != "private") {
      return record(declared_.uavs, number, {BufferKind::Raw});
    }
    const uint32_t bytes =
        lexer_.integer(lexer_.argument(suffixes_.required("length", "_length(bytes)")),
                       "a private UAV's length", 0, kMaxIndexedElements * 16);
    BufferDeclaration& known =
        declared_.uavs.try_emplace(number, BufferDeclaration{BufferKind::Private}).first->second;
    if (known.kind != BufferKind::Private) conflict();
    known.bytes = std::max(known.bytes, (bytes + 3) / 4 * 4);
    checkPrivateMemory(start_);
  }

  void allocation(Buffers& buffers, BufferKind kind, std::string_view memory, uint32_t limit) {
    suffixes_.read({"id"});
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

  // Each flag permits something, and none changes a result.
  void globalFlags() {
    constexpr std::string_view kFlags[] = {"refactoringallowed", "forceearlydepthstencil",
                                           "enablerawstructuredbuffers",
                                           "enabledoubleprecisionfloatops"};
    do {
      lexer_.skipBlanks();
      if (!operands_.atOperand()) continue;
      const Token word = lexer_.takeWhile(isWordCharacter);
      std::string flag(word.text);
      std::erase(flag, '_');
      if (!lexer_.isLenient() && std::ranges::count(kFlags, flag) == 0)
        lexer_.choice(word, "flag", kFlags);
    } while (lexer_.accept('|') || lexer_.accept(','));
  }

  Lexer& lexer_;
  OperandParser& operands_;
  const Keyword& keyword_;
  Location start_;
  KernelKind kind_;
  Declarations& declared_;
  DeclarationHistory& history_;
  DeclarationSuffixes suffixes_;
};

}  // namespace

void parseDeclaration(Lexer& lexer, OperandParser& operands, const Keyword& keyword, Location start,
                      Program& program, DeclarationHistory& history) {
  DeclarationParser(lexer, operands, keyword, start, program, history).parse();
}

}  // namespace ilium::il
