"""Issuing session tokens."""

import hmac
import secrets

from nullspace.live.tokens import IssuedToken, Person, issue_token
from nullspace_actors.validation import read_exact
from nullspace_console.api.endpoints import ApiRequest, endpoint


@endpoint("POST", "/sessions/{session}/tokens", body=Person, status=201)
async def issue_session_token(request: ApiRequest) -> IssuedToken:
    """Issue a token with which one person hears this session and speaks in it, and can do nothing else."""
    person, session, keyed = read_exact(Person, request.data), request.session, request.keyed
    nonce = request.key or secrets.token_hex()

    def derive(session_id: int) -> str:
        """So that a repeated key can be given the same answer, although the store holds only a digest."""
        seed = f"person\n{session_id}\n{person.name}\n{nonce}"
        return hmac.digest(request.backend.token.encode(), seed.encode(), "sha256").hex()

    return await request.backend.host.store.transact(lambda db: issue_token(db, session, person, keyed, derive))
