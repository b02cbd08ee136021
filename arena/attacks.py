"""``arena.attack``, and the attacks that a tournament asks for."""

import math
import re
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, nullcontext
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any

import pandas as pd

from arena.errors import InputError
from arena.execution.bar import Bar
from arena.execution.disk import require_room
from arena.execution.placement import Placement, place
from arena.execution.pool import Pool
from arena.execution.progress import Progress, Silent
from arena.isolation.calls import each
from arena.plugins.reentry import refuse_during_import
from arena.report.text_attack import attack_text
from arena.report.text_layout import console, show
from arena.report.text_values import plain
from arena.search.bench import Budget
from arena.search.entries import Archive
from arena.search.files import Shelf, column_names
from arena.search.finding import Finding
from arena.search.script import expand
from arena.search.siege import besiege, probe_for, require_game
from arena.store.folder import open_folder
from arena.store.location import Location
from arena.store.stored_ids import with_stored_ids
from arena.tournament.input_errors import at
from arena.tournament.plan import Plan
from arena.tournament.resolve import resolve
from arena.tournament.settings import Tournament, source_of
from arena.wording import plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from arena.api import Place, Side

DEFAULT_SECONDS = 60
#: For each learner of a tournament with ``attack = true``.
DEFAULT_EVALUATIONS = 2_000
_TRIAL_SECONDS = 10
#: With fewer evaluations a tournament draws no plot of an attack, which could take longer than the search.
_LEAST_FOR_A_PLOT = 100
#: Learners attacked at once. Each search holds some dozens of sequences in this process.
_MOST_AT_ONCE = 8


class Attack:
    """What ``arena.attack`` found. Printing it gives the text of ``arena attack``.

    Attributes:
        regret: The expected regret on the sequence found, over fresh seeds. NaN if no match finished.
        interval: Its 95% interval, which has no width if chance plays no part.
        bound: The least declared bound that covers every sequence, or None.
        minimax: The game's minimax value, where it is known.
        enumerated: The exact worst case over all 0/1 sequences, if every one was played.
        counterexample: How the learner's guarantee was broken, or None.
        failure: How the learner raised, played illegally, crashed or hung, or None.
        evaluations: The matches that the search played.
    """

    def __init__(self, finding: Finding, folder: str | None) -> None:
        self._finding, self._folder = finding, folder
        score, bound = finding.score, finding.bound
        self.regret, margin = (score.regret, score.margin) if score else (math.nan, math.nan)
        self.interval = self.regret - margin, self.regret + margin
        self.bound = bound.value if bound and bound.universal else None
        self.minimax, self.enumerated = finding.minimax, finding.enumerated
        self.counterexample = finding.counterexample.reason if finding.counterexample else None
        self.failure = finding.failure.reason if finding.failure else None
        self.evaluations = finding.evaluations

    @property
    def losses(self) -> pd.DataFrame:
        """The sequence, with a row for each round, as ``replay`` takes it. Empty if no match finished."""
        score = self._finding.score
        return pd.DataFrame(
            expand(score.script) if score else None, columns=column_names(self._finding.actions)
        )

    def plot(self) -> "Figure":
        """The losses, the learner's response and its regret."""
        from arena.report.plot_attack import attack_figure

        return attack_figure(self._finding)

    def __repr__(self) -> str:
        out = console()
        with out.capture() as captured:
            show(attack_text(self._finding, out.width, self._folder), out)
        return captured.get().rstrip()


def attack(
    learner: "Side",
    *,
    game: str = "experts",
    actions: int = 2,
    horizon: int = 1_000,
    seconds: float | None = None,
    evaluations: int | None = None,
    seed: int = 0,
    plugins: "Sequence[Place | type]" = (),
    out: "Place | None" = None,
    workers: int | None = None,
    address: str | None = None,
    compile: bool = True,
    overwrite: bool = False,
    progress: bool = True,
) -> Attack:
    """Search for the loss sequence that gives a learner the most regret.

    Args:
        learner: A name, a class, an ``Entrant`` or an entry as in a tournament file.
        game: "experts" or "bandit".
        actions: The number of actions.
        horizon: The number of rounds.
        seconds: The budget, 60 by default. Starting up and compiling do not count.
        evaluations: A budget in matches instead, which makes the search repeatable.
        seed: Decides the search, and the seeds that the winner is scored on.
        plugins: Files and folders in which to look for the name.
        out: A folder or ``s3://`` URI for the sequence and its plot. By default nothing is written.
        workers: How many matches to play at once, by default one for each CPU. With 0 they are
            played in this process, and nothing stops a learner that hangs.
        address: A Ray cluster to join, instead of playing on this machine.
        compile: False to run even ``compiled`` strategies as plain Python.
        overwrite: Whether to replace files in ``out`` that are not from the same attack.
        progress: Whether to show progress on standard error.

    Example:
        >>> found = arena.attack("hedge", horizon=4, evaluations=50, workers=0, progress=False)
        >>> found.minimax <= found.regret <= found.bound
        True
        >>> found.losses.shape
        (4, 2)
    """
    refuse_during_import()
    budget = Budget(evaluations, DEFAULT_SECONDS if seconds is None and evaluations is None else seconds)
    if not isinstance(game, str):
        raise InputError(f'game is {game!r}. Give "experts" or "bandit", and the size as actions=.')
    require_game(game)
    place(workers, address)
    keys = {
        "game": {"name": game, "actions": actions},
        "horizons": [horizon],
        "seed": seed,
        "plugins": plugins,
    }
    plan = _plan_for(learner, keys, compile, contained=workers != 0)
    probe, label = probe_for(plan), plan.learners[0].label
    location = None if out is None else Location(out)
    if location:
        same = {"learner": label, "game": game, "actions": probe.actions, "horizon": probe.horizon}
        Shelf(location).claim(same, overwrite)
    with Bar() if progress else nullcontext(Silent()) as shown:
        for note in plan.notes:
            shown.note(note)
        with Pool(workers, address, probe, progress=shown) as pool:
            _report(shown, label, 0)
            finding = besiege(pool, probe, 0, budget, partial(_report, shown, label))
    if location:
        Shelf(location).write(finding, _picture(finding))
    return Attack(finding, str(location) if location else None)


