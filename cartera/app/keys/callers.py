"""Whoever is behind a request."""

from dataclasses import dataclass
from typing import Literal, get_args

from cartera.app.problems import Forbidden

#: Each role may do all that the one before it may.
Role = Literal["scorer", "analyst", "admin"]
_RANK = {role: rank for rank, role in enumerate(get_args(Role))}


@dataclass(frozen=True, slots=True)
class Caller:
    id: str
    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return _RANK[self.role] >= _RANK[role]

    def require(self, role: Role, to: str = "do this") -> "Caller":
        if not self.may(role):
            raise Forbidden(
                f"It takes an {role}'s key to {to}, and this one's role is {self.role}."
            )
        return self


ROOT = Caller("admin", "admin", "admin")
