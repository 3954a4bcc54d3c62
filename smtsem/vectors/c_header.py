"""Vectors as one C header, for an emulator whose tests read no JSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from smtsem.core.errors import Unsupported
from smtsem.core.locations import SPACES
from smtsem.core.mode import Mode
from smtsem.core.results import StateJson
from smtsem.core.state_json import chunks_from_json
from smtsem.vectors.generation import VectorJson

_TYPES = Path(__file__).with_name("c_types.txt")
_PLAIN = frozenset(range(0x20, 0x7F)) - frozenset(b'"\\?')


def c_header(vectors: Sequence[VectorJson]) -> str:
    arrays: list[str] = []

    def array(type_: str, items: Sequence[str]) -> str:
        """Defines it, and gives the initialisers of a count and a pointer."""
        if not items:
            return "0, NULL"
        name = f"smtsem_data_{len(arrays)}"
        arrays.append(f"static const {type_} {name}[] = {{{', '.join(items)}}};")
        return f"{len(items)}, {name}"

    def registers(state: StateJson, wave: int) -> Iterator[str]:
        for name, value in state.items():
            if name not in (*SPACES, "mode") and value is not None:
                lanes = value if isinstance(value, list) else [value]
                checked = sum(1 << i for i in range(wave) if lanes[i % len(lanes)] is not None)
                numbers = array("uint64_t", [_number(name, lane) for lane in lanes])
                yield f"{{{_string(name)}, {numbers}, {checked:#x}u}}"

    def chunks(state: StateJson) -> Iterator[str]:
        for space in SPACES:
            for address, data in chunks_from_json(state.get(space, {}), space).items():
                numbers = array("uint8_t", [str(byte) for byte in data])
                yield f"{{{_string(space)}, {address:#x}u, {numbers}}}"

    def state(json: StateJson, wave: int) -> str:
        values = array("struct smtsem_value", list(registers(json, wave)))
        return f"{{{values}, {array('struct smtsem_bytes', list(chunks(json)))}}}"

    def initialiser(vector: VectorJson) -> str:
        mode = Mode.from_json(vector["in"].get("mode", Mode().bits), None)
        fields = [
            *map(_string, (vector["name"], vector["target"], " ".join(vector["tags"]))),
            f"{vector['wave']}, {mode.bits:#x}",
            _string(vector.get("asm") or vector["ptx"]),
            array("uint32_t", vector.get("words", ())),
            *(state(vector[key], vector["wave"]) for key in ("in", "out")),
        ]
        return f"    {{{', '.join(fields)}}},"

    rows = [initialiser(vector) for vector in vectors]
    table = ["static const struct smtsem_vector smtsem_vectors[] = {", *rows, "};"]
    count = f"#define SMTSEM_VECTOR_COUNT {len(rows)}"
    return "\n".join([_TYPES.read_text(encoding="utf-8"), *arrays, "", *table, count, "\n#endif\n"])


def _number(name: str, value: str | int | None) -> str:
    number = int(value, 0) if isinstance(value, str) else value or 0
    if number >> 64:
        raise Unsupported(f"{name} has more than the 64 bits that the C header holds")
    return f"{number:#x}u"


def _string(text: str) -> str:
    escaped = (chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in text.encode())
    return f'"{"".join(escaped)}"'
