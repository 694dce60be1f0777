#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cfenv>
#include <cstdlib>

#include "platform/pages.h"
#include "platform/thread.h"
#include "support/configuration.h"
#include "support/error.h"
#include "support/float_mode.h"
#include "support/log.h"

namespace ilium {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Settings, NamesABadThreadCount) {
  for (const char* text : {"0", "-1", "+4", "4x", "99999999999"}) {
    setenv("ILIUM_THREADS", text, 1);
    EXPECT_THAT([] { Configuration::fromEnvironment().threads(); },
                ThrowsMessage<Error>(HasSubstr("ILIUM_THREADS")))
        << text;
  }
  setenv("ILIUM_THREADS", "12", 1);
  EXPECT_EQ(Configuration::fromEnvironment().threads(), 12U);
  unsetenv("ILIUM_THREADS");
}

TEST(Log, CapturesUpToItsLevel) {
  LogCapture capture(LogLevel::Warning);
  log(LogLevel::Warning, "kept {}", 1);
  log(LogLevel::Debug, "dropped");
  EXPECT_THAT(capture.take(), ElementsAre("kept 1"));
}

TEST(FloatMode, FlushesInsideAndRestoresTheCaller) {
  volatile float tiny = 1e-30F;
  volatile float product = 1;
  {
    const ScopedFloatMode mode(Denormals::Flush);
    product = tiny * 1e-10F;
  }
  EXPECT_EQ(product, 0.0F);
  EXPECT_GT(tiny * 1e-10F, 0.0F);
}

TEST(Memory, ClaimsAndPagesShareOneLimit) {
  const uint64_t before = unclaimedMemoryBytes();
  {
    const MemoryClaim all(before);
    EXPECT_THAT([] { const Pages pages(1); },
                ThrowsMessage<Error>(HasSubstr("out of host memory")));
  }
  EXPECT_EQ(unclaimedMemoryBytes(), before);
}

TEST(Thread, PassesOnAnException) {
  EXPECT_THAT([] { runOnLargeStack([] { fail(ErrorKind::System, "from the thread"); }); },
              ThrowsMessage<Error>(HasSubstr("from the thread")));
}

}  // namespace
}  // namespace ilium
