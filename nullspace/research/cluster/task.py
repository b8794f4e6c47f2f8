"""What a Ray worker does: run a batch of sessions in a store of its own, in memory, and send it back."""

import tempfile
from collections import deque
from pathlib import Path

import attrs
import trio

from nullspace.research.measures.taking import Measurer
from nullspace.research.sweeps.batch import measure_cells, run_cells
from nullspace.research.sweeps.bundle import CodeBundle, relaying_logs, restoring_registries
from nullspace.runs.progress import OnTally, RunTally
from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.version import VERSION
from stores import Reader, budget, open_memory_store
from stores.research import transfer
from stores.store import InlineDriver


@attrs.frozen
class BatchResult:
    """What a Ray task sends back to the driver."""

    rows: transfer.SessionRows
    spent: int
    underfunded: set[int]  # the sessions that the share could not cover
    logs: list[tuple[int, str]]
    refusal: BadInput | CannotContinue | None
    tally: RunTally


def run_batch(
    rows: transfer.SessionRows, bundle: CodeBundle, share: budget.SpendingLimit, drivers_version: str
) -> BatchResult:
    logs: list[tuple[int, str]] = []
    tallies = deque([RunTally()], maxlen=1)
    driver, refusal = InlineDriver(), None
    transfer.unpack(driver.db, rows)
    budget.set_paid(driver.db, share.paid)
    reader = Reader(driver.db)
    try:
        if drivers_version != VERSION:
            raise CannotContinue(f"a Ray worker has nullspace-actors {VERSION}, and this machine has {drivers_version}")
        relaying = relaying_logs(lambda *record: logs.append(record))
        with relaying, restoring_registries(), tempfile.TemporaryDirectory() as folder:
            trio.run(_run, driver, bundle, Path(folder), share.cap, tallies.append)
    except (BadInput, CannotContinue) as error:
        refusal = error
    cells = reader.sessions()
    underfunded = {cell.id for cell in cells if not cell.finished and reader.summary(cell).reason == "cap_reached"}
    rows = transfer.pack(driver.db, [cell.id for cell in cells])
    return BatchResult(rows, budget.spent(driver.db), underfunded, logs, refusal, tallies[-1])


async def _run(
    driver: InlineDriver, bundle: CodeBundle, folder: Path, max_spend: int | None, on_tally: OnTally
) -> None:
    settings, phrases = bundle.open(folder)
    reader = Reader(driver.db)
    cells = reader.sessions()
    async with open_memory_store(driver) as store:
        await run_cells(store, cells, attrs.evolve(settings, max_spend=max_spend), lambda _: None, on_tally)
        await measure_cells(store, cells, Measurer(reader, driver.name, phrases))
