# PyInstaller's recipe for all three systems. Run it through packaging/build.py.
import re
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

from kmeans_core.tables.formats.catalog import READ_SUFFIXES

ROOT = Path(SPECPATH).parent
ASSETS = ROOT / "build" / "assets"
VERSION = version("kmeans-studio")

sys.path.insert(0, SPECPATH)
from system_licences import copy_system_licences, licence_entries  # noqa: E402

# The files that libraries bring along and the app never loads, which the bundle leaves out. The
# virtual keyboard and readline must also stay out because they are GPL only.
UNUSED_FILES = re.compile(
    r"virtualkeyboard|Qt6?(Qml|Quick|Pdf|EglFS|EglFs)|Qt/translations|PySide6/translations"
    r"|plugins/(egldeviceintegrations|generic|tls|networkinformation)/"
    r"|libqgtk3|^lib(gtk-3|gdk|pango|cairo|atk|atspi|epoxy|pixman|thai|datrie)"
    r"|platforms/libq(eglfs|linuxfb|minimal|vkkhrdisplay|vnc)"
    r"|pyarrow/(include|includes|src|tests)/|\.(pyx|pxd|pxi|pyi)$"
    r"|arrow_(python_)?flight|arrow_(s3|gcs|azure)|pyarrow/_(s3|gcs|azure)fs"
    r"|libavif"  # Pillow only measures PNG pictures for the slides
    r"|sklearn/datasets/(data|descr|images)/"
    # Use the system's ODBC manager, which knows the user's data sources and drivers.
    r"|^lib(odbc|ltdl)\."
    r"|opengl32sw"  # Mesa's software OpenGL; the plots draw without OpenGL
)
UNUSED_MODULES = [
    "faiss", "hypothesis", "IPython", "matplotlib", "mypy", "openpyxl", "PIL._avif", "pyarrow.flight",
    "pyarrow.substrait", "pyarrow.tests", "pyarrow._flight", "pyarrow._substrait", "pygments",
    "pyqtgraph.examples", "pyqtgraph.opengl", "PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtQuick",
    "psycopg", "pytest", "readline", "setuptools", "tkinter",
]  # fmt: skip

analysis = Analysis(
    [str(ROOT / "packaging" / "launch.py")],
    pathex=[str(ROOT), str(ROOT / "core")],
    # ADBC loads the PostgreSQL driver by its path, where PyInstaller cannot see it.
    binaries=collect_dynamic_libs("adbc_driver_postgresql"),
    datas=[
        (str(ROOT / "resources"), "kmeans_resources"),
        (str(ROOT / "docs"), "kmeans_manual"),
        *collect_data_files("chardet"),
        *collect_data_files("pptx"),
        *copy_metadata("kmeans-studio"),
    ],
    # These modules are imported by name, or from compiled code, where PyInstaller cannot see it.
    hiddenimports=[name for package in ("kmeans_core", "adbc_driver_manager", "adbc_driver_postgresql", "chardet", "pyreadstat", "sqlglot") for name in collect_submodules(package)],
    excludes=UNUSED_MODULES,
    # These must be on the disk: python-pptx opens "oxml/../templates", and ADBC reads its version
    # from a source file.
    module_collection_mode=dict.fromkeys(("pptx", "adbc_driver_manager", "adbc_driver_postgresql"), "pyz+py"),
)
binaries, datas = (
    [entry for entry in entries if not UNUSED_FILES.search(Path(entry[0]).as_posix())]
    for entries in (analysis.binaries, analysis.datas)
)
copy_system_licences([Path(source) for _, source, _ in binaries], ASSETS / "licenses")
archive = PYZ(analysis.pure)
icon = {"win32": str(ASSETS / "icon.ico"), "darwin": str(ASSETS / "icon.icns")}.get(sys.platform)


def windows_version():
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")), 0)
    strings = {"ProductName": "K-Means Studio", "FileDescription": "K-Means Studio", "ProductVersion": VERSION}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in strings.items()])
    return info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table])])


programs = [
    EXE(
        archive, analysis.scripts, name=name, console=console, icon=icon, exclude_binaries=True,
        version=windows_version() if sys.platform == "win32" else None,
    )
    # kmeans-gui comes last, since macOS takes the app for a windowed one only if its last program
    # is.
    for name, console in (("kmeans-cli", True), ("kmeans-gui", False))
]  # fmt: skip
folder = COLLECT(*programs, binaries, datas, name="kmeans-gui")

if sys.platform == "darwin":
    kinds = {"Owner": [".kmeans", ".kmodel"], "Alternate": READ_SUFFIXES}
    BUNDLE(
        folder,
        licence_entries(ASSETS / "licenses"),
        name="K-Means Studio.app",
        icon=icon,
        version=VERSION,
        bundle_identifier="org.kmeans-studio.app",
        info_plist={
            "CFBundleExecutable": "kmeans-gui",
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeExtensions": [suffix.lstrip(".") for suffix in suffixes],
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": rank,
                }
                for rank, suffixes in kinds.items()
            ],
        },
    )
