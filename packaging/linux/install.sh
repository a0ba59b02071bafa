#!/bin/sh
# Puts this folder's app in your applications menu, lets it open .kmeans files, and links
# kmeans-cli into ~/.local/bin.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}

install -D -m 644 "$here/kmeans-studio.svg" "$data/icons/hicolor/scalable/apps/kmeans-studio.svg"
install -D -m 644 "$here/kmeans-studio.xml" "$data/mime/packages/kmeans-studio.xml"
mkdir -p "$data/applications" "$HOME/.local/bin"
ln -sf "$here/kmeans-cli" "$HOME/.local/bin/kmeans-cli"
{
    grep -v '^Exec=' "$here/kmeans-studio.desktop"
    printf 'Exec="%s/kmeans-gui" %%f\n' "$here"
} > "$data/applications/kmeans-studio.desktop"
if command -v update-mime-database > /dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database > /dev/null; then update-desktop-database "$data/applications"; fi
echo "K-Means Studio is in your applications menu. Keep this folder where it is."
