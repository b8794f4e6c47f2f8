"""Gives a stand-alone courier one run for each letter: `python alone.py STORE LETTER...`."""

import sys

import trio
from courier import Courier

from nullspace.residents import Controller, open_state


async def main(db, *letters):
    async with open_state(db, account="scout") as state, trio.open_nursery() as nursery:
        generation = await state.enrol("laptop")
        for letter in letters:
            await state.tell(f"Please send {letter}.", sender="Max")
            courier = Courier(letter)
            controller = Controller(state, courier, nursery=nursery, receivers=courier.receivers)
            print((await controller.run(owner="laptop", generation=generation, abort=trio.CancelScope())).kind)


trio.run(main, *sys.argv[1:])
