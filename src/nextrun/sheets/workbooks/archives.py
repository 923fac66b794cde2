"""The zip file that holds the parts of an xlsx, xlsb or ods workbook."""

import io
import posixpath
import zipfile
from xml.etree import ElementTree

from nextrun.sheets.grids import Upload, check_size


class Archive:
    """As in Excel, the case of a part's name and the direction of its slashes do not matter."""

    def __init__(self, file: Upload) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(file.data))
        check_size(sum(part.file_size for part in self._zip.infolist()), f"{file.name}, once unpacked,")
        self._names = {_key(name): name for name in self._zip.namelist()}

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._names

    def read(self, part: str) -> bytes:
        return self._zip.read(self._names[_key(part)])

    def related(self, part: str) -> dict[str, str]:
        """The parts that this one refers to, by their id and also by their kind, such as "styles"."""
        folder, name = posixpath.split(part)
        links = ElementTree.fromstring(self.read(posixpath.join(folder, "_rels", f"{name}.rels")))
        return {
            key: posixpath.normpath(posixpath.join(folder, link.attrib["Target"].replace("\\", "/")))
            for link in links
            for key in (link.attrib["Id"], link.get("Type", "").rpartition("/")[2])
        }

    def replaced(self, part: str, data: bytes) -> bytes:
        """A copy of the workbook in which that part is this."""
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for key, name in self._names.items():
                archive.writestr(name, data if key == _key(part) else self._zip.read(name))
        return copy.getvalue()


def _key(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").lower()
