#include "kernel_test/test_case.h"

#include <algorithm>
#include <cstring>

#include "il/spelling.h"
#include "kernel_test/table.h"
#include "kernel_test/values.h"
#include "runtime/formats.h"
#include "support/text.h"

namespace ilium::kernel_test {
namespace {

template <typename... Args>
[[noreturn]] void malformed(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorKind::InvalidArgument, format, std::forward<Args>(args)...);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::string_view withoutComment(std::string_view line) {
  return trimmed(line.substr(0, line.find('#')));
}

std::string unescaped(std::string_view line) {
  std::string text;
  for (size_t n = 0; n < line.size(); ++n) {
    if (line.substr(n, 2) == "\\r") {
      text += '\r';
      n += 1;
    } else if (line.substr(n, 2) == "\\x") {
      text += static_cast<char>(parseNumber<uint8_t>(line.substr(n + 2, 2), 16));
      n += 3;
    } else {
      text += line[n];
    }
  }
  return text;
}

unsigned integerBytesOf(const il::Format& format) {
  return format.bits[0] % 8 == 0 ? format.bits[0] / 8 : format.bytes();
}

class Parser {
 public:
  Parser(std::string_view text, std::string_view fileName)
      : lines_(split(text, "\n")), fileName_(fileName) {}

  std::vector<TestCase> parse() {
    try {
      while (next_ < lines_.size()) {
        rest_ = withoutComment(lines_[next_++]);
        if (!rest_.empty()) directive(word());
        if (!rest_.empty()) malformed("'{}' is not expected", rest_);
      }
    } catch (const Error& error) {
      malformed("{}:{}: {}", fileName_, next_, error.what());
    }
    return std::move(tests_);
  }

 private:
  std::string_view word() {
    const std::string_view first = rest_.substr(0, rest_.find(' '));
    rest_ = trimmed(rest_.substr(first.size()));
    return first;
  }

  uint32_t number() { return parseNumber<uint32_t>(word()); }
  std::string remainder() { return std::string(std::exchange(rest_, {})); }
  bool isContinued() const { return next_ < lines_.size() && lines_[next_].starts_with(' '); }

  il::Extent extent() {
    il::Extent extent = {1, 1, 1};
    for (size_t axis = 0; axis < 3 && !rest_.empty(); ++axis) extent[axis] = number();
    return extent;
  }

