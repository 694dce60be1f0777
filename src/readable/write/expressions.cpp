#include "readable/write/expressions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "readable/write/accessors.h"
#include "support/float_text.h"

namespace ilium::readable {
namespace {

namespace source = codegen::source;

template <typename Real>
std::optional<Text> decimalOf(Real value, std::string_view suffix) {
  if (value != 0 && !std::isnormal(value)) return std::nullopt;
  return Text{floatText(value).append(suffix),
              std::signbit(value) ? Binding::Unary : Binding::Primary};
}

/// Sizes and counts read best in decimal, and masks in hexadecimal.
std::string digitsOf(uint64_t value) {
  const bool isMask = value >= 255 && std::has_single_bit(value + 1);
  return value <= 65536 && !isMask ? std::to_string(value)
                                   : fmt::format("0x{:0{}X}", value, value >> 24 != 0 ? 8 : 1);
}

bool isOpenClBuiltIn(std::string_view name) {
  constexpr std::string_view kNames[] = {"floor", "ceil", "trunc",  "rint",    "fabs", "sqrt",
                                         "rsqrt", "fma",  "fmin",   "fmax",    "min",  "max",
                                         "exp2",  "log2", "sin",    "cos",     "tan",  "asin",
                                         "acos",  "atan", "mul_hi", "popcount"};
  return std::ranges::count(kNames, name) != 0;
}

std::string nameOfComparison(std::string_view symbol) {
  if (symbol == "==" || symbol == "!=") return symbol == "==" ? "is_equal" : "is_not_equal";
  return std::string(symbol[0] == '<' ? "is_less" : "is_greater") +
         (symbol.size() > 1 ? "_or_equal" : "");
}

std::string componentOf(size_t parameter, Type type, unsigned component) {
  return type.size == 1 ? std::string(1, "abcd"[parameter])
                        : fmt::format("{}.{}", "abcd"[parameter], "xyzw"[component]);
}

}  // namespace

void Ambient::add(const Ambient& other) {
  images.insert(other.images.begin(), other.images.end());
  memories.insert(other.memories.begin(), other.memories.end());
  names.insert(other.names.begin(), other.names.end());
  for (const std::string& image : images) {
    memories.erase(image);
    for (const char* size : {"_width", "_height", "_pitch"}) names.erase(image + size);
  }
}

Text ExpressionWriter::literal(const Node& node) {
  const auto word = static_cast<uint32_t>(node.bits);
  const auto cast = [&](Kind from) {
    return source::call("as_" + Helpers::tagOf(node.type), {write(constant(from, node.bits))});
  };
  switch (node.type.kind) {
    case Kind::Bool: return {node.bits != 0 ? "true" : "false"};
    case Kind::Float: return decimalOf(std::bit_cast<float>(word), "f").value_or(cast(Kind::Uint));
    case Kind::Double:
      return decimalOf(std::bit_cast<double>(node.bits), "").value_or(cast(Kind::Ulong));
    case Kind::Int:
      if (word == 0x80000000) return {"(int)0x80000000", Binding::Unary};
      return {std::to_string(static_cast<int32_t>(word)), Binding::Unary};
    case Kind::Long:
      return source::prefix("(" + helpers_.typeName(node.type) + ")",
                            write(constant(Kind::Ulong, node.bits)));
    case Kind::Ulong: return {digitsOf(node.bits).append(helpers_.pick("ul", "ull"))};
    default: return {word == ~0U ? "~0u" : digitsOf(word) + "u", Binding::Unary};
  }
}

Text ExpressionWriter::writeBare(const Expr& value) {
  const bool isSmall =
      value->form == Form::Constant && value->type.kind == Kind::Uint && value->bits < 1U << 24;
  return isSmall ? Text{digitsOf(value->bits)} : write(value);
}

std::vector<Text> ExpressionWriter::writeAll(const Exprs& values) {
  std::vector<Text> texts;
  for (const Expr& value : values) texts.push_back(write(value));
  return texts;
}

void ExpressionWriter::defineVector(const std::string& name, Type result,
                                    const std::vector<Type>& parameters,
                                    const std::vector<std::string>& components) {
  std::vector<std::string> declarations;
  declarations.reserve(parameters.size());
  for (const Type type : parameters)
    declarations.push_back(fmt::format("{} {}", Helpers::tagOf(type), "abcd"[declarations.size()]));
  const std::string tag = Helpers::tagOf(result);
  const std::string heading = fmt::format("{} {}({}) {{", tag, name, fmt::join(declarations, ", "));
  const std::string body = fmt::format("return make_{}({});", tag, fmt::join(components, ", "));
  constexpr size_t kRoom = 72;  // Beside the qualifiers.
  helpers_.define(heading.size() + body.size() <= kRoom
                      ? fmt::format("{} {} }}", heading, body)
                      : fmt::format("{}\n{}}}", heading, wrapped(body, 2)));
}

void ExpressionWriter::defineLifted(const std::string& name, const Node& node) {
  std::vector<Type> parameters;
  for (const Expr& operand : node.operands) {
    // OpenCL C has no overloading, but widens a scalar argument by itself.
    parameters.push_back(
        {operand->type.kind, helpers_.isOpenCl() ? node.type.size : operand->type.size});
  }
  const Ambient outer = ambient;
  std::vector<std::string> components;
  for (unsigned component = 0; component < node.type.size; ++component) {
    Exprs scalars;
    for (const Type type : parameters) {
      const std::string text = componentOf(scalars.size(), type, component);
      scalars.push_back(type.kind == Kind::Bool ? isSet(named(text)) : named(text, type.kind));
    }
    const Expr result = rebuild(node, scalars);
    components.push_back(write(result->type.kind == Kind::Bool ? maskOf(result) : result).text);
  }
  ambient = outer;
  defineVector(name, node.type, parameters, components);
}

Text ExpressionWriter::lifted(const std::string& name, const Node& node) {
  defineLifted(name, node);
  return source::call(name, argumentsOf(node));
}

std::vector<Text> ExpressionWriter::argumentsOf(const Node& node) {
  if (isOpenClBuiltIn(node.name) || node.form < Form::Map || node.form == Form::Select)
    return writeAll(node.operands);
  std::vector<Text> arguments;
  for (const Expr& operand : node.operands) arguments.push_back(writeBare(operand));
  return arguments;
}

Text ExpressionWriter::swizzled(const Node& node) {
  const Expr& whole = node.operands[0];
  const std::string letters = lettersOf(node.picks);
  if (helpers_.isOpenCl() || letters.size() == 1)
    return {write(whole).within(Binding::Primary) + "." + letters};
  std::vector<std::string> components;
  for (const unsigned pick : node.picks) components.push_back(componentOf(0, whole->type, pick));
  defineVector(letters, node.type, {whole->type}, components);
  return source::call(letters, {write(whole)});
}

Text ExpressionWriter::joined(const Node& node) {
  const std::string type = helpers_.typeName(node.type);
  std::vector<Text> parts;
  if (helpers_.isOpenCl()) {
    for (const Expr& part : node.operands) {
      const bool repeats = part->form == Form::Splat && isCheap(part);
      parts.insert(parts.end(), repeats ? part->type.size : 1,
                   writeBare(repeats ? part->operands[0] : part));
    }
    return {source::call("(" + type + ")", parts).text, Binding::Unary};
  }
  const auto isSimple = [](const Expr& part) { return part->type.size == 1 || isCheap(part); };
  if (node.form == Form::Vector && std::ranges::all_of(node.operands, isSimple)) {
    for (const Expr& part : node.operands) {
      for (unsigned at = 0; at < part->type.size; ++at)
        parts.push_back(writeBare(swizzle(part, {at})));
    }
    return source::call("make_" + type, parts);
  }
  std::vector<Type> parameters;
  std::vector<std::string> components;
  for (const Expr& part : node.operands) {
    for (unsigned at = 0; at < part->type.size; ++at)
      components.push_back(componentOf(parameters.size(), part->type, at));
    parameters.push_back(part->type);
  }
  components.resize(node.type.size, components[0]);
  const std::string name =
      (node.form == Form::Splat ? "splat_" : "join_") + Helpers::tagOf(node.type);
  defineVector(name, node.type, parameters, components);
  return source::call(name, writeAll(node.operands));
}

Text ExpressionWriter::cast(const Node& node) {
  const Expr& operand = node.operands[0];
  const std::string tag = Helpers::tagOf(node.type);
  if (tag == Helpers::tagOf(operand->type)) return write(operand);
  const bool keepsValue =
      node.form == Form::Convert ||
      (!isReal(node.type.kind) && !isReal(operand->type.kind) && operand->type.size == 1);
  if (keepsValue && node.type.size == 1)
    return source::prefix("(" + helpers_.typeName(node.type) + ")", write(operand));
  if (node.form == Form::Bitcast) return source::call("as_" + tag, {write(operand)});
  return helpers_.isOpenCl() ? source::call("convert_" + tag, {write(operand)})
                             : lifted("convert_" + tag, node);
}

Text ExpressionWriter::operation(const Node& node) {
  const bool isVector = node.type.size > 1;
  if (isVector && !helpers_.isOpenCl() && isComparison(node.name))
    return lifted(nameOfComparison(node.name), node);
  Node shown = node;
  Exprs& operands = shown.operands;
  const bool shifts = node.name == "<<" || node.name == ">>";
  if (isVector && shifts)
    operands = {splat(operands[0], node.type.size), as(node.type.kind, operands[1])};
  // HIP has operators for its vectors, but does not negate unsigned ones.
  if (isVector && operands.size() == 1 && node.name == "-" && node.type.kind == Kind::Uint)
    operands.insert(operands.begin(), uintConstant(0));
  if (isVector && helpers_.language == Language::Cuda) defineLifted("operator" + node.name, shown);
  if (operands.size() == 1) return source::prefix(node.name, write(operands[0]));

  const bool isLogical = node.name == "&&" || node.name == "||";
  const bool mayBeBare = !isVector || helpers_.language != Language::Hip;
  const auto side = [&](size_t number) {
    const bool setsType = operands[1 - number]->form == Form::Constant || (shifts && number == 0);
    return mayBeBare && !setsType ? writeBare(operands[number]) : write(operands[number]);
  };
  Text left = side(0);
  const bool chains = isLogical || node.name == "&" || node.name == "|" || node.name == "^";
  if (chains && operands[0]->is(Form::Operator, node.name)) left.binding = Binding::Primary;
  return source::infix(left, isLogical && avoidsShortCircuits_ ? node.name.substr(1) : node.name,
                       side(1));
}

Text ExpressionWriter::function(const Node& node) {
  const unsigned size = node.type.size;
  if (node.form == Form::Call || size == 1)
    return source::call(helpers_.spelled(node.name), argumentsOf(node));
  if (!helpers_.isOpenCl()) return lifted(helpers_.spelled(node.name), node);
  if (!isOpenClBuiltIn(node.name))
    return lifted(fmt::format("{}{}{}", node.name, node.name.back() <= '9' ? "_" : "", size), node);
  Exprs vectors;
  for (const Expr& operand : node.operands) vectors.push_back(splat(operand, size));
  return source::call(node.name, writeAll(vectors));
}

Text ExpressionWriter::selection(const Node& node) {
  const Expr& condition = node.operands[0];
  if (node.form == Form::Mask) {
    if (node.type.size == 1) return source::conditional(write(condition), {"~0u"}, {"0u"});
    return helpers_.isOpenCl() ? source::call("as_" + Helpers::tagOf(node.type), {write(condition)})
                               : write(condition);
  }
  if (condition->type.size > 1 && !helpers_.isOpenCl()) return lifted("choose", node);
  return source::conditional(write(condition), write(splat(node.operands[1], node.type.size)),
                             write(splat(node.operands[2], node.type.size)));
}

Text ExpressionWriter::accessed(const Node& node) {
  const Memory& memory = *node.access.memory;
  (node.access.isPlanar ? ambient.images : ambient.memories).insert(memory.name);
  if (const std::optional<uint64_t> index = Accessors::provenIndex(node)) {
    const std::string element = fmt::format("{}[{}]", memory.name, *index);
    return {node.hasEffect ? element + " = " + writeBare(node.operands[2]).text : element};
  }
  std::vector<Text> arguments = {
      {node.access.isPlanar ? "IMAGE(" + memory.name + ")" : accessors_.pointerFor(node)}};
  for (const Expr& operand : node.operands) arguments.push_back(writeBare(operand));
  return source::call(accessors_.define(node), arguments);
}

Text ExpressionWriter::invocation(const Node& node, const std::vector<Variable*>& outputs) {
  std::vector<Text> arguments;
  for (const Expr& operand : node.operands) arguments.push_back(writeBare(operand));
  for (const Variable* output : outputs) {
    const bool takesAddress = helpers_.isOpenCl() && output->role != Variable::Role::Output;
    arguments.push_back({(takesAddress ? "&" : "") + names.at(output)});
  }
  const Ambient& needed = ambients.at(node.routine);
  ambient.add(needed);
  for (const std::string& image : needed.images) arguments.push_back({"IMAGE(" + image + ")"});
  for (const std::string& memory : needed.memories) arguments.push_back({memory});
  for (const auto& [name, kind] : needed.names) arguments.push_back({name});
  return source::call(node.routine->name, arguments);
}

Text ExpressionWriter::write(const Expr& value) {
  const Node& node = *value;
  if (node.type.kind == Kind::Double) helpers_.scan("double");
  switch (node.form) {
    case Form::Constant: return literal(node);
    case Form::Variable: return {names.at(node.variable)};
    case Form::Named: ambient.names.emplace(node.name, node.type.kind); return {node.name};
    case Form::Swizzle: return swizzled(node);
    case Form::Splat:
    case Form::Vector: return joined(node);
    case Form::Bitcast:
    case Form::Convert: return cast(node);
    case Form::Operator: return operation(node);
    case Form::Select:
    case Form::Mask: return selection(node);
    case Form::Access: return accessed(node);
    case Form::Invoke: return invocation(node);
    default: return function(node);
  }
}

std::string ExpressionWriter::assignment(const Statement& statement) {
  Variable* variable = statement.targets[0];
  const Expr& value = statement.value;
  Picks picks;
  for (const unsigned word : statement.words) {
    if (!isWide(variable->kind) || word % 2 == 0)
      picks.push_back(isWide(variable->kind) ? word / 2 : word);
  }
  std::string place = names.at(variable);
  if (variable->role == Variable::Role::Output && helpers_.isOpenCl()) place.insert(0, "*");
  if (picks.size() > 1 && !helpers_.isOpenCl()) {
    std::string body;
    for (size_t at = 0; at < picks.size(); ++at)
      body += fmt::format("  a.{} = b.{};\n", "xyzw"[picks[at]], "xyzw"[at]);
    helpers_.define(fmt::format("void set_{}({}& a, {} b) {{\n{}}}", lettersOf(picks),
                                Helpers::tagOf(variable->type()), Helpers::tagOf(value->type),
                                body));
    return fmt::format("set_{}({}, {})", lettersOf(picks), place, write(value).text);
  }
  if (!picks.empty()) place += "." + lettersOf(picks);

  const Expr old = picks.empty() ? read(variable) : swizzle(read(variable), picks);
  const bool updates = value->form == Form::Operator && value->operands.size() == 2 &&
                       value->type.kind != Kind::Bool;
  const bool commutes =
      updates && std::string_view("+*&|^").find(value->name) != std::string_view::npos;
  const bool isNative = value->type.size == 1 || helpers_.isOpenCl();
  if (updates && (isNative || value->name == "+" || value->name == "-" || value->name == "*")) {
    for (const size_t side : {0, 1}) {
      if (!areEqual(value->operands[side], old) || (side == 1 && !commutes)) continue;
      const Expr& other = value->operands[1 - side];
      if (!isNative && helpers_.language == Language::Cuda) {
        Node ordered = *value;
        ordered.operands = {old, other};
        defineLifted("operator" + value->name, ordered);
        helpers_.define(fmt::format("void operator{0}=({1}& a, {2} b) {{ a = a {0} b; }}",
                                    value->name, Helpers::tagOf(old->type),
                                    Helpers::tagOf(other->type)));
      }
      return fmt::format("{} {}= {}", place, value->name,
                         (isNative ? writeBare(other) : write(other)).text);
    }
  }
  return place + " = " + writeBare(value).text;
}

}  // namespace ilium::readable
