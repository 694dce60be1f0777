// C expressions as text, with no more parentheses than a reader wants.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ilium::codegen::source {

/// How tightly an expression binds, tightest first.
enum class Binding { Primary, Unary, Product, Sum, Bitwise, Comparison, Logical, Conditional };

struct Expression {
  std::string text;
  Binding binding = Binding::Primary;

  /// The text, in parentheses if it binds more loosely than `loosest`.
  std::string within(Binding loosest) const { return binding > loosest ? "(" + text + ")" : text; }
};

/// A unary operator or a cast.
Expression prefix(std::string_view symbol, const Expression& operand);
Expression infix(const Expression& left, std::string_view symbol, const Expression& right);
Expression conditional(const Expression& test, const Expression& ifTrue, const Expression& ifFalse);
Expression call(std::string_view function, const std::vector<Expression>& arguments);

}  // namespace ilium::codegen::source
