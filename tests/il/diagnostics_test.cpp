#include <gmock/gmock.h>

#include <algorithm>

#include "il/parsing.h"

namespace ilium::il {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Case {
  std::string text;
  std::string_view expected;  ///< How the only diagnostic starts, after the file's name.
};

void expectOneEach(std::initializer_list<Case> cases) {
  for (const auto& [text, expected] : cases) {
    const std::string said = diagnosticsOf(text);
    EXPECT_THAT(said, StartsWith("k.il:" + std::string(expected))) << text;
    EXPECT_EQ(said.find("k.il:", 1), std::string::npos) << said;
  }
}

TEST(Diagnostics, LookLikeACompilers) {
  EXPECT_EQ(diagnosticsOf(pixel("mull r0, r1, r2")),
            "k.il:2:1: error: unknown instruction 'mull'; did you mean 'mul'?\n"
            "mull r0, r1, r2\n"
            "^~~~\n");
}

TEST(Diagnostics, CountColumnsInCharacters) {
  EXPECT_EQ(diagnosticsOf(compute("\xC2\xA0\t/* \xC3\xA9\x1B */ mov r0, vAbsTdi.x")),
            "k.il:2:20: error: unknown register 'vAbsTdi'; did you mean 'vAbsTid'?\n"
            "  /* \xC3\xA9\xEF\xBF\xBD */ mov r0, vAbsTdi.x\n"
            "                   ^~~~~~~\n");
}

TEST(Diagnostics, ShowAWindowOfALongLine) {
  EXPECT_EQ(
      diagnosticsOf("il_cs " + repeated("nop ", 1000) + "zzz " + repeated("nop ", 1000) + "end"),
      "k.il:1:4007: error: unknown instruction 'zzz'\n..." + repeated("nop ", 15) + "zzz " +
          repeated("nop ", 14) + "\n" + std::string(63, ' ') + "^~~\n");
}

TEST(Diagnostics, ComeAllAtOnceAndInOrder) {
  const std::string said =
      diagnosticsOf(pixel("mov v0, r0\nadd r0, r1 mov r0, r1.q\nlen r0, r0\nendif"));
  size_t position = 0;
  for (const char* start :
       {"2:5: error", "3:1: error", "3:23: error", "4:1: warning", "5:1: error"}) {
    position = said.find(start, position);
    ASSERT_NE(position, std::string::npos) << start << " in\n" << said;
  }
  EXPECT_EQ(std::ranges::count(said, '^'), 5);
}

TEST(Diagnostics, AreAvailableAsData) {
  try {
    parsed(pixel("len r0, r0\n  call 1"));
    FAIL() << "accepted";
  } catch (const KernelError& error) {
    EXPECT_EQ(error.kind(), ErrorKind::InvalidKernel);
    ASSERT_EQ(error.diagnostics().size(), 2);
    EXPECT_EQ(error.diagnostics()[0].severity, Severity::Warning);
    EXPECT_EQ(error.diagnostics()[1].location.column, 3);
    EXPECT_EQ(error.diagnostics()[1].message, "function 1 is not defined");
  }
}

TEST(Diagnostics, NameFaultsOfSyntax) {
  expectOneEach({
      {"", "1:1: error: a kernel must start with a version line"},
      {"mov r0, r1 end", "1:1: error: a kernel must start with a version line"},
      {"il_vs_2_0 end", "1:1: error: 'il_vs' starts a graphics-only shader"},
      {"il_cs\nnop",
       "2:1: error: the text stops after this, with no 'end'; if none of it is missing, add 'end'"},
      {compute("il_cs"), "2:1: error: a kernel has one version line"},
      {compute("/* nop"), "2:1: error: this comment has no '*/'"},
      {compute("\xE2\x80\x9Cnop"), "2:1: error: '\xE2\x80\x9C' is a typographic left double quote"},
      {compute("dsx r0, r1"), "2:1: error: 'dsx' is a graphics-only instruction"},
      {compute("loop i0 endloop"), "2:1: error: 'loop' is a graphics-only instruction"},
      {compute("smaple_resource(0)_sampler(0) r0, r1"),
       "2:1: error: unknown instruction 'smaple_resource'; did you mean 'sample'?"},
      {compute("if_logicalnx r0\nendif"),
       "2:1: error: unknown instruction 'if_logicalnx'; did you mean 'if_logicalnz'?"},
      {compute("mul_iee r0, r1, r2"),
       "2:4: error: unknown suffix '_iee' on 'mul'; did you mean '_ieee'?"},
      {compute("imul_hihg r0, r1, r2"),
       "2:5: error: unknown suffix '_hihg' on 'imul'; did you mean 'imul_high'?"},
      {compute("iadd_sat r0, r1, r2"), "2:5: error: 'iadd' takes no '_sat'"},
      {compute("set r0, r1, r2"), "2:1: error: 'set' needs _relop(eq|ne|lt|le|gt|ge)"},
      {compute("ifc_relop(lte) r0, r1\nendif"),
       "2:11: error: unknown relation 'lte'; the choices are eq, ne,"},
      {compute("fence"), "2:1: error: 'fence' needs _threads or _lds"},
      {compute("load_resource(0)_aoffimmi(0.3) r0, r0"),
       "2:27: error: a texel offset must be a multiple of 0.5"},
      {compute("sample_resource(0)_sampler(16) r0, r0"),
       "2:28: error: a sampler's number must be from 0 to 15, not 16"},
      {compute("add r0, r1\nnop"), "2:1: error: 'add' takes 3 operands, but has 2"},
      {compute("mov r0, r1, r2"), "2:13: error: 'mov' takes 2 operands, but has more"},
      {compute("add r0, r1, 1.0"),
       "2:13: error: expected a register; a constant must be declared with dcl_literal"},
      {compute("mov r0, -r1"), "2:9: error: expected a register; to negate one, add _neg(xyzw)"},
      {compute("mov r0, c3"),
       "2:9: error: unknown register 'c3'; it belongs to the Direct3D 9 model"},
      {compute("mov r0, r1.xyzwx"), "2:12: error: '.xyzwx' is not a swizzle"},
      {compute("mov r0.w0, r1"), "2:5: error: the mask '.w0' goes past component w"},
      {compute("mov r0, r1_nge"), "2:11: error: unknown modifier '_nge'; did you mean '_neg'?"},
      {compute("mov r0, r1[2]"), "2:9: error: 'r1' cannot be indexed"},
      {compute("mov r0, g"), "2:9: error: 'g' needs an index in brackets"},
      {compute("mov r0, g[g[0].x]"), "2:11: error: an index is one component of a plain register"},
      {compute("mov r0, g[r0.x"), "2:15: error: expected ']'"},
      {compute("dcl_literal l0, 1, 2\nmov r0, l0"),
       "2:1: error: 'dcl_literal' takes 4 numbers, but has 2"},
      {compute("dcl_literal l0, 4294967296, 0, 0, 0"),
       "2:17: error: 4294967296 does not fit in 32 bits"},
      {compute("dcl_resource_id(0)_type(cubemap)"),
       "2:25: error: the type 'cubemap' is graphics-only"},
      {compute("dcl_raw_uav_id(0) dcl_struct_uav_id(0) 4"),
       "2:19: error: this 'dcl_struct_uav' disagrees with an earlier"},
      {compute("dcl_lds_id(0) 6"), "2:15: error: a size in bytes must be a multiple of 4, not 6"},
      {compute("endmain nop"), "2:9: error: this instruction is outside main and every function"},
      {compute("func 1 func 1"), "2:8: error: function 1 is defined twice"},
  });
}

TEST(Diagnostics, NameFaultsOfBracketsAndMatrices) {
  expectOneEach({
      {compute(";DEBUGSTART\n.text"), "2:1: error: this block has no ';DEBUGEND'"},
      {pixel("mov o[r0.x], r0"), "2:5: error: the number of 'o' must be a constant"},
      {pixel("mov o[8], r0"), "2:5: error: there is no register 'o8'"},
      {compute("mov r0, cb[1]"), "2:9: error: register 'cb' needs a number, as in cb0[i]"},
      {compute("dcl_cb cb[r0.x][1]"), "2:8: error: a declared buffer's number must be a constant"},
      {compute("mov cb[r0.x][1], r0"), "2:5: error: 'cb0' cannot be written"},
      {compute("mov r0, g[r[r[0]]]"), "2:11: error: register 'r' needs a number"},
      {pixel("transpose o5, r0"), "2:11: error: there is no register 'o8'"},
      {compute("det r0, vAbsTid"), "2:9: error: there is no register 'vAbsTid1'"},
      {compute("det r0"), "2:1: error: 'det' takes 2 operands, but has 1"},
      {compute("det_matrix(3x3) r0, r1"), "2:12: error: unknown size '3x3'; the choices are 4x4"},
      {compute("mmul r0, r1, r2"), "2:1: error: 'mmul' needs _matrix("},
      {"mdef(1)_out(4)_in(3) det out0, in0 mend " + compute(""),
       "1:32: error: this macro has too few operands for 4 rows"},
  });
}

TEST(Diagnostics, RefuseWhatWouldBeIgnored) {
  expectOneEach({
      {compute("add_x2_x4 r0, r0, r0"), "2:7: error: this '_x4' disagrees with an earlier suffix"},
      {compute("mov r0, r1_divcomp(y)_divcomp(z)"), "2:22: error: this '_divcomp' disagrees"},
      {compute("dcl_raw_uav_id(0)_id(1)"), "2:18: error: this '_id' disagrees"},
      {"mdef(1)_in(1)_in(2) mend " + compute(""), "1:14: error: this '_in' disagrees"},
      {compute("add_prec(q) r0, r0, r0"), "2:10: error: '_prec' takes components"},
      {compute("dcl_resource_id(0)_type(2d)\nload_ext_resource(0)_resourcetype(1d) r0, r0, r0"),
       "3:1: error: '_resourcetype' disagrees with the declared type, 2d"},
      {compute("dcl_lds_sharing_mode _wavefrontRel\ndcl_lds_sharing_mode _wavefrontAbs"),
       "3:1: error: this 'dcl_lds_sharing_mode' disagrees"},
      {compute("dcl_global_flags fastMath"), "2:18: error: unknown flag 'fastMath'"},
      {compute("dcl_typeless_uav_id(0)_access(shared)"), "2:31: error: unknown access 'shared'"},
      {compute("dcl_typeless_uav_id(0)_access(private)"),
       "2:1: error: 'dcl_typeless_uav' needs _length(bytes)"},
      {compute("dcl_raw_uav_id(0)\ndcl_typeless_uav_id(0)_length(4)_access(private)"),
       "3:1: error: this 'dcl_typeless_uav' disagrees"},
      {compute("dcl_indexed_temp_array x0[8192]\ndcl_typeless_uav_id(0)_length(4)_access(private)"),
       "3:1: error: indexed temporaries and private UAVs, at 16 bytes each, total 8193"},
      {pixel("dcl_input_usage(primitiveid) v0"), "2:17: error: unknown usage 'primitiveid'"},
      {pixel("dcl_output_usage(clipdistance) o0"), "2:18: error: unknown usage 'clipdistance'"},
      {pixel("dcl_input_interp(cubic) v0"), "2:18: error: unknown interpolation 'cubic'"},
      {pixel("dcl_input_interp(constant) v0"), "2:10: error: flat shading is graphics-only"},
      {pixel("dcl_input_generic(1) v0"), "2:10: error: '_generic' takes no argument"},
      {pixel("dclpi_bias vWinCoord0"), "2:6: error: '_bias' adds a viewport's origin"},
      {pixel("dclpi_centered vWinCoord0\ndclpi vWinCoord0"), "3:1: error: this 'dclpi' disagrees"},
  });
}

TEST(Diagnostics, NameFaultsOfMeaning) {
  expectOneEach({
      {compute("mov r0, l3 mov r1, l3"), "2:9: error: 'l3' is not declared; add 'dcl_literal l3,"},
      {compute("mov r0, cb1[0] mov r0, cb1[1]"),
       "2:9: error: 'cb1' is not declared; add 'dcl_cb cb1[size]'"},
      {compute("mov x0[0], r0"), "2:5: error: 'x0' is not declared"},
      {compute("dcl_shared_temp sr2 mov sr2, r0"),
       "2:25: error: 'sr2' is not declared; add 'dcl_shared_temp sr3'"},
      {pixel("mov r0, mem"), "2:9: error: 'mem' cannot be read"},
      {pixel("init_shared_registers"),
       "2:1: error: 'init_shared_registers' exists only in compute"},
      {compute("mov r0, cb[r0.x][0]"), "2:9: error: no constant buffer is declared"},
      {pixel("mov v0, r0"), "2:5: error: 'v0' cannot be written"},
      {pixel("mov r0, g[vaTid.x]"), "2:9: error: 'vAbsTidFlat' exists only in compute kernels"},
      {pixel("dcl_lds_id(0) 4 lds_load_id(0) r0, r0"),
       "2:17: error: 'lds_load' exists only in compute kernels"},
      {compute("mov r0, v0"), "2:9: error: 'v0' exists only in pixel kernels"},
      {compute("discard_logicalz r0"),
       "2:1: error: 'discard_logicalz' exists only in pixel kernels"},
      {compute("iadd r0, Tmr, r0"), "2:10: error: 'Tmr' can be read only by 'mov'"},
      {compute("iadd r0, r1_bias, r0"), "2:10: error: this operand of 'iadd' is not a float"},
      {compute("mov mem, r0"), "2:5: error: 'mem' only carries the mask of a vector store"},
      {compute("dcl_raw_uav_id(0)\nuav_raw_store_id(0) r0, r1, r2"),
       "3:21: error: the first operand of 'uav_raw_store' is 'mem'"},
      {compute("load_resource(4) r0, r0"),
       "2:1: error: this id is not declared; add 'dcl_resource_id(4)'"},
      {compute("dcl_raw_uav_id(0)\nuav_struct_load_id(0) r0, r0"),
       "3:1: error: 'uav_struct_load' needs 'dcl_struct_uav_id(0)', but"},
      {compute("dcl_raw_uav_id(0)\nresinfo_resource(0)_uav r0, r0"),
       "3:1: error: 'resinfo' needs 'dcl_uav_id(0)', but"},
      {compute("lds_read_vec r0, r0"), "2:1: error: this needs 'dcl_lds_size_per_thread'"},
      {compute("dcl_num_thread_per_group 64 dcl_lds_size_per_thread 4\nlds_write_vec_lOffset(4) "
               "mem, r0"),
       "3:1: error: offset 4 is past the 4 words"},
      {compute("append_buf_alloc_id(12) r0"), "2:1: error: an append buffer's id must be below 12"},
      {compute("ln_zeroop(zero) r0, r0.x"), "2:1: error: a logarithm takes no _zeroop(zero)"},
  });
}

TEST(Diagnostics, NameFaultsOfStructure) {
  expectOneEach({
      {compute("whileloop if_logicalz r0 endloop"),
       "2:11: error: this 'if_logicalz' has no 'endif'"},
      {compute("endswitch"), "2:1: error: 'endswitch' has no block to close"},
      {compute("whileloop else endloop"), "2:11: error: 'else' must stand directly inside an if"},
      {compute("if_logicalz r0 else else endif"),
       "2:21: error: the block from line 2 has a second 'else'"},
      {compute("switch r0 case 1 case 1 endswitch"), "2:18: error: this switch already has case 1"},
      {compute("switch r0 nop endswitch"),
       "2:11: error: a switch must start with 'case' or 'default'"},
      {compute("switch r0 default continue endswitch"),
       "2:19: error: 'continue' is outside every loop"},
      {compute("whileloop call 1 endloop func 1 break"),
       "2:33: error: 'break' is outside every loop and switch"},
      {compute("call 3"), "2:1: error: function 3 is not defined"},
      {compute("call 1 func 1 call 2 func 2 call 1"), "2:29: error: function 1 is recursive"},
      {compute("func 1 call 1"), "2:8: error: function 1 is recursive"},
      {compute("mcall(1) (), ()"), "2:1: error: macro 1 is not defined"},
      {compute("mov r0, in0"), "2:9: error: 'in#' exists only inside a macro"},
      {"mdef(1)_in(1) mov r0, in1 mend " + compute(""), "1:23: error: this macro has no 'in1'"},
      {"mdef(1) mov r0, l0 mend " + compute("dcl_literal l0, 0, 0, 0, 0"),
       "1:17: error: 'l0' is not declared in this macro"},
      {"mdef(1) nop " + compute(""), "1:1: error: this macro has no 'mend'"},
      {"mdef(1)_in(2) mend " + compute("mcall(1) (), (r0)"),
       "2:1: error: macro 1 has _out(0)_in(2), but this call gives 0 and 1"},
      {"mdef(1) mcall(1) (), () mend " + compute("mcall(1) (), ()"),
       "1:9: error: macro 1 calls itself"},
      {"mdef(1) break mend " + compute("mcall(1) (), () mcall(1) (), ()"),
       "1:9: error: 'break' is outside"},
  });
}

TEST(Diagnostics, WarnWhereAKernelMayNotMeanWhatItSays) {
  expectOneEach({
      {compute("mov r0.zw, r1.xy"),
       "2:12: warning: component z is written, but this swizzle has only 2 selectors; it is read "
       "as "
       "'.xyyy'"},
      {compute("rcp r0, r1"),
       "2:9: warning: 'rcp' reads only component w of this operand; name one component, or use "
       "'rcp_vec'"},
      {compute("dist r0, r1, r2"),
       "2:1: warning: AMD's sources disagree about 'dist'; Ilium uses all four components"},
      {compute("dmovc r0, r1, r2, r3"), "2:1: warning: AMD's sources disagree about 'dmovc'"},
      {compute("append_buf_consume_id(0) r0"), "2:1: warning: AMD's sources disagree"},
      {compute("dcl_gds_id(0) 4\ngds_cmp_id(0) r0, r1, r2"),
       "3:1: warning: AMD's sources disagree"},
      {compute("dcl_cb cb0[2] mov r0, cb0[2]"),
       "2:23: warning: element 2 is past the end of 'cb0'"},
      {pixel("dcl_num_thread_per_group 64"),
       "2:1: warning: 'dcl_num_thread_per_group' has no effect in a pixel kernel"},
      {pixel("mov o1, r0"), "2:5: warning: 'o1' is not declared; add 'dcl_output_generic o1'"},
      {compute("init_shared_registers nop"),
       "2:1: warning: on a Radeon, 'init_shared_registers' must"},
      {compute("end nop"), "2:5: warning: text after 'end' is ignored"},
  });
  EXPECT_EQ(diagnosticsOf(compute("mov r0.xy, r1.zw dadd r0.zw, r1.xy, r2.zw rcp r0, r1.x")), "");
}

TEST(Diagnostics, StopAtAHundredErrors) {
  const std::string said = diagnosticsOf(compute(repeated("zzz\n", 5000)));
  EXPECT_EQ(std::ranges::count(said, '^'), 100);
  EXPECT_THAT(said, HasSubstr("k.il: too many errors; stopping"));
}

}  // namespace
}  // namespace ilium::il
