// Stand-ins for drivers that this machine does not have.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "devices/opencl/api.h"
#include "devices/opencl/opencl_device.h"
#include "kernel_test/runner.h"
#include "support/absence.h"

namespace ilium::opencl_test {

/// What clGetDeviceInfo or clGetPlatformInfo is to say.
class Answers {
 public:
  template <typename Value>
  Answers& set(cl_uint query, const Value& value) {
    bytes_[query].assign(reinterpret_cast<const char*>(&value), sizeof(value));
    return *this;
  }
  Answers& setText(cl_uint query, const std::string& text) {
    bytes_[query] = text + '\0';
    return *this;
  }

  bool has(cl_uint query) const { return bytes_.contains(query); }

  cl_int answer(cl_uint query, size_t room, void* value, size_t* size) const {
    if (!has(query)) return CL_INVALID_VALUE;
    const std::string& bytes = bytes_.at(query);
    if (size != nullptr) *size = bytes.size();
    if (value != nullptr && room < bytes.size()) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, bytes.data(), bytes.size());
    return CL_SUCCESS;
  }

 private:
  std::map<cl_uint, std::string> bytes_;
};

/// Tests on the system's first device, which claims whatever `claims` holds.
class Disguised : public testing::Test {
 protected:
  void SetUp() override {
    try {
      devices::OpenClDevices::ofSystem().open(0);
    } catch (const Error& error) {
      SKIP_OR_FAIL("opencl", error.what());
    }
    claims = {};
    api = devices::opencl::systemApi();
    api.clGetDeviceInfo = [](cl_device_id id, cl_uint query, size_t room, void* value,
                             size_t* size) {
      return claims.has(query) ? claims.answer(query, room, value, size)
                               : real().clGetDeviceInfo(id, query, room, value, size);
    };
  }

  static const devices::opencl::Api& real() { return devices::opencl::systemApi(); }
  std::shared_ptr<devices::Device> open() const { return devices::OpenClDevices(api).open(0); }

  static kernel_test::TestCase parse(const std::string& text) {
    return kernel_test::parseTests(text, "test")[0];
  }

  /// Tests with literal operands show only constant folding, so they are left out.
  void expectPasses(const std::string& text) const {
    const auto device = open();
    for (const auto& test : kernel_test::parseTests(text, "test")) {
      if (test.name.find("literal") != std::string::npos) continue;
      const auto outcome = kernel_test::run(test, device);
      EXPECT_EQ(kernel_test::unmetExpectations(test, outcome), "") << test.name;
      EXPECT_EQ(kernel_test::differences(kernel_test::runOnReference(test), outcome), "")
          << test.name;
    }
  }

  void expectRefused(const std::string& text, const std::string& message) const {
    EXPECT_THAT([&] { kernel_test::run(parse(text), open()); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  }

  static inline Answers claims;
  devices::opencl::Api api;
};

}  // namespace ilium::opencl_test
