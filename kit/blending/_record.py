"""What is kept beside a saved blend, so that its recipe and predicted score can follow it into a manifest."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from kit._messages import KitError, warn
from kit._paths import is_standard_output
from kit.tables import atomic_write, content_hash, read_json, write_json

from ._methods import Estimate
from ._recipe import Recipe

_FOLDER = ".blends"
_NAME_LENGTH = 16  # of a content's hash, as in the names of submitted files


@dataclass(frozen=True)
class BlendRecord:
    """How a file was blended. Saved, it is a recipe with one more key, and is named by the file's SHA-256."""

    recipe: Recipe
    predicted: Estimate | None  # its error is NaN where a shift, clip or override changed the file after the prediction

    def leave_beside(self, output: Path) -> None:
        """Keep it in a hidden folder, where it outlasts a renaming of the file, and the next blend of that name."""
        if not output.is_file() or is_standard_output(output) or output.resolve().parent != output.parent.resolve():
            return
        with suppress(KitError):  # the submission is written, and is what counts
            folder, digest = output.parent / _FOLDER, content_hash(output)
            if not folder.exists():
                with atomic_write(folder / ".gitignore") as stream:
                    stream.write(b"*\n")
            # The same file, made again from its recipe, comes without a prediction.
            earlier = self.find(digest, [output.parent])
            kept = replace(self, predicted=earlier.predicted) if earlier and self.predicted is None else self
            kept.save(folder, digest)

    def save(self, folder: Path, digest: str) -> Path:
        """Write it into `folder` for the file with this hash, and return its path."""
        path = folder / f"{digest[:_NAME_LENGTH]}.json"
        predicted = self.predicted and [None if math.isnan(value) else value for value in self.predicted]
        write_json(self.recipe.as_saved() | {"predicted": predicted}, path)
        return path

    @classmethod
    def find(cls, digest: str, folders: Iterable[Path]) -> Self | None:
        """The record of the file with this hash, from the first of these folders that a blend was saved in."""
        name = f"{digest[:_NAME_LENGTH]}.json"
        for path in (path for folder in folders for path in (folder / _FOLDER / name, folder / name) if path.is_file()):
            try:
                predicted = read_json(path).get("predicted")
                numbers = [math.nan if value is None else float(value) for value in predicted or []]
                return cls(Recipe.load(path), Estimate(*numbers) if numbers else None)
            except (TypeError, ValueError):
                warn(f"{path}: is damaged, so it is passed over")
        return None
