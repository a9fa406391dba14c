"""The one place where git is run."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fixgate.core.errors import FixgateError, UsageError

# A repository's own configuration can name programs for git to run. Reading it must run none.
_INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_USER_CONFIG = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")


class GitError(FixgateError):
    pass


@dataclass(frozen=True)
class Git:
    folder: Path
    user_config: bool = True

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        try:
            done = subprocess.run(
                ["git", *_INERT, *args], cwd=self.folder, env=self._env(), input=stdin, capture_output=True
            )
        except FileNotFoundError:
            raise UsageError("git is not on PATH; install it.") from None
        if done.returncode not in ok:
            raise GitError(" ".join(done.stderr.decode(errors="replace").split()))
        return done.stdout

    def names(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command given `-z`."""
        return [os.fsdecode(name) for name in self.run(*args, stdin=stdin, ok=ok).split(b"\0") if name]

    def ask(self, *args: str) -> str | None:
        """A one-line answer, or None where git has none."""
        try:
            return os.fsdecode(self.run(*args)).removesuffix("\n")
        except GitError:
            return None

    def _env(self) -> dict[str, str]:
        # GIT_DIR and its kin, set when Fixgate runs from a hook, would point git at another repository.
        env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_") or key in _USER_CONFIG}
        env |= {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        if not self.user_config:
            env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
        return env


@contextmanager
def scratch_repository() -> Iterator[Git]:
    """An empty repository that no setting of the user's can affect."""
    with tempfile.TemporaryDirectory(prefix="fixgate-git-") as folder:
        git = Git(Path(folder), user_config=False)
        git.run("init", "--quiet", "--template=")
        yield git
