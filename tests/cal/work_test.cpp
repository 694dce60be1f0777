// What launches and copies do, and the habits of real programs, on every device.
#include <array>

#include "client.h"

namespace client {
namespace {

ON_EVERY_DEVICE(Work);

TEST_P(Work, TheTutorialKernelMultipliesOverAnyDomain) {
  const Kernel kernel = load(kMultiply);
  using Case = std::array<CALuint, 6>;
  for (const auto [width, height, x, y, across, down] :
       {Case{1, 1, 0, 0, 1, 1}, Case{37, 5, 0, 0, 37, 5}, Case{1, 70, 0, 0, 1, 70},
        Case{131, 9, 3, 2, 101, 5}, Case{257, 129, 0, 0, 257, 129}, Case{20, 4, 15, 3, 40, 8}}) {
    const size_t count = size_t{width} * height * 4;
    const Floats a = counting(count, 0.25F);
    const Floats b = counting(count, -1000.5F);
    Floats expected(count, 7);
    const Buffer output = allocate(width, height).write(expected);
    kernel.bind("i0", allocate(width, height).write(a))
        .bind("i1", allocate(width, height).write(b));
    spin(kernel.bind("o0", output).run(across, down, x, y));
    for (size_t index = 0; index < count; ++index) {
      if (index / 4 % width - x < across && index / 4 / width - y < down) {
        expected[index] = a[index] * b[index];
      }
    }
    EXPECT_EQ(output.read<float>(count), expected) << width << " x " << height;
  }
}

TEST_P(Work, EveryFormatIsZeroedAndCopies) {
  for (CALuint format = 0; format <= CAL_FORMAT_LAST; ++format) {
    const size_t row = 3 * kElementBytes[format];
    const auto bytes = counting<uint8_t>(row * 2, 1);
    const Buffer wider = allocate(5, 2, static_cast<CALformat>(format), Place::Remote);
    copy(allocate(3, 2, static_cast<CALformat>(format)).write(bytes), wider);
    std::vector<uint8_t> expected(10 * kElementBytes[format]);
    std::memcpy(expected.data(), bytes.data(), row);
    std::memcpy(&expected[5 * kElementBytes[format]], &bytes[row], row);
    EXPECT_EQ(wider.read<uint8_t>(expected.size()), expected) << format;
  }
}

TEST_P(Work, FreedMemoryComesBackZeroed) {
  for (const Place place : {Place::Local, Place::Remote}) {
    for (int round = 0; round < 2; ++round) {
      const Buffer buffer = allocate(64, 1, CAL_FORMAT_UINT_4, place);
      load(kIncrement).bind("g[]", buffer).runGrid(1);
      EXPECT_EQ(buffer.read<uint32_t>(256), Words(256, 1));
      OK(calCtxDestroy(context));
      OK(calResFree(buffer.resource));
      OK(calCtxCreate(&context, device));
    }
  }
}

TEST_P(Work, CopiesAndKernelsWorkOnEveryKindOfMemory) {
  for (const CALuint width : {8, 160}) {
    const size_t count = size_t{width} * width * 4;
    std::vector<Floats> user;
    user.reserve(64);
    const auto make = [&](int kind) {
      if (kind < 2) return allocate(width, width, CAL_FORMAT_FLOAT_4, static_cast<Place>(kind));
      return wrap(user.emplace_back(count + 1).data() + (kind - 2), width, width);
    };
    const Floats values = counting(count, 1.0F);
    Floats squares = values;
    for (float& value : squares) value *= value;
    const Kernel kernel = load(kMultiply);
    for (int pair = 0; pair < 16; ++pair) {
      const Buffer first = make(pair / 4).write(values);
      const Buffer second = make(pair % 4);
      copy(first, second);
      kernel.bind("i0", second).bind("i1", second).bind("o0", first).run(width, width);
      copy(first, second);
      EXPECT_TRUE(second.read<float>(count) == squares) << "pair " << pair << ", width " << width;
      release(first);
      release(second);
    }
  }
}

TEST_P(Work, ALargeResourceSurvivesRepeatedTrips) {
  const size_t count = size_t{1100} * 1000 * 4;
  const Buffer buffer = allocate(1100, 1000, CAL_FORMAT_UINT_4);
  const Kernel kernel = load(kIncrement).bind("g[]", buffer);
  Words expected = counting<uint32_t>(count);
  buffer.write(expected);
  for (int round = 0; round < 3; ++round) {
    kernel.runGrid(1);
    for (size_t index = 0; index < 256; ++index) ++expected[index];
    EXPECT_TRUE(buffer.read<uint32_t>(count) == expected) << round;
  }
}

TEST_P(Work, MappedResourcesStayCoherent) {
  for (const Place place : {Place::Local, Place::Remote}) {
    const Buffer input = allocate(2, 1, CAL_FORMAT_FLOAT_4, place);
    const Buffer output = allocate(2, 1, CAL_FORMAT_FLOAT_4, place);
    const Kernel kernel = load(kMultiply).bind("i0", input).bind("i1", input).bind("o0", output);
    auto* in = input.map<float>();
    auto* out = output.map<float>();
    spin(kernel.run(0, 0));
    for (const float value : {3.0F, 5.0F}) {
      std::fill_n(in, 8, value);
      out[7] = value;
      spin(kernel.run(1));
      EXPECT_EQ(out[0], value * value);
      EXPECT_EQ(out[7], value);
    }
    spin(copy(input, output));
    EXPECT_EQ(out[0], 5);
  }
}

TEST_P(Work, ALaunchKeepsItsBindingsAndConstants) {
  const Buffer slow = allocate(1);
  const Kernel fill = load(kFill);
  fill.bind("cb0", allocate(1)).bind("o0", allocate(1)).run(1);
  const Kernel blocker = slowKernel(slow);
  blocker.run(1);
  std::vector<Buffer> outputs;
  Floats constants(5);
  const Buffer user = wrap(&constants[1], 1);
  for (int index = 0; index < 3; ++index) {
    std::fill(constants.begin(), constants.end(), static_cast<float>(index));
    fill.bind("cb0", user).bind("o0", outputs.emplace_back(allocate(1))).run(1);
  }
  constants.assign(5, -1);
  release(user);
  OK(calModuleUnload(context, fill.module));
  OK(calModuleUnload(context, blocker.module));
  for (int index = 0; index < 3; ++index) {
    EXPECT_EQ(outputs[index].read<float>(4), Floats(4, static_cast<float>(index)));
  }
  EXPECT_EQ(slow.read<uint32_t>(4), slowResult());
}

TEST_P(Work, ConstantsWrittenByQueuedWorkAreSeen) {
  const Buffer between = allocate(1);
  const Buffer output = allocate(1);
  const Kernel fill = load(kFill).bind("cb0", between).bind("o0", output);
  fill.run(1);
  slowKernel(between).run(1);
  fill.run(1);
  EXPECT_EQ(output.read<uint32_t>(4), slowResult());
}

TEST_P(Work, IndexedConstantsReachTheKernel) {
  const Buffer output = allocate(4096);
  const Buffer constants = allocate(4096, 1, CAL_FORMAT_FLOAT_4, Place::Remote);
  const Kernel kernel =
      load("il_cs dcl_num_thread_per_group 64 dcl_cb cb1[4096]\nmov g[vaTid.x], cb1[vaTid.x]\nend");
  for (const uint32_t first : {1, 100'000}) {
    kernel.bind("cb1", constants.write(counting(16384, first))).bind("g[]", output).runGrid(64);
    EXPECT_TRUE(output.read<uint32_t>(16384) == counting(16384, first));
  }
}

TEST_P(Work, QueuedWorkKeepsFreedResourcesAlive) {
  const Buffer source = allocate(1);
  const Buffer target = allocate(1);
  slowKernel(source).run(1);
  copy(source, target);
  for (int leak = 0; leak < 1000; ++leak) use(source.resource);
  OK(calResFree(source.resource));
  OK(calCtxDestroy(context));
  EXPECT_EQ(target.read<uint32_t>(4), slowResult());
}

TEST_P(Work, FreeingUserMemoryWaitsAndEndsItsUse) {
  Words memory(4);
  const Buffer user = wrap(memory.data(), 1);
  const Kernel kernel = slowKernel(user);
  CALevent event = kernel.run(1);
  OK(calResFree(user.resource));
  EXPECT_EQ(memory, slowResult());
  const CALdomain domain{0, 0, 1, 1};
  EXPECT_REFUSED(calCtxRunProgram(&event, context, kernel.func, &domain), CAL_RESULT_ERROR,
                 "freed");
}

TEST_P(Work, EventsArePendingAndThenDoneForEver) {
  const Kernel slow = slowKernel(allocate(1));
  CALevent first = 0;
  EXPECT_TRUE(eventually([&] {
    first = slow.run(1);
    return calCtxIsEventDone(context, first) == CAL_RESULT_PENDING;
  }));
  OK(calCtxFlush(context));
  const Buffer counts = allocate(64);
  const Kernel kernel = load(kIncrement).bind("g[]", counts);
  CALevent last = 0;
  for (int launch = 0; launch < 3000; ++launch) last = kernel.runGrid(1);
  wait(last);
  OK(calCtxIsEventDone(context, first));
  EXPECT_EQ(counts.read<uint32_t>(256), Words(256, 3000));
}

TEST_P(Work, SingleWordsServeAsConstantAndGlobalBuffers) {
  const Buffer word = allocate1D(1, CAL_FORMAT_UINT_1).write(Words{41});
  const Buffer output = allocate(2, 1, CAL_FORMAT_FLOAT_4, Place::Remote);
  load(kIncrement).bind("g[]", word).runGrid(2);
  load(kFill).bind("cb0", word).bind("o0", output).run(2);
  EXPECT_EQ(output.read<uint32_t>(8), (Words{42, 0, 0, 0, 42, 0, 0, 0}));
}

TEST_P(Work, GroupsOfAnySizeAndArraysOfGrids) {
  const Kernel kernel = load(
      "il_cs dcl_max_thread_per_group 1024 dcl_raw_uav_id(0) dcl_literal l0, 0, 1, 0, 0\n"
      "uav_add_id(0) l0.x, l0.y\nend");
  const Buffer total = allocate(1, 1, CAL_FORMAT_UINT_1);
  kernel.bind("uav0", total);
  CALprogramGrid grids[] = {{kernel.func, {32, 1, 1}, {3, 1, 1}, 0},
                            {kernel.func, {32, 32, 1}, {1, 2, 2}, 0},
                            {kernel.func, {32, 1, 1}, {0, 1, 1}, 0}};
  CALprogramGridArray array{grids, 3, 0};
  CALevent event = 0;
  OK(calCtxRunProgramGridArray(&event, context, &array));
  spin(event);
  EXPECT_EQ(total.read<uint32_t>(1), Words{96 + 4096});
}

TEST_P(Work, ViewsAndByteCopies) {
  const Buffer whole = allocate(4, 3).write(counting<float>(48));
  CALresource view = 0;
  OK(extension(0x8008, "calResAllocView", &view, whole.resource, device, CALdomain3D{2, 2, 1},
               CALdomain{1, 1, 0, 0}, CAL_FORMAT_FLOAT_4, 0U, CAL_DIM_2D, 0U));
  load(kFill).bind("cb0", allocate(1)).bind("o0", use(view)).run(9, 9);
  Floats expected = counting<float>(48);
  std::fill_n(&expected[20], 8, 0);
  std::fill_n(&expected[36], 8, 0);
  CALevent event = 0;
  OK(extension(0x800B, "calMemCopyRaw", &event, context, whole.mem, 4U, whole.mem, 8U, 40U, 0U));
  std::memmove(&expected[2], &expected[1], 40);
  EXPECT_EQ(whole.read<float>(48), expected);
}

TEST_P(Work, SamplersAreSetAndRead) {
  const Kernel kernel = load(
      "il_ps_2_0 dcl_input v0 dcl_output_generic o0 dcl_resource_id(0)_type(2d,unnorm)\n"
      "sample_resource(0)_sampler(3) o0, v0.xy\nend");
  const Buffer output = allocate(3, 1, CAL_FORMAT_FLOAT_1);
  kernel.bind("i0", allocate(2, 1, CAL_FORMAT_FLOAT_1).write(Floats{1, 2})).bind("o0", output);
  const auto third = [&] { return kernel.run(3), output.read<float>(3)[2]; };
  const auto set = [&](CALsamplerParameter parameter, const void* value, const char* name = "s3") {
    return extension(0x1008, "calCtxSetSamplerParams", context, kernel.name(name), parameter,
                     value);
  };
  EXPECT_EQ(third(), 2);
  CALuint wrap = CAL_SAMPLER_WRAP_REPEAT;
  OK(set(CAL_SAMPLER_PARAM_WRAP_S, &wrap));
  EXPECT_EQ(third(), 1);
  wrap = CAL_SAMPLER_WRAP_CLAMP_TO_BORDER;
  OK(set(CAL_SAMPLER_PARAM_WRAP_S, &wrap));
  OK(set(CAL_SAMPLER_PARAM_BORDER_COLOR, Floats(4, 9).data()));
  EXPECT_EQ(third(), 9);
  OK(set(CAL_SAMPLER_PARAM_DEFAULT, nullptr));
  OK(extension(0x1008, "calCtxGetSamplerParameter", context, kernel.name("s3"),
               CAL_SAMPLER_PARAM_WRAP_S, &wrap));
  EXPECT_EQ(wrap, CAL_SAMPLER_WRAP_CLAMP_TO_EDGE);
  EXPECT_EQ(set(CAL_SAMPLER_PARAM_WRAP_S, nullptr), CAL_RESULT_INVALID_PARAMETER);
  EXPECT_EQ(set(CAL_SAMPLER_PARAM_WRAP_S, &wrap, "i0"), CAL_RESULT_BAD_HANDLE);
}

TEST_P(Work, SamplerValuesMayBeFloats) {
  const Kernel kernel = load(
      "il_ps_2_0 dcl_cb cb0[1] dcl_output_generic o0 dcl_resource_id(0)_type(2d,unnorm)\n"
      "sample_resource(0)_sampler(0) o0, cb0[0]\nend");
  const Buffer output = allocate(1, 1, CAL_FORMAT_FLOAT_1);
  kernel.bind("i0", allocate(2, 1, CAL_FORMAT_FLOAT_1).write(Floats{1, 2})).bind("o0", output);
  const auto sampleAt = [&](float x) {
    kernel.bind("cb0", allocate(1).write(Floats{x, 0.5, 0, 0})).run(1);
    return output.read<float>(1)[0];
  };
  const auto set = [&](CALsamplerParameter parameter, auto value) {
    const CALname name = kernel.name("s0");
    const CALresult result =
        extension(0x1008, "calCtxSetSamplerParams", context, name, parameter, &value);
    decltype(value) found = 99;
    if (result != CAL_RESULT_OK) return result;
    OK(extension(0x1008, "calCtxGetSamplerParams", context, name, parameter, &found));
    EXPECT_EQ(found, value);
    return result;
  };
  OK(set(CAL_SAMPLER_PARAM_WRAP_S, float{CAL_SAMPLER_WRAP_MIRRORED_REPEAT}));
  EXPECT_EQ(sampleAt(3.5), 1);
  OK(set(CAL_SAMPLER_PARAM_WRAP_S, CALuint{CAL_SAMPLER_WRAP_CLAMP_TO_EDGE}));
  OK(set(CAL_SAMPLER_PARAM_MAG_FILTER, float{CAL_SAMPLER_MAG_LINEAR}));
  EXPECT_EQ(sampleAt(1), 1.5);
  OK(set(CAL_SAMPLER_PARAM_MIN_FILTER, float{CAL_SAMPLER_MIN_LINEAR_FOUR_SAMPLE_MIPMAP_NEAREST}));
  OK(set(CAL_SAMPLER_PARAM_FETCH4, 1.0F));
  for (const float bad : {0.5F, -1.0F, 8.0F, 1e30F}) {
    EXPECT_REFUSED(set(CAL_SAMPLER_PARAM_WRAP_T, bad), CAL_RESULT_INVALID_PARAMETER, "float");
  }
}

TEST_P(Work, DomainParametersInterpolate) {
  const Buffer output = allocate(2, 2);
  const Kernel kernel = load("il_ps_2_0 dcl_input v1 dcl_output_generic o0 mov o0, v1\nend");
  CALdomainparam params{};
  params.param1 = {{0, 0, 5, 0}, {0, 8, 5, 0}, {4, 8, 5, 0}};
  const CALdomain domain{0, 0, 2, 2};
  CALevent event = 0;
  OK(extension(0x1005, "calCtxRunProgramParams", &event, context, kernel.bind("o0", output).func,
               &domain, &params));
  EXPECT_EQ(output.read<float>(16), (Floats{1, 2, 5, 0, 3, 2, 5, 0, 1, 6, 5, 0, 3, 6, 5, 0}));
}

TEST_P(Work, CountersMeasureIdleTime) {
  const Kernel kernel = slowKernel(allocate(1));
  wait(kernel.run(1));
  const auto measure = [&](CALcountertype type, int launches) {
    CALcounter counter = 0;
    float value = -1;
    OK(extension(0x1004, "calCtxCreateCounter", &counter, context, type));
    OK(extension(0x1004, "calCtxBeginCounter", context, counter));
    while (launches-- > 0) kernel.run(1);
    EXPECT_EQ(extension(0x1004, "calCtxGetCounter", &value, context, counter), CAL_RESULT_ERROR);
    OK(extension(0x1004, "calCtxEndCounter", context, counter));
    OK(extension(0x1004, "calCtxGetCounter", &value, context, counter));
    OK(extension(0x1004, "calCtxDestroyCounter", context, counter));
    return value;
  };
  EXPECT_EQ(measure(CAL_COUNTER_IDLE, 0), 1);
  EXPECT_THAT(measure(CAL_COUNTER_IDLE, 3), testing::AllOf(testing::Ge(0), testing::Lt(1)));
  EXPECT_EQ(measure(CAL_COUNTER_INPUT_CACHE_HIT_RATE, 0), 0);
}

TEST_P(Work, AtomicCountersAreTheAppendCounters) {
  OK(extension(0x8011, "calWriteAtomicCounter", device, 2U, 100U));
  load("il_cs dcl_num_thread_per_group 64\nappend_buf_alloc_id(2) r0.x\nend").runGrid(3);
  CALuint value = 0;
  OK(extension(0x8011, "calReadAtomicCounter", device, 2U, &value));
  EXPECT_EQ(value, 100 + 192);
  EXPECT_EQ(extension(0x8011, "calReadAtomicCounter", device, 12U, &value),
            CAL_RESULT_INVALID_PARAMETER);
}

TEST_P(Work, KernelsShareRemoteMemoryOnly) {
  OK(start(std::string(GetParam()) + ",cpu," + GetParam()));
  std::array<Client, 3> clients = {*this};
  clients[1].open(1);
  clients[2].open(2);
  CALdevice all[] = {device, clients[1].device, clients[2].device};
  CALresource shared = 0;
  OK(calResAllocRemote1D(&shared, all, 3, 64, CAL_FORMAT_FLOAT_4, 0));
  for (int round = 0; round < 2; ++round) {
    for (const Client& client : clients)
      client.load(kIncrement).bind("g[]", client.use(shared)).runGrid(1);
  }
  const Buffer copied = clients[1].allocate(64);
  clients[1].copy(clients[1].use(shared), copied);
  EXPECT_EQ(copied.read<uint32_t>(256), Words(256, 6));
  EXPECT_REFUSED(calCtxSetMem(context, load(kIncrement).name("g[]"), use(copied.resource).mem),
                 CAL_RESULT_BAD_HANDLE, "another device");
}

}  // namespace
}  // namespace client
