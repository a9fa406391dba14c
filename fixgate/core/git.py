"""The one place where git is run."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from fixgate.core.activity import check_cancelled
from fixgate.core.errors import FixgateError, Unavailable, UsageError

# A repository's own configuration can name programs for git to run. Reading it must run none.
_INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_USER_CONFIG = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")


class GitError(FixgateError):
    pass


@dataclass(frozen=True)
class Git:
    folder: Path
    user_config: bool = True
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    options: tuple[str, ...] = ()

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        command, pipe = ["git", *_INERT, *self.options, *args], subprocess.PIPE
        try:
            process = subprocess.Popen(command, cwd=self.folder, env=self._env(), stdin=pipe, stdout=pipe, stderr=pipe)
        except FileNotFoundError as error:
            if error.filename != "git":
                raise GitError(f"{self.folder} is gone") from None
            raise UsageError("git is not on PATH; install it.") from None
        with process:
            try:
                output, complaint = process.communicate(stdin) if stdin else _wait(process)
            finally:
                process.terminate()
        if process.returncode not in ok:
            # git does not always say so, and a patch must not be blamed for it.
            if b"No space left" in complaint or (not self.user_config and _is_full(tempfile.gettempdir())):
                raise Unavailable(f"A disk is full, perhaps that of {tempfile.gettempdir()}; make room, then go on.")
            raise GitError(" ".join(complaint.decode(errors="replace").split()))
        return output

    def line(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*args, stdin=stdin)).removesuffix("\n")

    def names(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command given `-z`."""
        return [os.fsdecode(name) for name in self.run(*args, stdin=stdin, ok=ok).split(b"\0") if name]

    def ask(self, *args: str) -> str | None:
        """A one-line answer, or None where git has none."""
        try:
            return self.line(*args)
        except GitError:
            return None

    def _env(self) -> dict[str, str]:
        # GIT_DIR and its kin, set when Fixgate runs from a hook, would point git at another repository.
        env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_") or key in _USER_CONFIG}
        env |= {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        if not self.user_config:
            env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
        return env | dict(self.env)


def _is_full(folder: str) -> bool:
    return shutil.disk_usage(folder).free < 2**18


def _wait(process: "subprocess.Popen[bytes]") -> tuple[bytes, bytes]:
    """A fetch or a push can take long, so a cancelled run must not wait for it."""
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=0.2)
        check_cancelled()


@contextmanager
def scratch_repository() -> Iterator[Git]:
    """An empty repository that no setting of the user's can affect."""
    with tempfile.TemporaryDirectory(prefix="fixgate-git-") as folder:
        git = Git(Path(folder), user_config=False)
        git.run("init", "--quiet", "--template=")
        yield git
