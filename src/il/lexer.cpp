#include "il/lexer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>

#include "il/keywords.h"
#include "il/suggestions.h"

namespace ilium::il {
namespace {

constexpr size_t kLongestWord = 64;

bool isHexDigit(char c) { return isDigit(c) || (c >= 'a' && c <= 'f'); }
bool isLetterOrDigit(char c) { return isLetter(c) || isDigit(c); }
bool isArgumentCharacter(char c) {
  return isWordCharacter(c) || c == '.' || c == '-' || c == '+' || c == '*';
}

std::string_view withoutSign(std::string_view number) {
  return number.substr(number.starts_with('-') || number.starts_with('+'));
}

bool isFloat(std::string_view number) {
  return !withoutSign(number).starts_with("0x") &&
         number.find_first_of(".ef") != std::string_view::npos;
}

}  // namespace

// Whatever the parser expected, a dash or quote from a word processor is the cause to name.
void Lexer::abandon(Location at, const std::string& message) {
  const std::string lookalike = describeLookalike(reporter_.text().excerpt(here(), 1));
  reporter_.error(lookalike.empty() ? at : here(), "{}", lookalike.empty() ? message : lookalike);
  throw BadStatement{};
}

void Lexer::step() {
  if (text_[position_++] != '\n') return;
  ++line_;
  lineStart_ = position_;
}

// AMD's OpenCL compiler puts assembler directives between two comments, and they count as one.
void Lexer::skipLineComment() {
  constexpr std::string_view kStart = ";debugstart", kEnd = ";debugend";
  const auto restOfLine = [&] {
    return text_.substr(position_, text_.find('\n', position_) - position_);
  };
  const std::string_view line = restOfLine();
  if (!isLenient() && line.substr(0, line.find_last_not_of(' ') + 1) == kStart) {
    const size_t end = text_.find(kEnd, position_);
    if (end == std::string_view::npos) reporter_.fatal(here(), "this block has no ';DEBUGEND'");
    while (position_ < end) step();
  }
  position_ += restOfLine().size();
}

void Lexer::skipBlanks() {
  if (position_ == skippedTo_) return;
  lastPieceEnd_ = here();
  for (;;) {
    const char c = peek();
    if (c == ' ' || c == '\n') {
      step();
    } else if (c == ';' || (c == '/' && peek(1) == '/')) {
      skipLineComment();
    } else if (c == '/' && peek(1) == '*') {
      const size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) reporter_.fatal(here(), "this comment has no '*/'");
      while (position_ < end + 2) step();
    } else {
      skippedTo_ = position_;
      return;
    }
  }
}

bool Lexer::atEnd() {
  skipBlanks();
  return position_ >= text_.size();
}

Location Lexer::location() {
  skipBlanks();
  return here();
}

std::string_view Lexer::peekWord(size_t ahead) const {
  size_t length = 0;
  while (length < kLongestWord && isWordCharacter(peek(ahead + length))) ++length;
  return text_.substr(std::min(position_ + ahead, text_.size()), length);
}

Token Lexer::take(size_t length) {
  const Token token{text_.substr(position_, length), here()};
  position_ += length;
  return token;
}

Token Lexer::takeWhile(bool (*test)(char)) {
  size_t length = 0;
  while (test(peek(length))) ++length;
  return take(length);
}

bool Lexer::accept(char punctuation) {
  skipBlanks();
  if (peek() != punctuation) return false;
  ++position_;
  return true;
}

void Lexer::expect(char punctuation) {
  if (accept(punctuation)) return;
  if (line_ != lastPieceEnd_.line) fail(lastPieceEnd_, "expected '{}'", punctuation);
  fail(here(), "expected '{}', not {}", punctuation, describeNext());
}

bool Lexer::atNumber() {
  skipBlanks();
  const size_t sign = peek() == '-' || peek() == '+';
  return isDigit(peek(sign)) || (peek(sign) == '.' && isDigit(peek(sign + 1)));
}

Token Lexer::number() {
  if (!atNumber()) fail(here(), "expected a number, not {}", describeNext());
  size_t length = peek() == '-' || peek() == '+';
  auto pass = [&](bool (*test)(char)) {
    while (test(peek(length))) ++length;
  };
  if (peek(length) == '0' && peek(length + 1) == 'x') {
    length += 2;
    pass(isHexDigit);
    return take(length);
  }
  pass(isDigit);
  if (peek(length) == '.') {
    ++length;
    pass(isDigit);
  }
  const size_t exponent = length + 1 + (peek(length + 1) == '-' || peek(length + 1) == '+');
  if (peek(length) == 'e' && isDigit(peek(exponent))) {
    length = exponent;
    pass(isDigit);
  }
  if (peek(length) == 'f' && !matchKeyword(peekWord(length))) ++length;
  return take(length);
}

