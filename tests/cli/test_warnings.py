"""What `ilium check` says from a kernel's types and flow, and what it suggests."""

import json
from pathlib import Path

import pytest

HEAD = """il_ps_2_0
dcl_output_generic o0
dcl_cb cb0[4]
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_literal l0, 2, 3.0, 0, 0x3F000000
mov r0, cb0[0]
"""


def findings(ilium, body):
    """Each has its line in the body."""
    Path("k.il").write_text(f"{HEAD}{body}\nend\n")
    found = json.loads(ilium.run("check k.il --json").stdout)["diagnostics"]
    return [(each["line"] - HEAD.count("\n"), each["message"]) for each in found]


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("mul o0, r0, l0.x", 1, "'mul' takes a float, but this is the integer 2"),
        ("mov r1, l0.x\nadd o0, r0, r1", 2, "write 2.0"),
        ("iadd o0, r0, l0.y", 1, "'iadd' takes an integer, but this is the float 3.0"),
        ("ishl o0, r0, l0.y", 1, "'ishl' takes an integer"),
        ("flr r1, vWinCoord0\nmov o0, g[r1.x]", 2, "this address is a float"),
        ("flr r1, r0\nishl r1, r1, l0.x\nmov o0, g[r1.x]", 3, "this address is a float"),
        ("dcl_cb icb[1], 1, 2, 3, 4\nmul o0, r0, icb[0]", 2, "'mul' takes a float"),
        ("dcl_indexed_temp_array x0[2]\nmov x0[0], r0\nmov o0, x0[1]", 3, "never written"),
        ("mov o0, r0\njmp r0.x", 2, "IL has no jumps"),
        ("load_resource(0) o0, vWinCoord0.xy00", 1, "this address is a float"),
        ("ftoi r1, r0\nsample_resource(0)_sampler(0) o0, r1", 2, "coordinate is an integer"),
        ("add o0, r0, r7", 1, "never written"),
        ("mov r1.x, r0\nadd o0, r0, r1.y", 2, "component y of this register"),
        ("mov g[0], r0", -4, "'o0' is declared, but never written"),
        ("whileloop\nadd r0, r0, r0\nendloop\nmov o0, r0", 1, "this loop has no exit"),
        ("whileloop\nswitch r0.x\ncase 1\nbreak\nendswitch\nendloop\nmov o0, r0", 1, "no exit"),
        (
            "whileloop\nbreak_logicalz cb0[1].x\nadd r0, r0, r0\nendloop\nmov o0, r0",
            1,
            "never ends",
        ),
        ("gt o0, r0, r0", 1, "use 'lt' with its sources swapped"),
        ("le o0, r0, r0", 1, "use 'ge' with its sources swapped"),
        ("xor o0, r0, r0", 1, "did you mean 'ixor'?"),
        ("dcl_literal l1, \u20131.0, 0, 0, 0", 1, "typographic en dash (U+2013)"),
        ("mov o0, cb0[r0.x \u2212 1]", 1, "typographic minus sign"),
        ("\u201cmov o0, r0", 1, "typographic left double quote"),
    ],
)
def test_a_fault_is_named_once(ilium, body, line, message):
    [(found_line, found)] = findings(ilium, body)
    assert found_line == line
    assert message in found


@pytest.mark.parametrize(
    "body",
    [
        "mad o0, r0, l0.w, l0.z",
        "mul r1, r0, l0\nmov o0, r1.y",
        "lt r1, r0, l0.y\niand o0, r1, l0.y",
        "add r1, r0, r0\niadd o0, r1, l0.y",
        "mov r1.x, r0\nmov o0, r1",
        "mov o0, r9.0001",
        "if_logicalz r0.x\nmov r1, r0\nendif\nmov o0, r1",
        "mov o0, r0\nwhileloop\nret_logicalz r0.x\nushr r0, r0, l0.x\nendloop",
        "whileloop\nbreak_logicalnz g[0].x\nendloop\nmov o0, r0",
        "whileloop\ncall 1\nbreak_logicalz r0.x\nendloop\nmov o0, r0\nendmain\n"
        "func 1\nushr r0, r0, l0.x\nret\nendfunc",
        "mov o0, r0 ; a comment \u2013 with a dash",
    ],
)
def test_sound_kernels_get_no_warning(ilium, body):
    assert findings(ilium, body) == []
