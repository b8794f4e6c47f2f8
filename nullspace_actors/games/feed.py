"""A social feed, after OASIS (arXiv 2411.11581): posts spread along follows, through a ranking."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, Literal

import attrs

from nullspace_actors.environments.game import Game, phase
from nullspace_actors.environments.moves import LegalMove, TypedMove
from nullspace_actors.environments.protocol import Environment, environment
from nullspace_actors.validation import setting

_POST_CHARS = 500
_SHARES_KEPT = 3
_SEEN_KEPT = 50


@attrs.frozen(kw_only=True)
class WritePost(TypedMove):
    """Write a post for your followers."""

    kind = "post"
    text: str = setting(f"Up to {_POST_CHARS} characters.", least=1, most=_POST_CHARS)


@attrs.frozen(kw_only=True)
class ReplyTo(TypedMove):
    """Answer a post. Its author is told, and your followers see your answer."""

    kind = "reply"
    post: int = setting("The id of a post in your feed.")
    text: str = setting(f"Up to {_POST_CHARS} characters.", least=1, most=_POST_CHARS)


@attrs.frozen(kw_only=True)
class Like(TypedMove):
    """Like a post."""

    kind = "like"
    post: int = setting("The id of a post in your feed.")


@attrs.frozen(kw_only=True)
class Repost(TypedMove):
    """Pass a post on to your followers."""

    kind = "repost"
    post: int = setting("The id of a post in your feed.")


@attrs.frozen(kw_only=True)
class Follow(TypedMove):
    """See what a user posts and reposts from now on."""

    kind = "follow"
    user: str = setting("A user's name.")


@environment("feed")
@attrs.frozen(kw_only=True)
class Feed(Environment):
    """The environment of a social feed. Subclass it and override `rank` for a ranking of your own."""

    move_types = (WritePost, ReplyTo, Like, Repost, Follow)

    ranking: Literal["latest", "popular"] = setting("Newest first, or by likes, replies and reposts.", "latest")
    shown: int = setting("How many posts a user sees in a round.", 3, least=1, most=_SEEN_KEPT)
    follows: int = setting("How many others each user follows at the start, drawn at random.", 5, least=0)
    following: dict[str, tuple[str, ...]] = setting("Whom these users follow at the start instead.", factory=dict)
    every: float = setting("The seconds from one round to the next.", 600, least=1)

    def rank(self, game: Game, user: str, posts: list[dict[str, Any]], rng: Random) -> list[dict[str, Any]]:
        """Orders the posts that could enter a user's feed, best first. Any that it leaves out are not shown."""
        if self.ranking == "popular":
            return sorted(posts, key=lambda post: (_engagement(post), post["id"]), reverse=True)
        return sorted(posts, key=lambda post: post["id"], reverse=True)

    def rules(self) -> str:
        return (
            "You use a social network. In each round your feed shows a few posts that you have not seen, which those "
            "whom you follow wrote or reposted. You may then do one thing."
        )

    def start(self, game: Game, rng: Random) -> None:
        players = game.players
        if strangers := set(self.following).union(*self.following.values()).difference(players):
            raise ValueError(f"`following` names {min(strangers)!r}, who is not a player")
        for name in players:
            drawn = [other for other in rng.sample(players, min(self.follows + 1, len(players))) if other != name]
            follows = self.following.get(name, drawn[: self.follows])
            game.records("users")[name] = {"follows": list(follows), "shown": [], "via": [], "depths": [], "seen": ""}
        game.measures.update(posts=0, reposts=0, likes=0, cascade_size=0, cascade_depth=0, cascade_breadth=0)
        game.set_phases(phase("browse", order="together", actions=["env_act", "wait"], every=self.every))

    def view(self, game: Game, player: str) -> Mapping[str, Any]:
        feed, user, posts = [], game.records("users")[player], game.records("posts")
        for post_id, via in zip(user["shown"], user["via"], strict=True):
            post = posts[str(post_id)]
            del post["levels"]
            feed.append(post if via == post["author"] else post | {"reposted_by": via})
        return {"feed": feed, "you_follow": user["follows"]}

    def moves(self, game: Game, player: str) -> Sequence[LegalMove | type[TypedMove]]:
        user = game.records("users")[player]
        on_posts = [move.where(post=user["shown"]) for move in (ReplyTo, Like, Repost)]
        follows_everyone = len(user["follows"]) >= len(game.players) - 1
        return [WritePost, *on_posts] if follows_everyone else [WritePost, *on_posts, Follow]

    def refusal(self, game: Game, player: str, move: Any) -> str | None:
        if not isinstance(move, Follow):
            return None
        if move.user == player or move.user not in game.records("users"):
            return "there is no other user of that name"
        return "you follow that user already" if move.user in game.records("users")[player]["follows"] else None

    def play(self, game: Game, moves: Mapping[str, Any], rng: Random) -> None:
        posts = game.records("posts")
        for player, move in moves.items():
            match move:
                case WritePost():
                    _publish(game, player, {"text": move.text})
                case ReplyTo():
                    _publish(game, player, {"text": move.text, "reply_to": move.post})
                    answered = posts[str(move.post)]
                    answered["replies"] += 1
                    game.tell(answered["author"], f"{player} replied to your post {move.post}: {move.text}")
                case Like():
                    posts[str(move.post)]["likes"] += 1
                    game.measures["likes"] += 1
                case Repost():
                    _repost(game, player, move.post)
                case Follow():
                    game.records("users")[player]["follows"].append(move.user)

    def after_phase(self, game: Game, rng: Random) -> None:
        """Draws up every feed for the next round."""
        users, posts = game.records("users"), game.records("posts")
        offers = {
            sharer: [(str(post_id), posts[str(post_id)], depth) for post_id, depth in shares]
            for sharer, shares in game.records("shares").items()
        }
        for name in game.players:
            user = users[name]
            seen = user["seen"].split()  # one text is quicker to copy than a list
            passed, candidates, routes = set(seen), [], {}
            for followed in user["follows"]:
                for key, post, depth in offers.get(followed, ()):
                    if key not in passed and post["author"] != name:
                        passed.add(key)
                        candidates.append(post)
                        routes[post["id"]] = followed, depth
            best = [post["id"] for post in self.rank(game, name, candidates, rng)[: self.shown]]
            user.update(shown=best, via=[routes[each][0] for each in best], depths=[routes[each][1] for each in best])
            user["seen"] = " ".join([*seen, *map(str, best)][-_SEEN_KEPT:])


