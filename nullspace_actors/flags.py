"""The Python keyword for each command-line flag that a message may name. The same messages serve both."""

import re

KEYWORDS = {
    "--accept-changed-code": "accept_changed_code",
    "--allow-address": "allow_addresses",
    "--allow-download": "allow_download",
    "--allow-web": "allow_web",
    "--db": "db",
    "--effort": "effort",
    "--grid": "grid",
    "--judge": "judge",
    "--limit": "limit",
    "--max-output-tokens": "max_output_tokens",
    "--max-spend": "max_spend",
    "--model": "model",
    "--price": "prices",
    "--questions": "questions",
    "--ray": "ray",
    "--replay": "replay",
    "--search-url": "search_url",
    "--set": "values",
    "--temperature": "temperature",
    "--tools": "tools",
    "--trace": "trace",
    "--trace-text": "trace_text",
}
_FLAG = re.compile(r"--[a-z][a-z-]*")


def in_python(message: str) -> str | None:
    """A sentence that says what to write in Python for the flags that the message names, if it names any."""
    flags = dict.fromkeys(_FLAG.findall(message))
    pairs = [f"{flag} is {KEYWORDS[flag]}=" for flag in flags if flag in KEYWORDS]
    if "--plugin" in flags:
        pairs.append("--plugin is importing the file, or minds= for a mind")
    return f"In Python, {'; '.join(pairs)}" if pairs else None
