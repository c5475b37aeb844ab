"""What was last pushed from a kernel's folder, and whether its output proved valid."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from kit._messages import KitError
from kit.tables import read_json, write_json

_FILE = "output/pushed.json"


@dataclass(frozen=True)
class Pushed:
    kernel: str  # owner/slug
    version: int
    stamps: dict[str, str]  # by dataset
    sample: str | None  # None where the output is no submission
    valid_output: str | None = None  # its SHA-256

    @property
    def owner(self) -> str:
        return self.kernel.split("/")[0]

    @property
    def run(self) -> str:
        """Without the version, Kaggle would answer for whichever run is the latest."""
        return f"{self.kernel}/{self.version}"

    def outputs(self, folder: Path) -> Path:
        return folder / "output" / f"{self.kernel.split('/')[1]}-v{self.version}"

    def write(self, folder: Path) -> None:
        write_json(asdict(self), folder / _FILE)

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / _FILE).exists():
            raise KitError(f"{folder}: has not been pushed from here; run `kit kaggle push` first")
        try:
            return cls(**read_json(folder / _FILE))
        except TypeError as error:
            raise KitError(f"{folder / _FILE}: is not the record of a push; push again") from error
