"""Builds the package for pip (PEP 517): make builds the library, and it goes into the wheel."""
import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import zipfile
from pathlib import Path

LIBRARY = "libetmdecode.so.1"
METADATA = """\
Metadata-Version: 2.1
Name: etmdecode
Version: {version}
Summary: Decoder for Arm CoreSight trace
Requires-Python: >=3.9
Description-Content-Type: text/markdown

{manual}"""


def _version() -> str:
    return str(re.findall(r'PROGRAM_VERSION "(.*)"', Path("base/version.h").read_text())[0])


def _metadata() -> bytes:
    manual = Path("docs/python.md").read_text("utf-8")
    return METADATA.format(version=_version(), manual=manual).encode()


def _make(*arguments: str) -> None:
    subprocess.run(["make", "-s", f"-j{os.cpu_count() or 1}", *arguments], check=True)


def _listed(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def _write_wheel(folder: str, files: dict[str, bytes]) -> str:
    release = f"etmdecode-{_version()}"
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    about = f"{release}.dist-info"
    files[f"{about}/METADATA"] = _metadata()
    files[f"{about}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = "".join(_listed(name, data) for name, data in files.items())
    files[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()
    with zipfile.ZipFile(Path(folder, f"{release}-{tag}.whl"), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)
    return f"{release}-{tag}.whl"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    _make(f"build/release/{LIBRARY}")
    files = {f"etmdecode/{path.name}": path.read_bytes()
             for path in sorted(Path("python/etmdecode").iterdir()) if path.is_file()}
    files[f"etmdecode/{LIBRARY}"] = Path("build/release", LIBRARY).read_bytes()
    return _write_wheel(wheel_directory, files)


def build_editable(wheel_directory: str, config_settings: object = None,
                   metadata_directory: object = None) -> str:
    _make(f"build/release/{LIBRARY}")
    return _write_wheel(wheel_directory, {"etmdecode.pth": os.fsencode(Path("python").resolve())})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The project's own tarball."""
    _make("dist", f"DISTDIR={sdist_directory}")
    return f"etmdecode-{_version()}.tar.gz"