  std::vector<Expected> values(unsigned integerBytes) {
    std::vector<Expected> all = parseValues(remainder(), integerBytes, next_);
    while (isContinued()) {
      const std::string_view line = withoutComment(lines_[next_++]);
      const std::vector<Expected> more = parseValues(line, integerBytes, next_);
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  }

  std::string name() { return fmt::format("{}:{}: {}", fileName_, next_, remainder()); }

  TestCase& test() {
    if (!open_) malformed("a 'test' must come first");
    return tests_.back();
  }

  void directive(std::string_view keyword) {
    if (keyword == "test") {
      tests_.push_back({.name = name()});
      open_ = true;
    } else if (keyword == "variant") {
      variant();
    } else if (keyword == "table" || keyword == "components") {
      table(keyword == "components");
    } else if (!setUp(keyword, test()) && !expectation(keyword, test())) {
      malformed("there is no directive '{}'", keyword);
    }
  }

  bool setUp(std::string_view keyword, TestCase& test) {
    if (keyword == "kernel") {
      test.kernel.clear();
      while (isContinued()) test.kernel += unescaped(trimmed(lines_[next_++])) + '\n';
    } else if (keyword == "bind") {
      bind(test);
    } else if (keyword == "sampler") {
      const uint32_t index = number();
      test.samplers[index] = sampler();
    } else if (keyword == "domain" || keyword == "grid") {
      test.size = extent();
    } else if (keyword == "origin") {
      test.origin = {number(), number()};
    } else if (keyword == "group") {
      test.groupSize = extent();
    } else if (keyword == "corners") {
      test.corners.resize(8);
      const uint32_t index = number();
      copyInto(test.corners.at(index), values(4));
    } else if (keyword == "launches") {
      test.launches = number();
    } else if (keyword == "math" && word() == "fast") {
      test.math = MathMode::Fast;
    } else {
      return false;
    }
    return true;
  }

  bool expectation(std::string_view keyword, TestCase& test) {
    if (keyword == "expect" || keyword == "expect-any-order") {
      const Buffer& buffer = test.buffer(word());
      test.expectations.push_back(
          {buffer.names[0], values(integerBytesOf(buffer.shape.format)), keyword != "expect"});
      const size_t bytes = bytesOf(test.expectations.back().values).size();
      if (bytes != buffer.shape.bytes()) {
        malformed("{} bytes are expected of {}", bytes, buffer.shape.bytes());
      }
    } else if (keyword == "finding") {
      test.findings.push_back(remainder());
    } else if (keyword == "marks") {
      std::string& letters = test.marks[test.buffer(word()).names[0]];
      while (!rest_.empty()) letters += word();
    } else if (keyword == "error") {
      test.error = remainder();
    } else if (keyword == "reference-only") {
      test.referenceOnly = true;
    } else {
      return false;
    }
    return true;
  }

  void variant() {
    TestCase copy = test();
    copy.name = name();
    copy.expectations.clear();
    copy.findings.clear();
    copy.marks.clear();
    copy.error.reset();
    tests_.push_back(std::move(copy));
  }

  void table(bool byComponent) {
    Table table(std::string(rest_), byComponent);
    const std::string title = name();
    while (isContinued()) {
      const std::string_view row = withoutComment(lines_[next_++]);
      if (!row.empty()) table.addRow(row, next_);
    }
    for (TestCase& test : table.tests(title)) tests_.push_back(std::move(test));
    open_ = false;
  }

  void bind(TestCase& test) {
    Buffer buffer;
    for (const std::string_view name : split(word(), ",")) buffer.names.emplace_back(name);
    const std::string_view formatName = word();
    const auto format = runtime::findFormat(formatName);
    if (!format) malformed("there is no format '{}'", formatName);
    const auto size = split(word(), "x");
    buffer.shape = {parseNumber<uint32_t>(size[0]),
                    size.size() > 1 ? parseNumber<uint32_t>(size[1]) : 1, *format};
    buffer.contents = bytesOf(values(integerBytesOf(*format)));
    if (buffer.contents.size() > buffer.shape.bytes()) malformed("there are too many values");
    std::erase_if(test.buffers, [&](const Buffer& old) { return old.names == buffer.names; });
    test.buffers.push_back(std::move(buffer));
  }

  il::Wrap wrap() {
    const auto names = split("clamp repeat mirror mirror-clamp border mirror-border", " ");
    const std::string_view name = word();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) malformed("there is no wrap '{}'", name);
    return static_cast<il::Wrap>(found - names.begin());
  }

  il::Sampler sampler() {
    il::Sampler sampler;
    while (!rest_.empty()) {
      const std::string_view option = word();
      if (option == "linear") {
        sampler.linear = true;
      } else if (option == "fetch4") {
        sampler.fetch4 = true;
      } else if (option == "wrap") {
        sampler.wrap = {wrap(), wrap()};
      } else if (option == "border") {
        for (uint32_t& component : sampler.border)
          copyInto(component, parseValues(word(), 4, next_));
      } else {
        malformed("a sampler has no '{}'", option);
      }
    }
    return sampler;
  }

  template <typename Words>
  static void copyInto(Words& words, const std::vector<Expected>& values) {
    const std::vector<std::byte> bytes = bytesOf(values);
    if (bytes.size() != sizeof words) malformed("{} values are needed", sizeof words / 4);
    std::memcpy(&words, bytes.data(), sizeof words);
  }

  std::vector<std::string_view> lines_;
  std::string_view fileName_;
  uint32_t next_ = 0;  ///< Also the number of the line in hand.
  std::string_view rest_;
  std::vector<TestCase> tests_;
  bool open_ = false;
};

}  // namespace

const Buffer& TestCase::buffer(std::string_view boundName) const {
  for (const Buffer& buffer : buffers) {
    if (std::ranges::find(buffer.names, boundName) != buffer.names.end()) return buffer;
  }
  malformed("nothing is bound to '{}'", boundName);
}

std::vector<TestCase> parseTests(std::string_view text, std::string_view fileName) {
  return Parser(text, fileName).parse();
}

}  // namespace ilium::kernel_test
