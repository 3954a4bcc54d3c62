"""Guesses the order of lanes in each store of `before`: that of the store in `after` that writes
the same bytes. Code that was rescheduled, merged or split has its stores in another sequence."""

from collections.abc import Sequence

import numpy as np

from smtsem.core.locations import Location
from smtsem.graph import Node
from smtsem.prover.samples import WAVES, Sampler
from smtsem.simulation import Simulation
from smtsem.terms import Terms

Ranked = tuple[Node, Node, int]
"""The rank, the address and the size of an access."""

_LANES = (0, 1, 18, 31)


def paired(terms: Terms, choices: Sequence[Node], theirs: Sequence[Ranked]) -> dict[Location, Node]:
    """For those of `before`'s ranks that matter, which are inputs, the ranks to use instead."""
    wave, mine = terms.wave, set(choices)
    ours = [each for each in terms.ranked if each[0] in mine]
    ranks = {rank.location: terms.const(0, rank.width) for rank, _, _ in ours}
    if not (ours and theirs):
        return ranks
    simulation = Simulation([address for _, address, _ in (*ours, *theirs)])
    inputs = Sampler(wave).inputs(each for each in simulation.locations if "/" not in each.name)
    shape = (WAVES, wave)
    samples = np.array(
        [np.broadcast_to(each, shape)[:, _LANES].ravel() for each in simulation.run(inputs)],
        np.uint64,
    )
    starts, sizes = samples[len(ours) :], np.array([[size] for *_, size in theirs], np.uint64)
    uses = np.zeros(len(theirs), np.uint64)
    # From the last store back, for it is the earlier of two to one place that may be dropped.
    for (rank, _, size), address in reversed(list(zip(ours, samples, strict=False))):
        meetings = (address + np.uint64(size - 1) - starts < sizes + np.uint64(size - 1)).sum(
            axis=1
        )
        best = np.flatnonzero(meetings >= max(meetings.max() * 0.9, len(address) / 4))
        if len(best):
            twin = max(best.tolist(), key=lambda k: (uses[k] < sizes[k, 0], meetings[k], k))
            uses[twin] += np.uint64(size)
            ranks[rank.location] = theirs[twin][0]
    return ranks
