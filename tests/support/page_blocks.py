"""Reads the blocks that an HTML page is drawn from."""

import json
import re
from dataclasses import dataclass

from support.tool import run


@dataclass
class Item:
    """A row, a line or a track of a chart. src/output/charts.c says what its flags and numbers mean."""

    label: str
    note: str
    flags: int
    numbers: list[float]

    def records(self, size: int, skip: int = 0) -> list[list[float]]:
        return [self.numbers[at : at + size] for at in range(skip, len(self.numbers), size)]


class Page:
    def __init__(self, *arguments: object) -> None:
        text = run(*arguments, "--format", "html").stdout
        data = json.loads(re.findall(r'id="data">(.*?)</script>', text)[0])
        self.blocks: list[dict] = data["blocks"]
        self.names: list[str] = data["names"]

    def variants(self, card: str) -> dict[str, dict]:
        """By their options, in the order of the menus."""
        found = [block for block in self.blocks if block.get("id") == card]
        return {", ".join(choice.get("option", "") for choice in block["choices"]): block for block in found}

    def card(self, card: str) -> dict:
        """The variant that is shown at first."""
        return next(iter(self.variants(card).values()))

    def items(self, chart: dict) -> list[Item]:
        return [Item(self.names[label], self.names[note], *rest) for label, note, *rest in chart["items"]]

    def of_kind(self, kind: str) -> list[dict]:
        return [block for block in self.blocks if block["kind"] == kind]

    def remarks(self) -> str:
        return " ".join(block.get("text", "") for block in self.of_kind("remark"))


def cells(table: dict) -> list[list[str]]:
    return [[cell if isinstance(cell, str) else cell[0] for cell in row] for _, *row in table["rows"]]
