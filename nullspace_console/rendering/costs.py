"""What a turn or decision cost, in words, for `inspect` and the console alike."""

from nullspace.models.inspection import Inspection
from nullspace_actors.units import dollars
from nullspace_console.rendering.terminal import count


def cost_facts(found: Inspection) -> list[str]:
    parts = [] if found.charge is None else [f"charged {count(found.charge, 'credit')} ({dollars(found.charge)})"]
    if usage := found.usage:
        cached = f" ({usage.cache_read_tokens:,} from the cache)" if usage.cache_read_tokens else ""
        thought = f" ({usage.reasoning_tokens:,} of reasoning)" if usage.reasoning_tokens else ""
        parts.append(
            f"{usage.input_tokens:,} tokens in{cached} and {usage.output_tokens:,} out{thought} for {found.cost:,}"
        )
    elif found.finish:
        parts.append("no usage was reported, so the worst case was billed")
    elif found.cost:
        parts.append(f"the provider may have billed the operator {found.cost:,}")
    return parts if found.worst_case is None else [*parts, f"worst case {found.worst_case:,}"]
