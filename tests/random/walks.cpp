#include "random/walks.h"

namespace ilium::random {
namespace {

/// The x of `counter` moves, and its y is the limit.
struct Walk {
  uint32_t counter = 0;
  bool isFloat = false;
  int step = 1;
  int first = 0;
  int last = 0;  ///< One step beyond the last iteration.
};

std::string number(Writer& w, const Walk& walk, float value) {
  return walk.isFloat ? w.floats(value, value) : w.integer(static_cast<int>(value));
}

void writeStart(Writer& w, const Walk& walk) {
  Dice& dice = w.dice;
  const float fraction = dice.pick({0.0F, 0.0F, 0.5F, 0.25F, 0.3F});
  w.line("mov r{}.x, {}", walk.counter,
         number(w, walk, static_cast<float>(walk.first) + (walk.isFloat ? fraction : 0)));
  w.line("mov r{}.y, {}", walk.counter, number(w, walk, static_cast<float>(walk.last)));
  // A limit that is known when compiling would get the loop unrolled instead.
  const uint32_t extra = w.scratch();
  w.line("iand r{}.x, {}, {}", extra, dice.percent(85) ? w.uniformInteger() : "r20.x",
         w.integer(3));
  w.line("imul r{0}.x, r{0}.x, {1}", extra, w.integer(walk.step));
  if (walk.isFloat) w.line("itof r{0}.x, r{0}.x", extra);
  w.line("{0} r{1}.y, r{1}.y, r{2}.x", walk.isFloat ? "add" : "iadd", walk.counter, extra);
}

void writeTest(Writer& w, const Walk& walk, bool isFirst) {
  const bool rises = walk.step > 0;
  if (walk.isFloat) {
    return w.line("breakc_relop({0}) r{1}.x, r{1}.y",
                  rises ? w.dice.pick({"ge", "gt"}) : w.dice.pick({"le", "lt"}), walk.counter);
  }
  const bool isEquality = isFirst && w.dice.percent(30);
  const bool leavesIfTrue = isEquality || w.dice.percent(50);
  w.line("{0} r{1}.z, r{1}.{2}, r{1}.{3}",
         isEquality     ? "ieq"
         : leavesIfTrue ? "ige"
                        : "ilt",
         walk.counter, rises ? 'x' : 'y', rises ? 'y' : 'x');
  w.line("break_logical{} r{}.z", leavesIfTrue ? "nz" : "z", walk.counter);
}

uint32_t writeRead(Writer& w, const Walk& walk) {
  Dice& dice = w.dice;
  const uint32_t place = w.scratch();
  const char component = dice.pick({'x', 'x', 'y'});
  w.line("mov r{}, {}", place, dice.percent(50) ? "r21.0000" : walk.isFloat ? "r22" : "r21");
  w.line("mov r{}.{}, r{}.x", place, component, walk.counter);
  if (dice.percent(25)) {
    w.line("{0} r{1}.{2}, r{1}, {3}, {4}", walk.isFloat ? "mad" : "imad", place, component,
           number(w, walk, dice.pick({1.0F, 2.0F, -1.0F})),
           number(w, walk, dice.pick({0.0F, 1.0F, 20.0F})));
  }
  const int offset = dice.pick({0, 0, 1, -1});
  if (walk.isFloat) {
    w.line("sample_resource(0)_sampler({1})_coordtype(unnormalized)_aoffimmi({2},0,0) r{0}, r{0}",
           place, dice.below(kSamplersInUse), offset);
  } else {
    w.line("load_resource(0)_aoffimmi({1},0,0) r{0}, r{0}", place, offset);
  }
  return place;
}

void writeBreakOnSum(Writer& w, uint32_t sum) {
  const char* relation = w.dice.pick({"lt", "le", "gt", "ge"});
  const std::string limit = w.dice.percent(50)
                                ? w.floats(3, 3)
                                : fmt::format("r{}.y", w.dataRegister(Content::Floats).number);
  if (w.dice.percent(70)) return w.line("breakc_relop({}) r{}.x, {}", relation, sum, limit);
  const uint32_t stays = w.scratch();
  w.line("{} r{}.x, r{}.x, {}", w.dice.pick({"lt", "ge"}), stays, sum, limit);
  w.line("break_logicalz r{}.x", stays);
}

/// Reads an input where the walk crosses `position`, an integer component.
uint32_t writeFactor(Writer& w, const Walk& walk, Content content, const std::string& position,
                     char walks) {
  const uint32_t place = w.scratch();
  w.line("mov r{}, {}", place, position);
  w.line("mov r{}.{}, r{}.x", place, walks, walk.counter);
  if (content == Content::Floats && w.dice.percent(50)) {
    w.line("itof r{0}, r{0}", place);
    w.line("sample_resource(0)_sampler(0)_coordtype(unnormalized) r{0}, r{0}", place);
  } else {
    w.line("load_resource({1}) r{0}, r{0}", place, static_cast<int>(content));
  }
  return place;
}

void writeProducts(Writer& w, Content content, uint32_t sum, uint32_t shared, uint32_t own,
                   size_t number) {
  if (content == Content::Doubles) {
    for (const char* half : {"xy", "zw"}) {
      w.line("dmad r{0}.{1}, r{2}.{3}{3}, r{4}.{1}{1}, r{0}.{1}{1}", sum, half, shared,
             number % 2 == 0 ? "xy" : "zw", own);
    }
  } else {
    w.line("{0} r{1}, r{2}.{3}, r{4}, r{1}", content == Content::Floats ? "mad" : "imad", sum,
           shared, w.dice.pick({"xxxx", "yyyy", "zzzz", "wwww", "xyzw"}), own);
  }
}

}  // namespace

void writeBlockProduct(Writer& w) {
  Dice& dice = w.dice;
  const Content content = dice.content();
  const Walk walk{.counter = w.scratch(), .last = dice.pick({1, 2, 3, 7})};
  std::vector<uint32_t> sums(dice.pick({6, 8, 16}));
  for (uint32_t& sum : sums) {
    sum = w.scratch();
    w.line("mov r{}, r{}{}", sum, w.dataRegister(content).number, dice.percent(70) ? ".0000" : "");
  }
  const int stride = dice.pick({1, 1, 2, 2, 3});
  const uint32_t columns = w.scratch();
  const auto first = static_cast<uint32_t>(dice.pick({0, 0, 0, -1}));
  w.line("imad r{}, r21.x, {}, {}", columns, w.integer(stride),
         w.literal({first, first + 1, first + 2, 0}));
  writeStart(w, walk);
  w.line("whileloop");
  writeTest(w, walk, true);
  const uint32_t shared = writeFactor(w, walk, content, "r21.y", dice.pick({'x', 'y'}));
  const char walks = dice.pick({'y', 'y', 'y', 'x'});
  std::vector<uint32_t> own;
  for (int count = dice.between(1, stride); count > 0; --count)
    own.push_back(writeFactor(w, walk, content,
                              fmt::format("r{}.{}", columns, "xyz"[stride - count]), walks));
  for (size_t number = 0; number < sums.size(); ++number)
    writeProducts(w, content, sums[number], shared, own[number % own.size()], number / own.size());
  if (dice.percent(25)) w.line("break_logical{} {}", dice.pick({"z", "nz"}), w.uniformInteger());
  w.line("iadd r{0}.x, r{0}.x, {1}", walk.counter, w.integer(1));
  w.line("endloop");
  for (const uint32_t sum : sums) {
    w.trace({.number = sum});
    const char* add = content == Content::Floats ? "add" : "ixor";
    w.line("{0} r{1}, r{1}, r{2}", add, w.dataRegister(content).number, sum);
  }
}

void writeWalk(Writer& w) {
  Dice& dice = w.dice;
  Walk walk{w.scratch(), dice.percent(60), dice.pick({1, 1, 1, 2, -1})};
  const int span = dice.pick({0, 2, 5, 18}) * walk.step;
  walk.first = dice.pick({0, 0, 1, -1}) + (span < 0 ? 3 - span : 0);
  walk.last = walk.first + span;
  writeStart(w, walk);

  const bool testsFirst = dice.percent(70);
  w.line("whileloop");
  if (testsFirst) writeTest(w, walk, true);
  for (int reads = dice.between(1, 2); reads > 0; --reads) {
    const uint32_t sum = w.dataRegister(Content::Floats).number;
    const uint32_t value = writeRead(w, walk);
    w.line("mad r{0}, r{1}, r{2}.{3}, r{0}", sum, value, w.dataRegister(Content::Floats).number,
           dice.pick({"xyzw", "x", "wzyx"}));
    if (dice.percent(25)) writeBreakOnSum(w, sum);
  }
  if (dice.percent(15)) w.line("break_logicalz {}", w.varyingInteger());
  w.line("{0} r{1}.x, r{1}.x, {2}", walk.isFloat ? "add" : "iadd", walk.counter,
         number(w, walk, static_cast<float>(walk.step)));
  if (!testsFirst) writeTest(w, walk, false);
  w.line("endloop");
  w.line("mov r{}.w, r{}.x",
         w.dataRegister(walk.isFloat ? Content::Floats : Content::Integers).number, walk.counter);
}

}  // namespace ilium::random
