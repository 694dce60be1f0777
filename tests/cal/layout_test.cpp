// Where a resource's rows lie, and what mappings, buffers, views and copies make of that.
#include <array>

#include "client.h"

namespace client {
namespace {

ON_EVERY_DEVICE(Layout);
using Pitch = OnCpu;
using Triple = std::array<CALuint, 3>;

constexpr CALformat kWord = CAL_FORMAT_UNSIGNED_INT32_1;

CALresult copyPartial(const Client& client, const Buffer& from, Triple fromOrigin, const Buffer& to,
                      Triple toOrigin, Triple size) {
  CALevent event = 0;
  return extension(0x8017, "calMemCopyPartial", &event, client.context, from.mem, fromOrigin.data(),
                   to.mem, toOrigin.data(), size.data(), 0U);
}

TEST_F(Pitch, OfAnAllocated2DResourceIsTheNextMultipleOf64) {
  using Case = std::pair<CALuint, CALuint>;
  for (const auto& [width, pitch] : {Case{1, 64}, Case{4, 64}, Case{64, 64}, Case{65, 128},
                                     Case{129, 192}, Case{16383, 16384}}) {
    for (const Place place : {Place::Local, Place::Remote}) {
      for (const CALuint flags : {0, 1, 2}) {
        EXPECT_EQ(allocate(width, 1, CAL_FORMAT_UBYTE_1, place, flags).pitch(), pitch);
        EXPECT_EQ(allocate(width, 3, CAL_FORMAT_FLOAT_4, place, flags).pitch(), pitch);
      }
    }
  }
}

TEST_F(Pitch, OfOtherResourcesIsTheirWidth) {
  Floats memory(5 * 2 * 4);
  EXPECT_EQ(wrap(memory.data(), 5, 2).pitch(), 5);
  EXPECT_EQ(allocate1D(5, kWord).pitch(), 5);
}

TEST_P(Layout, UserMemoryNeedsNoSize) {
  Words memory = counting<uint32_t>(8);
  const auto create = [&](CALresource* resource, CALuint size) {
    return extension(0x1006, "calResCreate2D", resource, device, memory.data(), 4U, 2U, kWord, size,
                     0U);
  };
  CALresource rows = 0, line = 0;
  EXPECT_REFUSED(create(&rows, 31), CAL_RESULT_INVALID_PARAMETER, "need 32 bytes");
  OK(create(&rows, 0));
  OK(extension(0x1006, "calResCreate1D", &line, device, memory.data(), 8U, kWord, 0U, 0U));
  const Buffer copied = allocate(4, 2, kWord);
  copy(use(rows), copied);
  wait(load(kIncrement).bind("g[]", use(line)).runGrid(1));
  EXPECT_EQ(copied.read<uint32_t>(8), counting<uint32_t>(8));
  EXPECT_EQ(memory, counting<uint32_t>(8, 1));
}

TEST_P(Layout, TheHostMayFillThePaddingOfEveryRow) {
  for (const Place place : {Place::Local, Place::Remote}) {
    const Buffer input = allocate(129, 3, CAL_FORMAT_FLOAT_4, place);
    const Buffer output = allocate(129, 3);
    input.asBytes().write(Floats(192 * 3 * 4, -1));
    input.write(counting<float>(129 * 3 * 4));
    const Buffer ones = allocate(1).write(Floats(4, 1));
    load(kMultiply).bind("i0", input).bind("i1", ones).bind("o0", output).run(192, 3);
    EXPECT_EQ(output.read<float>(129 * 3 * 4), counting<float>(129 * 3 * 4));
    EXPECT_EQ(output.asBytes().read<float>(130 * 4).back(), 0);
  }
}

TEST_P(Layout, BuffersAreAddressedByPitchToTheEndOfTheLastRow) {
  const std::string head = "il_cs dcl_num_thread_per_group 64 dcl_literal l0, 4, 0, 0, 0\n";
  using Case = std::pair<const char*, const char*>;
  for (const auto& [name, body] : {Case{"g[]", "mov g[vaTid.x], vaTid.xxxx"},
                                   Case{"uav0",
                                        "dcl_raw_uav_id(0) ishl r0.x, vaTid.x, l0.x\n"
                                        "uav_raw_store_id(0) mem.xyzw, r0.x, vaTid.xxxx"}}) {
    const Buffer local = allocate(2, 3, CAL_FORMAT_UINT_4, Place::Local, 1);
    const Buffer remote = allocate(2, 3, CAL_FORMAT_UINT_4, Place::Remote);
    load(head + body + "\nend").bind(name, local).runGrid(4);
    copy(local, remote);
    Words expected;
    for (uint32_t element = 0; element < 64 * 3; ++element)
      expected.insert(expected.end(), 4, element);
    EXPECT_EQ(remote.asBytes().read<uint32_t>(expected.size()), expected) << name;
  }
}

TEST_P(Layout, ACopyToOtherRowsLeavesWhatLiesBeyondTheSourceAlone) {
  const Buffer narrow = allocate(2, 2, kWord).write(Words{1, 2, 3, 4});
  const Buffer wide = allocate(3, 2, kWord).write(Words(6, 9));
  copy(narrow, wide);
  EXPECT_EQ(wide.read<uint32_t>(6), (Words{1, 2, 9, 3, 4, 9}));
  const Buffer whole = allocate(8, 2, kWord).write(Words(16, 9));
  CALresource window = 0;
  OK(extension(0x8008, "calResAllocView", &window, whole.resource, device, CALdomain3D{2, 2, 1},
               CALdomain{4, 0, 0, 0}, kWord, 0U, CAL_DIM_2D, 0U));
  EXPECT_EQ(use(window).pitch(), 64);
  copy(narrow, use(window));
  EXPECT_EQ(whole.read<uint32_t>(16), (Words{9, 9, 9, 9, 1, 2, 9, 9, 9, 9, 9, 9, 3, 4, 9, 9}));
}

TEST_P(Layout, RawCopiesAnd1DViewsCountThePadding) {
  const Buffer rows = allocate(2, 2, kWord).write(Words{1, 2, 3, 4});
  CALevent event = 0;
  OK(extension(0x800B, "calMemCopyRaw", &event, context, rows.mem, 64U * 4, rows.mem, 126U * 4, 8U,
               0U));
  CALresource line = 0;
  OK(extension(0x8008, "calResAllocView", &line, rows.resource, device, CALdomain3D{64, 1, 1},
               CALdomain{0, 1, 0, 0}, kWord, 0U, CAL_DIM_1D, 0U));
  Words expected(64);
  expected[0] = expected[62] = 3;
  expected[1] = expected[63] = 4;
  EXPECT_EQ(use(line).read<uint32_t>(64), expected);
}

TEST_P(Layout, PartialCopiesOf2DResourcesAreInPixels) {
  const Buffer from = allocate(4, 3, kWord, Place::Remote).write(counting<uint32_t>(12));
  const Buffer to = allocate(70, 4, kWord);
  OK(copyPartial(*this, from, {1, 1, 0}, to, {67, 2, 0}, {3, 2, 1}));
  Words expected(70 * 4);
  std::iota(&expected[2 * 70 + 67], &expected[3 * 70], 5);
  std::iota(&expected[3 * 70 + 67], expected.data() + 4 * 70, 9);
  EXPECT_EQ(to.read<uint32_t>(70 * 4), expected);

  OK(copyPartial(*this, from, {0, 0, 0}, from, {1, 1, 0}, {3, 2, 1}));
  EXPECT_EQ(from.read<uint32_t>(12), (Words{0, 1, 2, 3, 4, 0, 1, 2, 8, 4, 5, 6}));

  const Buffer row = allocate(4, 1, kWord);
  OK(copyPartial(*this, from, {2, 2, 0}, row, {1, 0, 0}, {2, 1, 1}));
  EXPECT_EQ(row.read<uint32_t>(4), (Words{0, 5, 6, 0}));
}

TEST_P(Layout, PartialCopiesOf1DResourcesAreInBytesAndHoldPackedRows) {
  const Buffer image = allocate(4, 3, kWord).write(counting<uint32_t>(12));
  const Buffer line = allocate1D(6, kWord);
  OK(copyPartial(*this, image, {2, 1, 0}, line, {4, 0, 0}, {2, 2, 1}));
  OK(copyPartial(*this, line, {4, 0, 0}, line, {20, 0, 0}, {4, 1, 1}));
  EXPECT_EQ(line.read<uint32_t>(6), (Words{0, 6, 7, 10, 11, 6}));
  OK(copyPartial(*this, line, {12, 0, 0}, image, {0, 0, 0}, {1, 3, 1}));
  EXPECT_EQ(image.read<uint32_t>(12), (Words{10, 1, 2, 3, 11, 5, 6, 7, 6, 9, 10, 11}));
}

TEST_F(Pitch, APartialCopyMustFit) {
  const Buffer image = allocate(4, 3, kWord);
  for (const Triple origin :
       {Triple{3, 0, 0}, Triple{0, 2, 0}, Triple{0, 0, 1}, Triple{~0U, 0, 0}}) {
    EXPECT_REFUSED(copyPartial(*this, image, {}, image, origin, {2, 2, 1}), CAL_RESULT_ERROR,
                   "do not fit the destination, which is 4 x 3 x 1");
  }
  EXPECT_REFUSED(copyPartial(*this, allocate1D(3, kWord), {}, image, {}, {2, 2, 1}),
                 CAL_RESULT_ERROR, "do not fit the source");
  EXPECT_REFUSED(copyPartial(*this, image, {}, allocate(4, 3), {}, {2, 2, 1}), CAL_RESULT_ERROR,
                 "pixels of 4 bytes to pixels of 16");
}

/// Kernels write both resources before and after, so that the copy must wait and be waited for.
void expectPeerCopy(const Client& copier, Client& sender, Client& receiver, CALuint rows) {
  const size_t count = size_t{64} * rows * 4;
  const Buffer from = sender.allocate(64, rows).write(counting<uint32_t>(count));
  const Buffer to = receiver.allocate(64, rows + 1);
  const Kernel send = sender.load(kIncrement).bind("g[]", from);
  const Kernel receive = receiver.load(kIncrement).bind("g[]", to);
  send.runGrid(rows);
  receive.runGrid(rows + 1);
  copier.copy(copier.use(from.resource), copier.use(to.resource));
  send.runGrid(rows);
  receive.runGrid(rows + 1);
  Words expected = counting<uint32_t>(count, 2);
  expected.resize(count + 256, 2);
  EXPECT_TRUE(to.read<uint32_t>(expected.size()) == expected);
}

TEST_P(Layout, AnyContextCopiesBetweenTheLocalMemoryOfTwoDevices) {
  OK(start(std::string(GetParam()) + ",cpu," + GetParam()));
  std::array<Client, 3> clients = {*this};
  clients[1].open(1);
  clients[2].open(2);
  for (size_t choice = 0; choice < 27; ++choice) {
    SCOPED_TRACE(choice);
    expectPeerCopy(clients[choice / 9], clients[choice / 3 % 3], clients[choice % 3], 2);
  }
  if (is("reference")) return;
  // Large enough for a GPU to copy in a stream of its own.
  for (const Client& copier : clients) expectPeerCopy(copier, clients[0], clients[2], 300);
}

}  // namespace
}  // namespace client
