"""A competition's folder, as Kaggle ships it."""

import os
import shlex
from fnmatch import fnmatchcase
from pathlib import Path

from kit._messages import KitError, some
from kit._paths import user_path
from kit._runtime import files_under
from kit.tables import is_table_file, name_key


class Folder:
    """Finds tables by name at any depth, in any letter case, each packed or not."""

    def __init__(self, path: str | os.PathLike[str], slug: str) -> None:
        self.path, self.slug = user_path(path), slug
        self.tables = [file for file in files_under(self.path) if is_table_file(file)]
        self._near = self.path.resolve()

    def prefer_beside(self, file: Path) -> None:
        """Some years ship a subfolder for each stage, and the sample says which one is meant."""
        self._near = file.parent.resolve()

    def files_like(self, *names: str) -> list[Path]:
        """The tables of these names, which have no suffix and may hold `*`."""
        stems = {file: name_key(file.name.split(".")[0]) for file in self.tables}
        return [file for file, stem in stems.items() if any(fnmatchcase(stem, name_key(name)) for name in names)]

    def find(self, *names: str) -> Path | None:
        """The table of the first name that is present, and the nearest of that name."""
        for name in names:
            alike = self.files_like(name)
            top = [file for file in alike if self._distance(file) == min(map(self._distance, alike))]
            found = [file for file in top if file.with_suffix("") not in top]  # train.csv, not train.csv.zip
            if len(found) > 1:
                listing = some([str(file.relative_to(self.path)) for file in found])
                raise KitError(f"{self.path}: holds {listing}, expected one of them; move the others away")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> Path:
        if (found := self.find(*names)) is None:
            raise self.lacks(f"{names[0].replace('*', '')}.csv")
        return found

    def lacks(self, what: str) -> KitError:
        """The error for something that a fresh download would bring."""
        download = self.tables[0] if len(self.tables) == 1 else self.path
        if download.suffix.lower() == ".zip" and download.is_file():
            return KitError(f"{download}: is still packed, so {what} was not found; unzip it, and give the folder")
        state = "has no" if self.path.is_dir() else "is not a folder, so has no"
        command = f"kaggle competitions download {self.slug} --unzip -p {shlex.quote(str(self.path))}"
        return KitError(f"{self.path}: {state} {what}; download the competition's files with `{command}`")

    def _distance(self, file: Path) -> tuple[bool, int]:
        return not file.parent.resolve().is_relative_to(self._near), len(file.parts)