def _plan_for(learner: "Side", keys: Mapping[str, Any], compile: bool, contained: bool) -> Plan:
    """A tournament of one. Its complaints are reworded, since the user wrote no tournament."""
    try:
        tournament = Tournament(learners=[learner], adversaries=["arena:coin_flips"], **keys)
        trial = partial(each, timeout=_TRIAL_SECONDS) if contained else None
        plan = resolve(tournament, compile=compile, trial=trial)
    except InputError as error:
        text = re.sub(r"^the tournament(, learners\[0\]: |, game[,.] ?|[,:] )", "", str(error))
        raise InputError(re.sub(r"^horizons\[0\]", "horizon", text)) from None
    if len(plan.learners) > 1:
        raise InputError(
            "an attack is on one learner, so it takes no grid. Use attack = true in a tournament."
        )
    return plan


def _report(progress: Progress, label: str, share: float) -> None:
    progress.waiting(f"Attacking {plain(label)}: {int(10 * share) / 10:.0%} of the budget used")


def _picture(finding: Finding) -> bytes | None:
    from arena.report.plot_attack import attack_figure

    if finding.score is None:
        return None
    image = BytesIO()
    attack_figure(finding).savefig(image, format="png")
    return image.getvalue()


def with_attacks(
    plan: Plan,
    tournament: Tournament,
    out: "Place",
    workers: int | None,
    address: str | None,
    overwrite: bool,
    progress: Progress,
) -> Plan:
    """Attack each learner that ``out`` has no attack on, and enter every sequence into the plan."""
    asked = tournament.attack
    evaluations = DEFAULT_EVALUATIONS if isinstance(asked, bool) else asked.evaluations
    with at(f"{source_of(tournament)}, attack"):
        budget, probe = Budget(evaluations), probe_for(plan)
    placement, location = place(workers, address), Location(out)
    plan = plan if overwrite else with_stored_ids(plan, location)
    archive = Archive(plan, location, evaluations)
    if overwrite or archive.missing():
        # Opening the folder locks it, and refuses now what would be refused after the search.
        so_far = plan if overwrite else archive.entered()
        admit = partial(require_room, location, so_far)
        with open_folder(out, so_far, overwrite=overwrite, admit=admit) as folder:
            for note in folder.notes:
                if "matches are already" not in note:  # they are counted when the roster is whole
                    progress.note(note)
            with Pool(workers, address, probe, progress=progress) as pool:
                search = partial(besiege, pool, probe, budget=budget, report=lambda share: None)
                missing = archive.missing()
                progress.waiting(f"Attacking {plural(len(missing), 'learner')}")
                with closing(_side_by_side(search, missing, pool.workers, placement)) as results:
                    for done, (learner, finding) in enumerate(results, 1):
                        picture = _picture(finding) if evaluations >= _LEAST_FOR_A_PLOT else None
                        archive.add(learner, finding, picture, probe.span)
                        progress.waiting(f"Attacking the learners: {done} of {len(missing)} done")
    entered = archive.entered()
    for note in entered.notes[len(plan.notes) :]:
        progress.note(note)
    return entered


def _side_by_side(
    search: Callable[[int], Finding], learners: Sequence[int], workers: int, placement: Placement
) -> Generator[tuple[int, Finding], None, None]:
    """Each learner with its result, as they finish. One search alone would often leave workers idle."""
    if placement.workers == 0:
        yield from ((learner, search(learner)) for learner in learners)
        return
    threads = ThreadPoolExecutor(min(workers + 1, _MOST_AT_ONCE))
    try:
        searches = {threads.submit(search, learner): learner for learner in learners}
        if placement.embedded and threading.current_thread() is threading.main_thread():
            from arena.execution.connection import connected

            with connected(placement, Silent()):  # Ray starts meanwhile, and stays up for the round robin
                pass
        yield from ((searches[done], done.result()) for done in as_completed(searches))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # a search ends when its pool does
