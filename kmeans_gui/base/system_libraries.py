"""Checks for the Linux libraries that Qt needs. Without them Qt aborts, and gives no advice."""

import ctypes
import os
import sys

# Maps each library to the package that provides it: (on Debian and Ubuntu, on Fedora).
_ALWAYS = {
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_FOR_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def why_qt_cannot_start(*, on_screen: bool = True) -> str | None:
    """Return a message about missing libraries or a missing display, or None if Qt can start."""
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    uses_x11 = on_screen and platform == "xcb"
    needed = _ALWAYS | _FOR_X11 if uses_x11 else _ALWAYS
    if missing := {name: packages for name, packages in needed.items() if not _loads(name)}:
        debian, fedora = (
            " ".join(dict.fromkeys(names)) for names in zip(*missing.values(), strict=True)
        )
        return (
            f"Qt needs system libraries that are missing: {', '.join(missing)}.\n"
            f"  Debian or Ubuntu: sudo apt-get install {debian}\n"
            f"  Fedora: sudo dnf install {fedora}"
        )
    if uses_x11 and not os.environ.get("DISPLAY"):
        return "There is no screen to show the window on. Use kmeans-cli, or set DISPLAY."
    return None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
