"""Maps made of text rows: reading one, carving one from a seed, and finding the way through one."""

import textwrap
from collections import deque
from collections.abc import Iterator, Sequence
from random import Random

from nullspace_actors.errors import BadInput

Cell = tuple[int, int]
WALL, FLOOR, START, EXIT, FOG = "#", ".", "S", "E", "?"
STEPS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
MAX_SIDE = 81


def read_map(text: str) -> list[str]:
    """A space is floor too, and a short row is filled up with wall."""
    rows = textwrap.dedent("\n".join(line.rstrip() for line in text.splitlines())).strip("\n").split("\n")
    width = max(map(len, rows))
    if max(width, len(rows)) > MAX_SIDE:
        raise BadInput(f"the map is {width} by {len(rows)}; the limit is {MAX_SIDE} by {MAX_SIDE}")
    rows = [row.replace(" ", FLOOR).ljust(width, WALL) for row in rows]
    for number, row in enumerate(rows, 1):
        if unknown := set(row) - {WALL, FLOOR, START, EXIT}:
            raise BadInput(
                f"row {number} of the map has {min(unknown)!r}; use # (wall), . (floor), S (start), E (exit)"
            )
    if not find(rows, START) or not find(rows, EXIT):
        raise BadInput("the map needs at least one S (start) and one E (exit)")
    connected = {cell for cell, _ in walk(rows, find(rows, EXIT))}
    for x, y in find(rows, START):
        if (x, y) not in connected:
            raise BadInput(f"no exit can be reached from the S in row {y + 1}, column {x + 1} of the map")
    return rows


def carve(width: int, height: int, rng: Random) -> list[str]:
    """A maze without loops (randomised Prim), with the start in the middle and the exit as far from it as can be."""
    cells = [[WALL] * width for _ in range(height)]
    start = (width // 2 | 1, height // 2 | 1)
    doors = [(start, start)]
    while doors:
        (door_x, door_y), (x, y) = doors.pop(rng.randrange(len(doors)))
        if 0 < x < width - 1 and 0 < y < height - 1 and cells[y][x] == WALL:
            cells[door_y][door_x] = cells[y][x] = FLOOR
            doors += [((x + dx, y + dy), (x + 2 * dx, y + 2 * dy)) for dx, dy in STEPS.values()]
    *_, ((exit_x, exit_y), _) = walk(cells, [start])
    cells[start[1]][start[0]], cells[exit_y][exit_x] = START, EXIT
    return ["".join(row) for row in cells]


def find(rows: Sequence[str], mark: str) -> list[Cell]:
    return [(x, y) for y, row in enumerate(rows) if mark in row for x, found in enumerate(row) if found == mark]


def mark_at(rows: Sequence[Sequence[str]], x: int, y: int) -> str:
    return rows[y][x] if 0 <= y < len(rows) and 0 <= x < len(rows[y]) else WALL


def walk(
    rows: Sequence[Sequence[str]], starts: Sequence[Cell], directions: Sequence[str] = tuple(STEPS)
) -> Iterator[tuple[Cell, str | None]]:
    """Each cell within reach, nearest first, with the first step towards it. Fog is entered but not crossed."""
    queue: deque[tuple[Cell, str | None]] = deque((cell, None) for cell in starts)
    visited = set(starts)
    while queue:
        (x, y), first = queue.popleft()
        yield (x, y), first
        for direction in directions if rows[y][x] != FOG else ():
            cell = (x + STEPS[direction][0], y + STEPS[direction][1])
            if cell not in visited and mark_at(rows, *cell) != WALL:
                visited.add(cell)
                queue.append((cell, first or direction))
