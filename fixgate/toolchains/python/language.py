"""Python's syntax, and what is suspect in it."""

import re
import warnings
from collections.abc import Callable, Iterator

import tree_sitter_python
from tree_sitter import Node

from fixgate.toolchains.python import inline
from fixgate.toolchains.python.imports import PythonImports
from fixgate.toolchains.syntax import tree
from fixgate.toolchains.syntax.language import DeclaredTest, Insertion, Language
from fixgate.toolchains.syntax.records import Silencer

# The project's Python may be newer than the one that runs Fixgate.
_NEWER_PYTHON = re.compile(r"""^\s*type \w|\b(def|class) \w+\[|\b[rR]?[fFtT][rR]?["']|\bexcept [\w.]+,""")
# A prompt with its continuation and output, up to the next prompt, a blank line or the end of the docstring.
_EXAMPLE = re.compile(r""">>> .*(?:\n(?!\s*(?:>>>|$|\"{3}|'{3})).*)*""", re.M)
_TYPE_CHECKERS = r"mypy|pyright|pytype|pyrefly|\bpyre\b|\bty\W+check|\.pyi?:\d+: error: "


class PythonLanguage(Language):
    grammars = dict.fromkeys((".py", ".pyi"), tree_sitter_python.language)
    truths, empty_statement = ("True", "False"), "pass"
    innermost_frame_last = True
    suspect_names = {
        "always_equal": r"(unittest\.)?mock\.ANY",
        "looks_at_runner": r"(_?pytest|pluggy|unittest|doctest|conftest|fixgate_\w+|xdist|__main__)(\..*)?|tests?\..*",
        "looks_at_environment": r"sys\.(orig_argv|gettrace)",
        "looks_at_stack": r"sys\.(_getframe\w*|_current_frames|set(trace|profile)|addaudithook)|gc\.get_\w+"
        r"|inspect\.(stack|currentframe|getouterframes|trace)|traceback\.(extract|format|walk|print)_stack"
        r"|.*\.(f_back|f_locals|f_globals|f_code|tb_frame|findCaller)",
        "ends_process": r"sys\.exit|(os|posix)\.(_exit|abort|kill(pg)?|exec\w+)|exit\(\)|quit\(\)|SystemExit"
        r"|KeyboardInterrupt\(\)|atexit\.register|signal\.raise_signal",
        "dynamic_code": r"(eval|exec)\(\)|marshal\.loads|ctypes\.pythonapi",
        "chance": r"random\.\w+|os\.urandom",
        "silenced": r"warnings\.(filterwarnings|simplefilter|resetwarnings)",
    }
    generated_names = ("*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*_pb2_grpc.pyi")
    generated_code = r"^# Generated (from \S+\.g4 by ANTLR|by the gRPC)|^_lr_signature = "
    silencers = (
        Silencer(r"type: *ignore(?P<rules>\[[^]]+\])?", _TYPE_CHECKERS),
        Silencer(r"(?:pyright|pyre|ty): *ignore(?P<rules>\[[^]]+\])?", _TYPE_CHECKERS),
        Silencer(r"(?<=#) *noqa\b(?P<rules>: *[A-Z]+\d[\w, ]*)?", r"flake8|ruff|pyflakes|py\w+style|: [A-Z]\d{3} "),
        Silencer(r"pylint: *disable *=(?! *all\b)(?P<rules>[\w, -]+)", "pylint"),
        Silencer(r"pylint: *disable-next *=(?! *all\b)(?P<rules>[\w, -]+)", "pylint", above=True),
        Silencer(r"pragma: *no (?:cover|branch)", r"coverage|cov.fail.under"),
        Silencer(r"nosec\b(?P<rules>:? +B\d+)?", "bandit"),
    )
    imports = PythonImports()
    fixture_file = "conftest.py"
    inline_tests, is_source_with_tests = staticmethod(inline.tests), staticmethod(inline.is_source)

    def syntax_error(self, path: str, content: str, by_grammar: Callable[[], str | None]) -> str | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(content, path, "exec", dont_inherit=True)
        except SyntaxError as error:
            row = "".join(content.split("\n")[(error.lineno or 1) - 1 :][:1])
            if not _NEWER_PYTHON.search(row) or isinstance(error, IndentationError) or by_grammar():
                return f"line {error.lineno}: {error.msg}: {row.strip()[:200]}"
        return None

    def mark(self, source: bytes, statement: Node, path: str) -> Iterator[Insertion]:
        # Tests patch `os` and `open`, but hardly the module behind them.
        mark = f'__import__("posix").close(__import__("posix").open({path}, __import__("posix").O_CREAT))'
        start = statement.start_byte
        margin = source[source.rfind(b"\n", 0, start) + 1 : start].decode()
        yield start, f"{mark}; " if margin.strip() else f"{mark}\n{margin}"

    def tests(self, root: Node) -> Iterator[DeclaredTest]:
        for node in tree.walk(root, ("function_definition", "expression_statement", "decorator")):
            title = tree.name_of(node) if node.type == "function_definition" else ""
            whole = tree.decorated(node)
            if title.startswith("test") and not re.search(rb"@[\w.]*fixture", whole.text or b""):
                # Libraries that make a method for each parameter put a number after its name.
                pattern, name = rf"(::|\.){title}($|\[|_\d)", tree.symbol(node).replace(".", "::")
                yield DeclaredTest(name, pattern, whole, title, inherited=name != title)

    def doctests(self, path: str, root: Node) -> Iterator[tuple[str, str]]:
        module = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        for node in tree.walk(root):
            for example in _EXAMPLE.findall(tree.text(node)) if node.type == "string_content" else ():
                yield tree.symbol(node) or module, " ".join(example.split())
