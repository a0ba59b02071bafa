"""File dialogs, and modal message boxes for questions and errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QMimeData, QSettings, QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from kmeans_core.base.wording import APP_NAME
from kmeans_core.tables.given_input import in_name_order

_FOLDER = "files/folder"


@dataclass(frozen=True)
class SaveTarget:
    path: Path
    format: str  # the title of the format that was chosen in the dialog


def dropped_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def remember_folder(file: Path) -> None:
    QSettings().setValue(_FOLDER, str(file.parent))


def _folder() -> str:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return str(
        QSettings().value(_FOLDER, documents if Path(documents).is_dir() else str(Path.home()))
    )


def _chosen(dialog: QFileDialog) -> tuple[list[Path], str] | None:
    """Run the dialog, and return the chosen files and name filter, or None if cancelled."""
    accepted = dialog.exec()
    dialog.deleteLater()
    if not accepted:
        return None
    paths = [Path(name) for name in dialog.selectedFiles()]
    remember_folder(paths[0])
    return paths, dialog.selectedNameFilter()


def _open_dialog(parent: QWidget, title: str, kind: str, suffixes: Sequence[str]) -> QFileDialog:
    patterns = " ".join(f"*{suffix}" for suffix in suffixes)
    dialog = QFileDialog(parent, title, _folder(), f"{kind} ({patterns});;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    return dialog


def ask_which_to_open(
    parent: QWidget, title: str, kind: str, suffixes: Sequence[str]
) -> Path | None:
    chosen = _chosen(_open_dialog(parent, title, kind, suffixes))
    return chosen[0][0] if chosen else None


def ask_for_files(parent: QWidget, title: str, kind: str, suffixes: Sequence[str]) -> list[Path]:
    """Ask for one file or several. Return them in the order of their names, or none."""
    dialog = _open_dialog(parent, title, kind, suffixes)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    chosen = _chosen(dialog)
    return in_name_order(path.absolute() for path in chosen[0]) if chosen else []


def ask_for_table(parent: QWidget, title: str) -> Path | None:
    """Ask for a file that holds a table, and return its absolute path, or None if cancelled."""
    # The list of formats is imported late because it is slow to load.
    from kmeans_core.tables.formats.catalog import READ_SUFFIXES

    path = ask_which_to_open(parent, title, "Tables", READ_SUFFIXES)
    return path and path.absolute()


def ask_where_to_save(
    parent: QWidget, title: str, stem: str, formats: Mapping[str, str]
) -> SaveTarget | None:
    """Ask for a file to write; return None if cancelled.

    `formats` maps titles to suffixes, and its first entry is the default.
    """
    filters = {f"{name} (*{suffix})": name for name, suffix in formats.items()}
    first_name, first = next(iter(formats.items()))
    dialog = QFileDialog(parent, title, _folder(), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # Let the dialog add the suffix, so that its overwrite warning is about the file to be written.
    dialog.setDefaultSuffix(first)
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(formats[filters[chosen]]))
    dialog.selectFile(stem + first)
    if (chosen := _chosen(dialog)) is None:
        return None
    target = SaveTarget(chosen[0][0], filters.get(chosen[1], first_name))
    if target.path.suffix.lower() in formats.values():
        return target
    # The chosen name lacks the format's suffix, and may be a table that was picked by mistake.
    # Append the suffix, so as not to overwrite that file.
    path = target.path.with_name(target.path.name + formats[target.format])
    if path.exists() and not ask(parent, f"Replace {path.name}?", "It exists already.", "Replace"):
        return None
    return SaveTarget(path, target.format)


def ask(parent: QWidget, question: str, detail: str, *answers: str) -> str | None:
    """Ask a question, and return the chosen answer, or None for Cancel (the default)."""
    box = _box(parent, QMessageBox.Icon.Warning, f"{question}\n\n{detail}")
    buttons = {
        box.addButton(answer, QMessageBox.ButtonRole.AcceptRole): answer for answer in answers
    }
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return next(
        (answer for button, answer in buttons.items() if button is box.clickedButton()), None
    )


def show_problem(parent: QWidget | None, words: str, details: str = "") -> QMessageBox:
    box = _box(parent, QMessageBox.Icon.Critical, words)
    box.setDetailedText(details)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def _box(parent: QWidget | None, icon: QMessageBox.Icon, words: str) -> QMessageBox:
    box = QMessageBox(icon, APP_NAME, words, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box
