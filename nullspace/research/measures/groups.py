"""A group's measures, which are the means of its members' own."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from nullspace.research.measures.built_in import Values
from nullspace_actors import names

Groups = dict[str, list[str]]


def groups_of(entities: Iterable[tuple[str, Sequence[str]]]) -> Groups:
    """Each group's members, under the group's first spelling, from each entity's name and groups."""
    spellings: dict[str, str] = {}
    groups: Groups = {}
    for name, own in entities:
        for group in dict.fromkeys(spellings.setdefault(names.fold(each), each) for each in own):
            groups.setdefault(group, []).append(name)
    return groups


def group_measures(groups: Groups, entities: Mapping[str, Values]) -> dict[str, Values]:
    return {group: _means([entities[name] for name in members]) for group, members in groups.items()}


def _means(members: Sequence[Values]) -> Values:
    if len(members) == 1:
        return members[0]  # so that one member's yes or no is still a chance
    means: Values = {}
    for measure in dict.fromkeys(key for values in members for key in values):
        known = [value for values in members if (value := values.get(measure)) is not None]
        means[measure] = fmean(known) if known else None
    return means