void Lexer::takeArguments(SuffixToken& suffix) {
  if (peek() != '(') return;
  ++position_;
  do {
    skipBlanks();
    const Token argument = takeWhile(isArgumentCharacter);
    if (argument.text.empty()) fail(here(), "expected an argument, not {}", describeNext());
    if (suffix.argumentCount == suffix.arguments.size())
      fail(argument.location, "too many arguments");
    suffix.arguments[suffix.argumentCount++] = argument;
  } while (accept(','));
  expect(')');
}

std::optional<SuffixToken> Lexer::suffix() {
  for (skipBlanks(); peek() == '_'; skipBlanks()) {
    SuffixToken next = takeSuffix();
    if (!isLenient() || !stripIgnored(next)) return next;
  }
  return std::nullopt;
}

SuffixToken Lexer::takeSuffix() {
  SuffixToken suffix;
  suffix.location = here();
  advance(1);
  for (const std::string_view name : {"mem_read_only", "mem_write_only"}) {
    if (peek() == 'm' && peekWord().starts_with(name)) suffix.name = take(name.size()).text;
  }
  if (suffix.name.empty()) suffix.name = takeWhile(isLetterOrDigit).text.substr(0, kLongestWord);
  takeArguments(suffix);
  return suffix;
}

int64_t Lexer::wholeNumber(const Token& token) {
  std::string_view digits = withoutSign(token.text);
  const bool hex = digits.starts_with("0x");
  if (hex) digits.remove_prefix(2);
  uint32_t magnitude = 0;
  const char* begin = digits.data();
  const char* end = begin + digits.size();
  const auto result = std::from_chars(begin, end, magnitude, hex ? 16 : 10);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) {
    fail(token.location, "expected an integer, not '{}'", written(token));
  }
  const int64_t value = token.text.starts_with('-') ? -int64_t{magnitude} : magnitude;
  if (result.ec != std::errc() || value < std::numeric_limits<int32_t>::min()) {
    fail(token.location, "{} does not fit in 32 bits", written(token));
  }
  return value;
}

float Lexer::real(const Token& token) {
  if (!isFloat(token.text)) return static_cast<float>(wholeNumber(token));
  std::string_view digits = token.text.substr(token.text.starts_with('+'));
  if (digits.ends_with('f')) digits.remove_suffix(1);
  const char* begin = digits.data();
  const char* end = begin + digits.size();
  float value = 0;
  auto result = std::from_chars(begin, end, value);
  if (result.ec == std::errc::result_out_of_range) {
    // As in C, a number beyond floats becomes infinity or zero.
    long double wide = 0;
    result = std::from_chars(begin, end, wide);
    value = static_cast<float>(wide);
  }
  if (result.ec != std::errc() || result.ptr != end) {
    fail(token.location, "expected a number, not '{}'", written(token));
  }
  return value;
}

uint32_t Lexer::bits(const Token& token) {
  if (isFloat(token.text)) {
    return *notation_.floats.insert(std::bit_cast<uint32_t>(real(token))).first;
  }
  const uint32_t value = wrappedInteger(token);
  if (!withoutSign(token.text).starts_with("0x")) notation_.decimals.insert(value);
  return value;
}

uint32_t Lexer::integer(const Token& token, std::string_view what, uint32_t lowest,
                        uint32_t highest) {
  const int64_t value = wholeNumber(token);
  if (value < lowest || value > highest) {
    fail(token.location, "{} must be from {} to {}, not {}", what, lowest, highest, value);
  }
  return static_cast<uint32_t>(value);
}

unsigned Lexer::choice(const Token& token, std::string_view what, Choices choices) {
  const auto found = std::ranges::find(choices, token.text);
  if (found != choices.end()) return found - choices.begin();
  std::string list;
  for (const std::string_view name : choices)
    list += fmt::format("{}{}", list.empty() ? "" : ", ", name);
  fail(token.location, "unknown {} '{}'; the choices are {}", what, written(token), list);
}

const Token& Lexer::argument(const SuffixToken& suffix) {
  if (suffix.argumentCount != 1) {
    fail(suffix.location, "'_{}' takes one argument in parentheses", suffix.name);
  }
  return suffix.arguments[0];
}

std::string_view Lexer::written(const Token& token) const {
  return reporter_.text().excerpt(token.location, std::min(token.text.size(), kLongestWord));
}

std::string Lexer::describeNext() {
  if (atEnd()) return "the end of the text";
  return fmt::format("'{}'",
                     reporter_.text().excerpt(here(), std::max<size_t>(peekWord().size(), 1)));
}

void Lexer::recover(Location start) {
  while (!atEnd() && line_ == start.line) {
    const bool startsWord = here().column != start.column && text_[position_ - 1] == ' ';
    if (startsWord && matchKeyword(peekWord())) return;
    ++position_;
  }
}

}  // namespace ilium::il
