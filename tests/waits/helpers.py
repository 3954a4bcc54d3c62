from smtsem.core.errors import Source
from smtsem.core.proof import Side
from smtsem.core.targets import machine_for
from smtsem.listings import read_listing
from smtsem.waits.alone import check_listing


def report(lines, target, wave=None):
    """`lines` is a list, or text with ` / ` between instructions."""
    lines = lines.split(" / ") if isinstance(lines, str) else lines
    listing = read_listing(Side("asm", Source("\n".join(lines))), target, wave)
    return check_listing(listing, machine_for(target, wave))


def mends(lines, target, wave=None):
    """What the findings ask for, once it is checked that this does mend the code."""
    lines = lines.split(" / ") if isinstance(lines, str) else lines
    findings, unmodelled = report(lines, target, wave)
    assert not unmodelled
    mended = list(lines)
    for finding in reversed(findings):
        mended[finding.position.line - 1 : finding.position.line - 1] = finding.mend
    assert not report(mended, target, wave).findings
    return [line for finding in findings for line in finding.mend]
