"""Every size limit, in one place. Each lies well above real use, and input past it is refused at once."""

FILE_BYTES = 32 * 2**20
NESTING = 32
VALUES = 2_000_000  # in a scenario, with its aliases expanded
EXPANDED_CHARS = 128 * 2**20
ENTITIES = 10_000
PHASES = 1_000
QUESTIONS = 1_000
CHOICES = 1_000  # of one question
JUDGES = 100
TIMES = 10_000  # at which one question is asked
COPIES = 100_000
ENTITIES_IN_RUN = 2_000_000
NAME_CHARS = 100
TEXT_CHARS = 65_536  # speech, a note or a directive
PATH_CHARS = 255
ARTIFACT_CHARS = 2**20
ARTIFACTS = 10_000  # paths in one session
REPLY_CHARS = 8 * 2**20  # room for the largest artifact with every character escaped
MIND_STATE_CHARS = 2**20
CALLS_IN_TURN = 500  # that a mind of the user's own makes in one turn, or a runtime in one callback
WINDOW = 1_000
CREDITS = 10**15
DURATION_MS = 1_000 * 365 * 86_400_000
