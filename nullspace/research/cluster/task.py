"""What a Ray worker does: run a parcel of sessions in a store of its own, in memory, and send it back."""

import tempfile
from pathlib import Path

import attrs
import trio

from nullspace.research.measures.custom import MEASURES
from nullspace.research.measures.taking import Measurer
from nullspace.research.sweeps.batch import measure_cells, run_cells
from nullspace.research.sweeps.bundle import CodeBundle, relaying_logs
from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.version import VERSION
from stores import Reader, budget, open_memory_store
from stores.research import parcels
from stores.store import InlineDriver


@attrs.frozen
class Returned:
    parcel: parcels.Parcel
    spent: int
    wants_money: set[int]  # the sessions that the share could not cover
    logs: list[tuple[int, str]]
    refusal: BadInput | CannotContinue | None


def run_parcel(
    parcel: parcels.Parcel, bundle: CodeBundle, share: budget.SpendingLimit, drivers_version: str
) -> Returned:
    logs: list[tuple[int, str]] = []
    driver, refusal = InlineDriver(), None
    parcels.unpack(driver.db, parcel)
    budget.set_limit(driver.db, share)
    reader = Reader(driver.db)
    try:
        if drivers_version != VERSION:
            raise CannotContinue(f"a Ray worker has nullspace-actors {VERSION}, and this machine has {drivers_version}")
        with relaying_logs(lambda *record: logs.append(record)), tempfile.TemporaryDirectory() as folder:
            trio.run(_run, driver, bundle, Path(folder))
    except (BadInput, CannotContinue) as error:
        refusal = error
    cells = reader.sessions()
    wants_money = {cell.id for cell in cells if not cell.finished and reader.summary(cell).reason == "cap_reached"}
    parcel = parcels.pack(driver.db, [cell.id for cell in cells])
    return Returned(parcel, budget.spent(driver.db), wants_money, logs, refusal)


async def _run(driver: InlineDriver, bundle: CodeBundle, folder: Path) -> None:
    MEASURES.entries.clear()  # this worker may have served another sweep
    settings, phrases = bundle.open(folder)
    reader = Reader(driver.db)
    cells = reader.sessions()
    async with open_memory_store(driver) as store:
        await run_cells(store, cells, settings, lambda _: None)
        await measure_cells(store, cells, Measurer(reader, Path(driver.name), phrases))
