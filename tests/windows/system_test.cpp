// What is written anew for Windows. packages/long_windows.py runs this under Wine.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <immintrin.h>
#include <windows.h>

#include <bit>
#include <cmath>
#include <random>

#include "platform/build_id.h"
#include "platform/folder.h"
#include "platform/own_memory.h"
#include "platform/process.h"
#include "platform/thread.h"
#include "platform/waiting.h"
#include "support/configuration.h"
#include "support/decoding.h"
#include "support/error.h"

namespace ilium {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr, testing::ThrowsMessage;

[[gnu::target("fma")]] float fusedByProcessor(float a, float b, float c) {
  return _mm_fmadd_ss(_mm_set_ss(a), _mm_set_ss(b), _mm_set_ss(c))[0];
}

[[gnu::target("fma")]] double fusedByProcessor(double a, double b, double c) {
  return _mm_fmadd_sd(_mm_set_sd(a), _mm_set_sd(b), _mm_set_sd(c))[0];
}

template <typename Real, typename Bits>
void expectFusedAsByProcessor() {
  std::mt19937_64 random(1);
  // Few bits, or runs of them, give ties, zeros, denormals and infinities.
  const auto number = [&] {
    auto bits = static_cast<Bits>(random());
    for (auto thinning = random() % 4; thinning > 0; --thinning) bits &= random();
    if (random() % 2 == 0) bits = ~bits;
    return std::bit_cast<Real>(static_cast<Bits>(bits & ~Bits{0} << random() % (8 * sizeof bits)));
  };
  for (int trial = 0; trial < 2'000'000; ++trial) {
    const Real a = number(), b = number();
    const Real nearProduct = std::ldexp(-a * b, static_cast<int>(random() % 140) - 70);
    const Real addends[] = {number(), -a * b, nearProduct};
    const Real c = addends[trial % 3];
    const Real found = std::fma(a, b, c), expected = fusedByProcessor(a, b, c);
    if (std::isnan(found) && std::isnan(expected)) continue;
    ASSERT_EQ(std::bit_cast<Bits>(found), std::bit_cast<Bits>(expected))
        << fmt::format("{:a} * {:a} + {:a}", a, b, c);
  }
}

TEST(Mathematics, FusedMultiplyAddRoundsOnce) {
  if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "this processor has no FMA to compare with";
  expectFusedAsByProcessor<float, uint32_t>();
  expectFusedAsByProcessor<double, uint64_t>();
}

// The values are those of a calculation with 100 digits.
TEST(Mathematics, HugeAnglesAreReduced) {
  const volatile double angle = 1e22;
  EXPECT_NEAR(std::sin(angle), -0.852200849767188, 1e-14);
  EXPECT_NEAR(std::cos(angle), 0.523214785395139, 1e-14);
}

TEST(Text, EachEncodingGivesTheSameCharacters) {
  EXPECT_EQ(decodeText(""), U"");
  EXPECT_EQ(decodeText("é😀"), U"é😀");
  EXPECT_EQ(decodeText("a\xE9"), U"aé");
  EXPECT_EQ(decodeText("\xFF\xFE\xE9\0\x3D\xD8\0\xDE"sv), U"é😀");
  EXPECT_EQ(decodeText("\xFE\xFF\0\xE9\xD8\x3D\xDE\0"sv), U"é😀");
  EXPECT_THROW(decodeText("\xFF\xFE\x3D\xD8"), Error);
  EXPECT_THROW(decodeText("\xFF\xFEz"), Error);
  EXPECT_EQ(utf8OfWideText("\xE9\0\x3D\xD8\0\xDE"sv, 2), "é😀");
  EXPECT_EQ(utf8OfWideText("\xE9\0\0\0\0\xF6\x01\0"sv, 4), "é😀");
}

TEST(Text, TheEnvironmentIsUtf8) {
  SetEnvironmentVariableW(L"ILIUM_TEST_TEXT", L"é😀");
  EXPECT_EQ(environmentVariable("ILIUM_TEST_TEXT"), "é😀");
  setEnvironmentVariable("ILIUM_TEST_TEXT", "");
  EXPECT_EQ(environmentVariable("ILIUM_TEST_TEXT"), std::nullopt);
}

TEST(Files, LongPathsInAnyScriptWork) {
  const Path folder = Path("папка 😀") / std::string(200, 'a') / std::string(200, 'b');
  const Path path = folder / "核.il";
  makeFolders(folder);
  for (const std::string_view contents : {"first\r\n\x1A", "second\n"}) {
    ReplacementFile file(path);
    file.write(std::as_bytes(std::span(contents)));
    file.commit();
    EXPECT_EQ(InputFile(path).readRest(100), contents);
  }
  const std::vector<FileEntry> files = listFiles(folder);
  ASSERT_EQ(files.size(), 1);
  EXPECT_EQ(files[0].name, "核.il");
  EXPECT_NEAR(static_cast<double>(files[0].modified) / 1e9, std::time(nullptr), 3600);
  EXPECT_TRUE(isSameFile(path, absolutePath(path)));
  removeFile(path);
  EXPECT_THAT([&] { InputFile{path}; }, ThrowsMessage<Error>(HasSubstr("核.il")));
}

TEST(Files, WhatIsNotCommittedLeavesNothing) {
  makeFolders("discarded");
  ReplacementFile("discarded/file").write(std::as_bytes(std::span("text")));
  EXPECT_TRUE(listFiles("discarded").empty());
}

TEST(Files, WhatIsMadePrivateIsSeenToBe) {
  makeFolders("private");
  writePrivateFile("private/file", "text");
  EXPECT_TRUE(isPrivateFolder("private"));
  EXPECT_TRUE(InputFile("private/file").isPrivate());
  EXPECT_FALSE(isPrivateFolder("private/file"));
}

TEST(Memory, ACopyStopsWhereItCannotRead) {
  auto* const pages = static_cast<char*>(VirtualAlloc(nullptr, 8192, MEM_RESERVE, PAGE_NOACCESS));
  VirtualAlloc(pages, 4096, MEM_COMMIT, PAGE_READWRITE);
  EXPECT_EQ(copyReadable(pages + 4090, 100), std::string(6, '\0'));
  VirtualFree(pages, 0, MEM_RELEASE);
}

TEST(Threads, NoChangeIsMissed) {
  constexpr uint32_t kTurns = 20'000;
  std::atomic<uint32_t> turn = 0;
  const auto play = [&](uint32_t first) {
    for (uint32_t mine = first; mine < kTurns; mine += 2) {
      waitForChange(turn, mine - 1);
      ++turn;
      announceChange(turn);
    }
  };
  {
    const Thread other("other", [&] { play(1); });
    play(0);
  }
  EXPECT_EQ(turn, kTurns);
}

TEST(Build, HasAnId) { EXPECT_NE(buildId().find_first_not_of('\0'), std::string_view::npos); }

}  // namespace
}  // namespace ilium
