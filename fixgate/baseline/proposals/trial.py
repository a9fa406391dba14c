"""Running the baseline with a proposed recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fixgate.baseline.captured import Captured
from fixgate.baseline.proposals.failure import has_results, survey, visible_failure
from fixgate.baseline.proposals.narrowing import check_run
from fixgate.baseline.proposals.steps import check_steps
from fixgate.baseline.reproduce import LacksRepro, reproduce
from fixgate.core.errors import NeedsHuman, NoBaseImage, Refused, UsageError
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.request import Request
from fixgate.core.task import Task
from fixgate.recipe.plan import make_plan
from fixgate.recipe.proposal import with_recipe
from fixgate.recipe.proposal_rules import check_proposal
from fixgate.sandbox.pool import Sandboxes
from fixgate.sandbox.project import SandboxSpec
from fixgate.store.recipes import Proposal
from fixgate.store.thread import SuiteRun


class StillBroken(Refused):
    """The recipe breaks no rule, and is not enough."""

    def __init__(self, error: NeedsHuman, run: SuiteRun) -> None:
        super().__init__(str(error), f"{error.detail}\n{run.output}".strip())
        self.run = run


@dataclass(frozen=True)
class RecipeTrial:
    sandboxes: Sandboxes
    request: Request
    captured: Captured
    """Without the recipe."""
    recipe: Proposal
    earlier: Sequence[SuiteRun] = ()
    """Runs of this source under other recipes. A kept recipe has none, and costs no further run."""

    def outcome(self, rank: bool = True) -> Task | NeedsHuman:
        """How the baseline ends, now that its environment is sound. Raises Refused if it is not."""
        self._check_plan()
        try:
            outcome = self._reproduce(rank)
        except NoBaseImage as error:
            if not self.recipe.runtime:
                raise
            raise Refused(str(error), error.detail) from None
        task = outcome.draft.task if isinstance(outcome, LacksRepro) else outcome
        if isinstance(task, Task):
            self._check_task(task)
        elif self.earlier:
            self._check_run(self._checked_survey())
        return outcome

    @cached_property
    def _trial(self) -> Captured:
        return replace(self.captured, project=with_recipe(self.captured.project, self.recipe))

    @cached_property
    def _present(self) -> ProjectPlan:
        return make_plan(self.captured.project, None)

    def _check_plan(self) -> None:
        try:
            check_proposal(self.recipe, self._present, self.captured.project.workspace)
            make_plan(self._trial.project, None)
        except (NeedsHuman, UsageError) as error:
            raise Refused(str(error), error.detail) from None

    def _reproduce(self, rank: bool) -> Task | NeedsHuman:
        try:
            return reproduce(self.sandboxes, self.request, self._trial, rank)
        except NeedsHuman as error:
            broken = error.reason == "broken_environment"
            if broken and (visible := visible_failure(self.sandboxes, self.request, self._trial, error)):
                run = self._checked_survey() if self.earlier and has_results(visible) else SuiteRun()
                raise StillBroken(visible, run) from None
            return error

    def _check_task(self, task: Task) -> None:
        if self.recipe.setup:
            self._check_steps(self.sandboxes.spec_for(task))
        output = "\n".join(case.message for case in task.failures[:1])
        run = SuiteRun(tests=task.policy.baseline, strength=task.policy.strength, output=output)
        self._check_run(run, [target.key for target in task.policy.targets])

    def _checked_survey(self) -> SuiteRun:
        run, spec = survey(self.sandboxes, self.request, self._trial.project)
        if spec and self.recipe.setup:
            self._check_steps(spec)
        return run

    def _check_steps(self, spec: SandboxSpec) -> None:
        check_steps(self.sandboxes, spec, self.captured.project.workspace, self._present)

    def _check_run(self, run: SuiteRun, targets: Sequence[str] = ()) -> None:
        earlier = list(self.earlier)
        if earlier and self.recipe.test:
            usual = with_recipe(self.captured.project, self.recipe.model_copy(update={"test": None}))
            earlier.append(survey(self.sandboxes, self.request, usual).run)
        check_run(self.recipe, run, earlier, targets)
