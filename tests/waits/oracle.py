"""A second opinion on the counters: runs random paths, with every result as late as it may be.

It shares no code with the checker, and knows only the instructions that the tests use.
"""

import random
import re

_REGISTER = re.compile(r"\b([vsa])(?:(\d+)|\[(\d+):(\d+)\])")
_GFX12_NAMES = {"load": "vm", "ds": "lgkm"}
_HAS_RESULT = re.compile(r"_load|_read|_rtn|swizzle|permute|atomic.*(glc|sc0|RETURN)")


def _registers(text):
    return {
        f"{bank}{number}"
        for bank, single, first, last in _REGISTER.findall(text)
        for number in range(int(single or first), int(single or last) + 1)
    }


def _queues(text, generation):
    """Each is a counter, and what keeps order within it."""
    family, loads = text.split("_")[0], bool(_HAS_RESULT.search(text))
    if text.startswith("s_load"):
        return [("km" if generation == 12 else "lgkm", None)]
    vector = [("vm", "vm")] if loads or generation < 10 else []
    if family == "flat" and generation == 9:
        return [("vm", None), ("lgkm", None)]
    if family == "flat" and generation > 9:
        return [*vector, ("lgkm", "lds")]
    if family in ("global", "scratch", "buffer", "flat"):
        return vector
    return [("lgkm", "lds")] if family == "ds" else []


def _limits(text):
    if match := re.fullmatch(r"s_wait_(\w+?)cnt(_dscnt)? (\w+)", text):
        name, count = _GFX12_NAMES.get(match[1], match[1]), int(match[3], 0)
        return {name: count >> 8, "lgkm": count & 255} if match[2] else {name: count}
    return {name: int(count) for name, count in re.findall(r"(\w+)cnt\((\d+)\)", text)}


def uses_a_late_result(lines, generation, at_the_end, walks=60):
    chance = random.Random(0)
    return any(_walk(lines, generation, at_the_end, chance) for _ in range(walks))


def _walk(lines, generation, at_the_end, chance):
    flying, place = {}, 0
    for _ in range(4 * len(lines)):
        if place == len(lines):
            return at_the_end and any(any(queue) for queue in flying.values())
        text = lines[place]
        place += 1
        if text.endswith(":"):
            continue
        if text == "s_endpgm":
            return False
        if text.startswith("s_swappc"):
            flying.clear()
        if text.startswith("s_branch") or (text.startswith("s_cbranch") and chance.random() < 0.5):
            place = lines.index(text.split()[1] + ":")
        for name, count in _limits(text).items():
            for (counter, order), queue in flying.items():
                if counter == name and (order or not count):
                    del queue[: max(len(queue) - count, 0)]
        queues = _queues(text, generation)
        first, _, others = text.partition(",")
        result = _registers(first) if queues and _HAS_RESULT.search(text) else set()
        for key, queue in flying.items():
            in_order = queues == [key] and key[1] and (generation, key[0]) != (12, "vm")
            used = _registers(others if in_order and result else text)
            if any(used & late for late in queue):
                return True
        for key in queues:
            flying.setdefault(key, []).append(result)
    return False
