"""The prober's tools, beside those that read."""

from difflib import unified_diff

from fixgate.core.errors import Refused
from fixgate.core.probe import Comparison, FindingKind
from fixgate.core.text import clip
from fixgate.tools.base import Tool, Turn
from fixgate.verify.probing.account import SHOWN_CHARS, ending, steady_lines, what_happened
from fixgate.verify.probing.proof import PASSES
from fixgate.verify.probing.session import ProbeSession

WORDS_CHARS, MOST_NOTES, DIFFERENCE_CHARS = 600, 5, 5000
_EXAMPLE = "from shop import total\nprint(total([]))\nassert total([]) == 0\n"


class RunProbe(Tool):
    """Run a script without and with the fix. Shows the lines that differ, and the others too if it fails with it."""

    name = "run_probe"
    example = {"script": _EXAMPLE, "purpose": "An empty basket."}
    script: str
    purpose: str = ""

    def run(self, turn: Turn) -> str:
        turn.open_probes += 1
        seen = _session(turn).compare(self.script, _words(self.purpose))
        turn.open_probes -= seen.after.passed and not seen.after.output.strip()
        turn.has_probed = True
        return differences(seen)


class ReportFinding(Tool):
    """Have a script proved, run before or not. `input` is the faulty call; `message`, a sentence on the harm."""

    name = "report_finding"
    example = {"kind": "overbroad", "script": _EXAMPLE, "input": "total([])", "message": "An empty basket now raises."}
    kind: FindingKind
    script: str
    message: str
    input: str = ""

    def run(self, turn: Turn) -> str:
        was_open, turn.open_claim = turn.open_claim, True
        if not self.message.strip():
            raise Refused("`message` is empty; say in a sentence what goes wrong.")
        finding = _session(turn).claim(self.kind, self.script, _words(self.message), _words(self.input))
        # Where the fix turns out to be right, there is nothing to send again.
        turn.open_claim = was_open or finding.reason not in ("", PASSES)
        if finding.status == "dropped":
            raise Refused(f"Dropped, as {finding.reason}.\n{differences(finding)}")
        return f"Proved.\n{differences(finding)}"


class FinishProbing(Tool):
    """End. With `if_silent`, only if this turn's scripts passed silently with the fix. `notes` are rare doubts."""

    name = "finish_probing"
    example = {}
    notes: list[str] = []
    if_silent: bool = False

    def run(self, turn: Turn) -> str:
        if turn.open_claim:
            raise Refused("Not finished, as a finding in this turn was not proved. Correct it, or finish without it.")
        if self.if_silent and (turn.open_probes or not turn.has_probed):
            raise Refused("Not finished, as this turn's scripts did not all pass silently with the fix.")
        turn.notes = [_words(note) for note in self.notes if note.strip()][:MOST_NOTES]
        return "Finished."


def differences(seen: Comparison) -> str:
    head = f"Without the fix, the script {ending(seen.before)}. With it, the script {ending(seen.after)}."
    before, after = steady_lines(seen.before), steady_lines(seen.after)
    changed = [row for row in list(unified_diff(before, after, n=0, lineterm=""))[2:] if not row.startswith("@@")]
    if changed:
        rows = clip("\n".join(changed), DIFFERENCE_CHARS)
        rest = "" if seen.after.passed else _unchanged(set(before), after)
        return f"{head}\nLines that differ (- without the fix, + with it):\n{rows}{rest}"
    same = f"{head}\nIts output is the same on both sides"
    return f"{same}." if seen.after.passed else f"{same}:\n{what_happened(seen.after)}"


def _unchanged(before: set[str], after: list[str]) -> str:
    """What a fix leaves wrong is wrong on both sides alike."""
    rows = [row for row in after if row.strip() and row in before]
    return "\nLines on both sides:\n" + clip("\n".join(rows), SHOWN_CHARS) if rows else ""


def _words(text: str) -> str:
    return clip(" ".join(text.split()), WORDS_CHARS)


def _session(turn: Turn) -> ProbeSession:
    assert turn.probe, "only the prober is given these tools"
    return turn.probe
