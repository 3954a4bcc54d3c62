"""Results to and from the JSON that users see, which is also what the cache keeps."""

from typing import Any

from smtsem.core.errors import Position
from smtsem.core.results import Counterexample, Difference, Result


def result_to_json(result: Result) -> dict[str, Any]:
    example = result.counterexample
    return {
        "name": result.name,
        "file": result.file,
        "verdict": result.verdict,
        "kind": result.kind,
        "expect": result.expect,
        "ok": result.ok,
        "seconds": round(result.seconds, 6),
        "cached": result.cached,
        "reason": result.reason,
        "position": _position_to_json(result.position),
        "rules": list(result.rules),
        "counterexample": _counterexample_to_json(example) if example else None,
    }


def result_from_json(json: dict[str, Any]) -> Result:
    example = json["counterexample"]
    return Result(
        name=json["name"],
        file=json["file"],
        verdict=json["verdict"],
        expect=json["expect"],
        kind=json["kind"],
        reason=json["reason"],
        position=_position_from_json(json["position"]),
        rules=tuple(json["rules"]),
        counterexample=_counterexample_from_json(example) if example else None,
        seconds=json["seconds"],
        cached=json["cached"],
    )


def _position_to_json(position: Position | None) -> dict[str, Any] | None:
    return position._asdict() if position else None


def _position_from_json(json: dict[str, Any] | None) -> Position | None:
    return Position(**json) if json else None


def _counterexample_to_json(example: Counterexample) -> dict[str, Any]:
    differences = [
        {
            "name": difference.name,
            "lanes": list(difference.lanes),
            "inactive": list(difference.inactive),
            "position": _position_to_json(difference.position),
            "code": difference.code,
        }
        for difference in example.differences
    ]
    return {
        "wave": example.wave,
        "in": example.entry,
        "before": example.before,
        "after": example.after,
        "each": example.each,
        "choices": example.choices,
        "before_choices": example.before_choices,
        "differences": differences,
    }


def _counterexample_from_json(json: dict[str, Any]) -> Counterexample:
    differences = tuple(
        Difference(
            name=difference["name"],
            lanes=tuple(difference["lanes"]),
            inactive=tuple(difference["inactive"]),
            position=_position_from_json(difference["position"]),
            code=difference["code"],
        )
        for difference in json["differences"]
    )
    return Counterexample(
        wave=json["wave"],
        entry=json["in"],
        before=json["before"],
        after=json["after"],
        differences=differences,
        each=json["each"],
        choices=json["choices"],
        before_choices=json["before_choices"],
    )
