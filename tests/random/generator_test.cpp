#include "random/generator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "il/parser.h"
#include "il/printer.h"

namespace ilium::random {
namespace {

TEST(RandomKernels, DependOnTheSeedAlone) {
  EXPECT_EQ(generate(7).listing.text(), generate(7).listing.text());
  EXPECT_NE(generate(7).listing.text(), generate(8).listing.text());
}

TEST(RandomKernels, CoverTheTableAndSurvivePrinting) {
  std::set<il::Opcode> seen;
  std::set<il::RegisterFile> files;
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    SCOPED_TRACE(seed);
    const Listing listing = generate(seed).listing;
    const std::string text = listing.text();
    const il::Program program = il::parse(text, "random.il");
    ASSERT_EQ(il::parse(il::print(program), "printed.il"), program);
    ASSERT_EQ(program.declarations, listing.head.declarations);

    std::map<size_t, il::Instruction> byLine;
    auto note = [&](const il::Body& body) {
      for (const il::Instruction& instruction : body) {
        byLine[instruction.location.line] = instruction;
        seen.insert(instruction.opcode);
        if (instruction.destination) files.insert(instruction.destination->reg.file);
        for (const il::Source& source : instruction.sources) files.insert(source.reg.file);
      }
    };
    note(program.main);
    for (const auto& [label, body] : program.functions) note(body);

    const size_t firstLine = std::ranges::count(text, '\n') - listing.lines.size();
    for (const auto& [line, drawn] : listing.drawn) {
      ASSERT_EQ(byLine[firstLine + line], drawn) << listing.lines[line];
    }
  }
  for (const il::OpcodeInfo& info : il::allOpcodes())
    EXPECT_TRUE(seen.contains(info.opcode)) << info.mnemonic();
  EXPECT_EQ(files.size(), static_cast<size_t>(il::RegisterFile::Timer) + 1);
}

}  // namespace
}  // namespace ilium::random
