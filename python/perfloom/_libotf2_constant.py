"""What the constants of perfloom.libotf2 are made of."""

from typing import Self


class Constant(int):
    """An integer with a `value`, as the numbers of ctypes have. An enum takes numbers that it has no name for, too."""

    @classmethod
    def _name(cls, name: str, number: int) -> Self:
        member = cls(number)
        setattr(cls, name, member)
        return member

    @property
    def value(self) -> int:
        return int(self)

    @property
    def name(self) -> str | None:
        return next((name for name, one in vars(type(self)).items() if name.isupper() and one == self), None)

    def __or__(self, other: int) -> Self:
        return type(self)(int(self) | other)

    def __and__(self, other: int) -> Self:
        return type(self)(int(self) & other)

    def __xor__(self, other: int) -> Self:
        return type(self)(int(self) ^ other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}" if self.name else f"{type(self).__name__}({int(self)})"