def _engagement(post: Mapping[str, int]) -> int:
    return post["likes"] + post["replies"] + post["reposts"]


def _publish(game: Game, author: str, content: dict[str, Any]) -> None:
    post_id = game.measures["posts"] = int(game.measures["posts"]) + 1
    counts = {"likes": 0, "replies": 0, "reposts": 0, "levels": [1]}  # how many users shared it, at each depth
    game.records("posts")[str(post_id)] = {"id": post_id, "author": author, **content, **counts}
    _share(game, author, post_id, 0)


def _repost(game: Game, player: str, post_id: int) -> None:
    user = game.records("users")[player]
    depth = 1 + user["depths"][user["shown"].index(post_id)]
    post = game.records("posts")[str(post_id)]
    if depth == len(post["levels"]):
        post["levels"].append(0)
    post["levels"][depth] += 1
    post["reposts"] += 1
    game.measures["reposts"] += 1
    _share(game, player, post_id, depth)


def _share(game: Game, player: str, post_id: int, depth: int) -> None:
    shares, levels = game.records("shares"), game.records("posts")[str(post_id)]["levels"]
    shares[player] = [*shares.get(player, ()), [post_id, depth]][-_SHARES_KEPT:]
    cascade = {"cascade_size": sum(levels), "cascade_depth": len(levels) - 1, "cascade_breadth": max(levels)}
    game.measures.update({name: value for name, value in cascade.items() if value > game.measures[name]})
