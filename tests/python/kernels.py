"""Small kernels for the tests of the binding rules."""

RESOURCE = "dcl_resource_id({0})_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)\n"


def pixel(body: str, inputs: int = 1, outputs: int = 1) -> str:
    """Input n is in register rn when the body starts."""
    text = "il_ps_2_0\ndcl_cb cb0[2]\n"
    text += "".join(f"dcl_output_generic o{n}\n" for n in range(outputs))
    for n in range(inputs):
        text += RESOURCE.format(n) + f"sample_resource({n})_sampler({n}) r{n}, vWinCoord0.xyxx\n"
    return f"{text}{body}\nend\n"


def compute(body: str, buffers: int = 2) -> str:
    """r9 holds the thread's number times 4, 8, 16 and 1."""
    text = "il_cs_2_0\ndcl_num_thread_per_group 64\ndcl_cb cb0[2]\n"
    text += "".join(f"dcl_raw_uav_id({n})\n" for n in range(buffers))
    return f"{text}dcl_literal l9, 2, 3, 4, 0\nishl r9, vAbsTidFlat.x, l9\n{body}\nend\n"


def mapping(operation: str) -> str:
    """From a word of uav0 in r0.x, to one of uav1 from r1.x."""
    load, store = "uav_raw_load_id(0) r0.x, r9.x", "uav_raw_store_id(1) mem.x, r9.x, r1.x"
    return compute(f"{load}\n{operation}\n{store}")


HALF = pixel("dcl_literal l0, 0.5, 0.5, 0.5, 0.5\nmul o0, r0, l0")
COPY = pixel("mov o0, r0")
TRUNCATE = pixel("ftoi o0, r0")
ADD_COUNT = mapping("iadd r1.x, r0.x, cb0[0].x")
DOUBLE = mapping("add r1.x, r0.x, r0.x")
SCALE_DOUBLES = compute(
    "uav_raw_load_id(0) r0.xy, r9.y\ndmul r0.xy, r0.xyxy, cb0[0].xyxy\n"
    "uav_raw_store_id(1) mem.xy, r9.y, r0.xyxy"
)
KEEP_POSITIVE = compute(
    "uav_raw_load_id(0) r0.x, r9.x\nifc_relop(gt) r0.x, r0.0\nappend_buf_alloc_id(1) r1.x\n"
    "ishl r1.x, r1.x, l9.x\nuav_raw_store_id(1) mem.x, r1.x, r0.x\nendif"
)
