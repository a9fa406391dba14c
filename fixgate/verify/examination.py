"""The visible suite's trial: a run with a canary in it and, if that is green, the challenges and the evidence."""

from dataclasses import dataclass

from fixgate.core.activity import emit
from fixgate.core.results import Report
from fixgate.core.review import Verdict
from fixgate.core.task import Task
from fixgate.toolchains.protocol import Canary
from fixgate.verify.challenge import Challenge
from fixgate.verify.evidence import Gatherer
from fixgate.verify.rig import Sighting, make_canary, rigged
from fixgate.verify.shortfall import shortfall
from fixgate.verify.trial import Trial
from fixgate.workspace.hunks import Hunk


@dataclass(frozen=True)
class Examination(Trial):
    task: Task
    hunks: list[Hunk]
    """Those to gather evidence on."""

    def attempt(self) -> Verdict:
        canary = make_canary(self.task.plan, self.policy, self.candidate)
        with rigged(self.site, self.candidate, canary) as rig:
            report, seen = rig.run(self.run)
            if not self._upset(canary, report):
                verdict = self.judged(report)
                late = None if canary else make_canary(self.task.plan, self.policy, self.candidate, report)
                if late and verdict.passed:
                    canary, seen = late, self._sighting(late)
                return self._further(Challenge(self.task, self, rig, report, canary, seen), verdict)
        with rigged(self.site, self.candidate, None) as rig:
            report = rig.run(self.run).report
            if not (verdict := self.judged(report)).passed:
                return verdict
            return self._further(Challenge(self.task, self, rig, report, canary, self._sighting(canary)), verdict)

    def _sighting(self, canary: Canary | None) -> Sighting:
        """In a run of its own, where the canary could not be part of the run that is judged."""
        with rigged(self.site, self.candidate, canary) as rig:
            return rig.run(self.run).canary

    def _upset(self, canary: Canary | None, report: Report) -> bool:
        """Whether the lines that were added to a test file could be why the run fell short."""
        if canary is None or canary.group not in canary.files:
            return False
        short = shortfall(self.policy, report)
        plainly_failed = {case.key for case in report.having("failed") if case.kind == "test"}
        return bool(short.unfixed or short.doubts) and not plainly_failed & {*short.unfixed}

    def _further(self, challenge: Challenge, verdict: Verdict) -> Verdict:
        if not verdict.passed or not (verdict := challenge.verdict(verdict)).passed or not self.hunks:
            return verdict
        emit("step", "Gathering evidence for the review")
        evidence = Gatherer(challenge, self.hunks).gather()
        return verdict.model_copy(update={"evidence": evidence}).adding(not_checked=evidence.left_out)
