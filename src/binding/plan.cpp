#include "binding/plan.h"

namespace ilium::binding {
namespace {

/// In the context's stream, so after whatever the array's owner has queued there.
void transfer(runtime::Context& context, const Array& from, const Array& to) {
  if (from.bytes() == 0) return;
  const runtime::Shape shape = shapeOfBytes(from.bytes());
  const auto source = wrap(from, shape, *context.device());
  const auto target = wrap(to, shape, *context.device());
  context.wait(context.copy(*source, *target));
}

}  // namespace

runtime::Shape shapeOfBytes(uint64_t bytes) {
  il::Format format = il::Format::of(il::Encoding::Uint, 8, 1);
  if (bytes % 4 == 0) format = il::Format::of(il::Encoding::Uint, 32, bytes % 16 == 0 ? 4 : 1);
  if (bytes / format.bytes() > runtime::kMaxRowElements) {
    fail(ErrorKind::NotSupported, "its {} bytes are too many for a resource", bytes);
  }
  return {static_cast<uint32_t>(bytes / format.bytes()), 1, format};
}

std::shared_ptr<runtime::Resource> wrap(const Array& array, const runtime::Shape& shape,
                                        const runtime::Device& device) {
  if (!array.gpu) return runtime::Resource::wrapHost(device, array.data, shape);
  if (const auto home = fmt::format("cuda:{}", *array.gpu); home != device.info().name) {
    fail(ErrorKind::InvalidArgument, "it is on {}, but the kernel runs on {}", home,
         device.info().name);
  }
  return runtime::Resource::wrapDevice(device, array.data, shape);
}

bool Plan::hasOwnSampler(const Parameter& parameter) const {
  for (unsigned number = 0; options.samplers && number < il::kSamplers; ++number) {
    const il::Sampler& sampler = (*options.samplers)[number];
    if ((parameter.samplers >> number & 1) != 0 && (sampler.linear || sampler.fetch4)) return true;
  }
  return hasOwnEdges(parameter);
}

Array Plan::onHost(const Operand& operand) const {
  const Array& array = *operand.array;
  if (!array.gpu) return array;
  Array copy = Array::allocate(array.scalar, array.shape, array.parts);
  concerning(operand.name(), [&] { transfer(context, array, copy); });
  return copy;
}

void Plan::copyBack(const Array& contents, const Operand& operand) const {
  if (!operand.array->gpu) return;
  concerning(operand.name(), [&] { transfer(context, contents, *operand.array); });
}

Array Plan::converted(const Operand& operand, Scalar to) const {
  Array from = onHost(operand);
  if (from.scalar == to) return from;
  Array result = Array::allocate(to, from.shape, from.parts);
  const uint64_t done = convertValues(from.scalar, from.data, to, result.data, from.count(),
                                      operand.isList ? Rounding::Any : Rounding::OfFloats);
  if (done == from.count()) return result;
  refuseValue(operand, loadValue(from.scalar, from.data + done * from.scalar.bytes()), to);
}

void Plan::refuseValue(const Operand& operand, const Value& value, Scalar to) const {
  if (operand.argument->type) {
    refuse("{}: its value {} does not fit {}", operand.name(), showValue(value), to.name());
  }
  refuse("the kernel takes {} as {}, which cannot hold its value {}; convert the data first, or {}",
         operand.name(), to.name(), showValue(value),
         phrase(front.wording.passBits, *operand.parameter));
}

}  // namespace ilium::binding
