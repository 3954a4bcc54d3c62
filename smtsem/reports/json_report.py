"""`--json`."""

import json
from collections.abc import Sequence

from smtsem.core.proof import Proof
from smtsem.core.result_json import result_to_json
from smtsem.core.results import Result


def render(results: Sequence[Result], proofs: Sequence[Proof | None] = ()) -> str:
    """One result on each line, so that the text can be searched and compared."""
    lines = ",\n".join(json.dumps(result_to_json(result)) for result in results)
    return f'{{"results": [\n{lines}\n]}}\n'
