#include "il/stored_text.h"

#include <gmock/gmock.h>

#include "il/interface.h"
#include "il/parsing.h"

namespace ilium::il {
namespace {

TEST(StoredText, WhatIsNowRefusedMeansWhatItDid) {
  const std::pair<std::string_view, std::string_view> sameMeaning[] = {
      {"mov_x2_d4 r0, r1", "mov_d4 r0, r1"},
      {"nrm_nrm4_nrm3 r0, r1", "nrm r0, r1"},
      {"mov r0, r1_divcomp(y).wzyx_divcomp(w)", "mov r0, r1_divcomp(w).wzyx"},
      {"mul_prec(junk) r0, r1, r1 add_precmask(1,2) r0, r1, r1",
       "mul_prec r0, r1, r1 add_prec r0, r1, r1"},
      {"dcl_raw_uav_id(1)_id(2) uav_raw_load_id(1)_resource(2)_resourcetype r0, r1",
       "dcl_raw_uav_id(2) uav_raw_load_id(2) r0, r1"},
      {"dcl_input_position(1)_interp_usage(a,b) v0 dcl_output_color(0) o0", "dcl_output o0"},
      {"dcl_lds_sharing_mode_wavefrontRel dcl_lds_sharing_mode_wavefrontAbs(1)",
       "dcl_lds_sharing_mode_wavefrontAbs"},
      {"dcl_typeless_uav_id(3) _length(-1) _access(private)", "dcl_raw_uav_id(3)"},
      {"dcl_global_flags some | other init_shared_registers", "nop"},
      {";DEBUGSTART\ndcl_cb cb1[1]\n;DEBUGEND\nmov r0, cb1[0]", "dcl_cb cb1[1] mov r0, cb1[0]"},
  };
  for (const auto& [stored, fresh] : sameMeaning) {
    EXPECT_THAT(diagnosticsOf(pixel(stored)), testing::HasSubstr("error:")) << stored;
    EXPECT_EQ(parseStored(pixel(stored), "k.il"), parsed(pixel(fresh))) << stored;
  }
}

TEST(StoredText, WhatIsAcceptedMeansWhatItDoesAfresh) {
  const std::string text = pixel(
      "dcl_input_position_centered v0 dcl_typeless_uav_id(0)_length(16)_access(private)\n"
      ";DEBUGSTART\nmov r0, r1\n;DEBUGEND");
  EXPECT_EQ(parseStored(text, "k.il"), parsed(text));
}

TEST(StoredText, WhatNoReleaseAcceptedGetsTheUsualErrors) {
  for (const std::string& text : {pixel("mull r0, r1, r1 ; caf\xC3\xA9"), pixel("mov r0, r1_usage"),
                                  std::string("\xFF\xFE?"), std::string()}) {
    std::string expected = diagnosticsOf(text);
    expected.pop_back();
    EXPECT_THAT([&] { parseStored(text, "k.il"); }, testing::ThrowsMessage<KernelError>(expected));
  }
}

TEST(StoredText, ConstantsAreOptionalOnlyIfInitSharedRegistersAloneReadsThem) {
  const auto isOptional = [](std::string_view statements) {
    const std::string text = compute("dcl_cb cb0[1] " + std::string(statements));
    return interfaceOf(parseStored(text, "k.il")).slots.at(0).isOptional;
  };
  EXPECT_TRUE(isOptional("init_shared_registers init_shared_registers"));
  EXPECT_FALSE(isOptional("init_shared_registers mov r0, cb0[0]"));
  EXPECT_FALSE(isOptional("mov r0, cb0[0] init_shared_registers"));
}

}  // namespace
}  // namespace ilium::il
