#include "codegen/source/expression.h"

#include <fmt/format.h>

namespace ilium::codegen::source {
namespace {

Binding bindingOf(std::string_view symbol) {
  if (symbol == "*" || symbol == "/" || symbol == "%") return Binding::Product;
  if (symbol == "+" || symbol == "-") return Binding::Sum;
  if (symbol == "&&" || symbol == "||") return Binding::Logical;
  const bool isShift = symbol == "<<" || symbol == ">>";
  const bool isMask = symbol == "&" || symbol == "|" || symbol == "^";
  return isShift || isMask ? Binding::Bitwise : Binding::Comparison;
}

}  // namespace

Expression prefix(std::string_view symbol, const Expression& operand) {
  const bool wouldDecrement = symbol == "-" && operand.text.starts_with('-');
  return {std::string(symbol) + operand.within(wouldDecrement ? Binding::Primary : Binding::Unary),
          Binding::Unary};
}

Expression infix(const Expression& left, std::string_view symbol, const Expression& right) {
  const Binding binding = bindingOf(symbol);
  Binding tighter = Binding::Unary;
  if (binding == Binding::Sum) tighter = Binding::Product;
  if (binding == Binding::Comparison) tighter = Binding::Sum;
  if (binding == Binding::Logical) tighter = Binding::Comparison;
  const bool chains = binding == Binding::Product || binding == Binding::Sum;
  return {fmt::format("{} {} {}", left.within(chains ? binding : tighter), symbol,
                      right.within(tighter)),
          binding};
}

Expression conditional(const Expression& test, const Expression& ifTrue,
                       const Expression& ifFalse) {
  // Compilers warn of `a & b ? x : y`.
  const Binding bare = test.binding == Binding::Bitwise ? Binding::Unary : Binding::Logical;
  return {fmt::format("{} ? {} : {}", test.within(bare), ifTrue.within(Binding::Logical),
                      ifFalse.within(Binding::Logical)),
          Binding::Conditional};
}

Expression call(std::string_view function, const std::vector<Expression>& arguments) {
  std::string text = std::string(function) + "(";
  for (const Expression& argument : arguments) {
    text += (&argument == arguments.data() ? "" : ", ") + argument.text;
  }
  return {text + ")"};
}

}  // namespace ilium::codegen::source
