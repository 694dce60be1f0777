#include "devices/opencl/copying.h"

namespace ilium::devices::opencl {
namespace {

constexpr std::string_view kAction = "copy memory on the OpenCL device";

/// One side of a transfer: a buffer, or else host memory.
struct End {
  End(const Session& session, const Transfer::Side& side)
      : buffer(session.bufferOf(*side.memory)),
        host(side.memory->host()),
        offset(side.offset),
        pitch(side.pitchBytes) {}

  size_t offsetOf(uint64_t row) const { return offset + row * pitch; }

  cl_mem buffer;
  std::byte* host;
  size_t offset, pitch;
};

cl_int copyRow(const Api& api, cl_command_queue queue, const End& from, const End& to, uint64_t row,
               size_t bytes, cl_event* event) {
  if (from.buffer == nullptr) {
    return api.clEnqueueWriteBuffer(queue, to.buffer, CL_FALSE, to.offsetOf(row), bytes,
                                    from.host + from.offsetOf(row), 0, nullptr, event);
  }
  if (to.buffer == nullptr) {
    return api.clEnqueueReadBuffer(queue, from.buffer, CL_FALSE, from.offsetOf(row), bytes,
                                   to.host + to.offsetOf(row), 0, nullptr, event);
  }
  return api.clEnqueueCopyBuffer(queue, from.buffer, to.buffer, from.offsetOf(row),
                                 to.offsetOf(row), bytes, 0, nullptr, event);
}

cl_int copyRectangle(const Api& api, cl_command_queue queue, const End& from, const End& to,
                     size_t rowBytes, size_t rows) {
  const size_t source[] = {from.offset % from.pitch, from.offset / from.pitch, 0};
  const size_t target[] = {to.offset % to.pitch, to.offset / to.pitch, 0};
  const size_t region[] = {rowBytes, rows, 1};
  if (from.buffer == nullptr) {
    return api.clEnqueueWriteBufferRect(queue, to.buffer, CL_FALSE, target, source, region,
                                        to.pitch, 0, from.pitch, 0, from.host, 0, nullptr, nullptr);
  }
  if (to.buffer == nullptr) {
    return api.clEnqueueReadBufferRect(queue, from.buffer, CL_FALSE, source, target, region,
                                       from.pitch, 0, to.pitch, 0, to.host, 0, nullptr, nullptr);
  }
  return api.clEnqueueCopyBufferRect(queue, from.buffer, to.buffer, source, target, region,
                                     from.pitch, 0, to.pitch, 0, 0, nullptr, nullptr);
}

}  // namespace

// The last row goes by itself, since drivers differ on whether a rectangle's must have a whole
// pitch after it. A driver may refuse a rectangle, as within one buffer; then every row does.
void enqueueCopy(const Session& session, cl_command_queue queue, const Transfer& transfer,
                 cl_event* event) {
  const Api& api = session.api();
  const End from(session, transfer.from);
  const End to(session, transfer.to);
  const uint64_t last = transfer.rows - 1;
  const bool isDone =
      last > 1 && copyRectangle(api, queue, from, to, transfer.rowBytes, last) == CL_SUCCESS;
  for (uint64_t row = isDone ? last : 0; row <= last; ++row) {
    check(copyRow(api, queue, from, to, row, transfer.rowBytes, row == last ? event : nullptr),
          kAction);
  }
}

}  // namespace ilium::devices::opencl
