"""Settling an unfinished publication on the operator's behalf, without starting the resident."""

import trio

from nullspace.live.residents import ResidentHandle
from nullspace_actors.errors import CannotContinue
from nullspace_actors.residency.results import Refused
from nullspace_actors.residency.state import Publication
from nullspace_actors.residency.values import describe
from nullspace_actors.residents.custom import RECEIVERS
from nullspace_actors.residents.guard import ask_receiver

_LOOK_UP_WITHIN_S = 30
_WAYS_ON = "Check with the receiver yourself, then use `nullspace resident resolve` with --sent or --not-sent"


async def reconcile(handle: ResidentHandle, publication: Publication) -> bool:
    """Settles a publication by a late receipt, or else by asking its receiver. Returns whether it went out."""
    residency, _ = await handle.load_residency()
    receipt_json = residency.late_receipt_json or await _ask(publication)
    await handle.settle(publication.key, receipt_json, "reconciliation")
    return receipt_json is not None


async def _ask(publication: Publication) -> str | None:
    name = publication.receiver
    if name not in RECEIVERS.names(load=name):
        raise CannotContinue(
            f"there is no late receipt for {publication.key!r}, and no --plugin registers the receiver {name!r}. "
            f"The resident's own process will ask it at the next `nullspace resident start`. Or: {_WAYS_ON}"
        )
    try:
        with trio.fail_after(_LOOK_UP_WITHIN_S):
            return await ask_receiver({name: RECEIVERS.get(name)()}, publication)
    except Refused as refusal:
        raise CannotContinue(f"{refusal.result.detail}. {_WAYS_ON}") from None
    except Exception as error:
        raise CannotContinue(f"the receiver {name!r} gave no answer ({describe(error)}). {_WAYS_ON}") from None
