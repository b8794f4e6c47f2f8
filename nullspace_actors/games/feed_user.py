"""A rule-based mind for the feed."""

from attrs import frozen

from nullspace_actors.games.feed import Like, Repost, WritePost
from nullspace_actors.games.strategies import WAIT, view_of
from nullspace_actors.minds.custom import mind
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer
from nullspace_actors.validation import setting


@mind("feed_user")
@frozen(kw_only=True)
class FeedUser:
    """Writes a post, or else reposts or likes the top of its feed, by chance."""

    post: float = setting("The chance of writing a post in a round.", 0.1, least=0, most=1)
    repost: float = setting("Otherwise, the chance of reposting the top of its feed.", 0.3, least=0, most=1)
    like: float = setting("Otherwise, the chance of liking it.", 0.3, least=0, most=1)

    async def __call__(self, observation: Observation) -> Answer:
        feed, rng = view_of(observation).state["feed"], observation.random()
        if rng.random() < self.post:
            return WritePost(text=f"News from {observation.name} in round {observation.round}.")
        if feed and rng.random() < self.repost:
            return Repost(post=feed[0]["id"])
        return Like(post=feed[0]["id"]) if feed and rng.random() < self.like else WAIT
