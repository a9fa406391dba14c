"""The code one step from a suspect, which a model would otherwise spend a turn to read."""

from collections import defaultdict
from collections.abc import Iterator

from fixgate.baseline.suspects.spectrum import Spectrum
from fixgate.baseline.suspects.units import Unit
from fixgate.core.task import Suspect
from fixgate.toolchains.syntax.tree import identifiers

MOST, MOST_NAMESAKES, TWIN_SHARE = 20, 2, 0.6
_CONSTRUCTORS = ("__init__", "constructor")


def used_definitions(units: list[Unit], suspects: list[Suspect], spectrum: Spectrum) -> list[Suspect]:
    """The first suspect's twins, then by the suspects' order and by how near to its suspect line each is used."""
    by_name, by_place = defaultdict[str, list[Unit]](list), {(unit.path, unit.start): unit for unit in units}
    for unit in units:
        if not (spectrum and unit.is_function) or _was_run(unit, spectrum):
            by_name[unit.owner.rpartition(".")[2] if unit.name in _CONSTRUCTORS else unit.name].append(unit)
    users = [(user, each.line) for each in suspects if (user := by_place.get((each.path, each.start or 0)))]

    def used_by(user: Unit, line: int) -> list[Unit]:
        return [unit for name in _names_near(user, line) for unit in _meant(by_name[name], user)]

    twins = [twin for user, _ in users[:1] for twin in _twins(units, user)]
    found = dict.fromkeys(twins)
    for unit in (unit for user, line in users for unit in used_by(user, line)):
        # A pattern or a limit takes one line, and its function cannot be understood without it.
        values = [each for each in used_by(unit, unit.start) if each.start == each.end and not each.is_function]
        found |= dict.fromkeys([unit, *values])
    return [
        Suspect(path=unit.path, line=unit.start, symbol=unit.symbol, start=unit.start, end=unit.end, why=["used"])
        for unit in found
        if unit in twins or all(unit is not user for user, _ in users)
    ][:MOST]


def _twins(units: list[Unit], suspect: Unit) -> list[Unit]:
    """Functions of the same name and much the same code, which tend to have the same bug."""
    namesakes = [unit for unit in units if unit.is_function and unit.name == suspect.name and unit is not suspect]
    own = identifiers(suspect.text)
    alike = [unit for unit in namesakes if len(own & (its := identifiers(unit.text))) > TWIN_SHARE * len(own | its)]
    return alike[:MOST_NAMESAKES]


def _was_run(unit: Unit, spectrum: Spectrum) -> bool:
    return any(unit.start <= line <= unit.end for line in spectrum.get(unit.path, ()))


def _names_near(user: Unit, line: int) -> Iterator[str]:
    rows = sorted(enumerate(user.text.split("\n"), user.start), key=lambda row: abs(row[0] - line))
    return (name for _, row in rows for name in sorted(identifiers(row)))


def _meant(namesakes: list[Unit], user: Unit) -> list[Unit]:
    """Those in the user's own class or file, if there are any. Too many mean that the name tells nothing."""
    others = [unit for unit in namesakes if unit is not user and (unit.is_function or _is_visible(unit, user))]
    in_file = [unit for unit in others if unit.path == user.path]
    in_class = [unit for unit in in_file if unit.owner == user.owner]
    return next((each for each in (others, in_file, in_class) if 0 < len(each) <= MOST_NAMESAKES), [])


def _is_visible(value: Unit, user: Unit) -> bool:
    """A local variable often has the name of some other module's, or of some other class's field."""
    if value.owner:
        return user.symbol.startswith(f"{value.owner}.")
    return value.path == user.path or value.name[:1].isupper()
