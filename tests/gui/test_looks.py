"""The appearance, panels that fill the window, and saved figures."""

from kmeans_gui.base import theme
from kmeans_gui.base.appearance import chosen_appearance


def test_the_view_menu_chooses_light_dark_or_the_systems_colours(penguins):
    for name, colors in (("Dark", theme.DARK), ("Light", theme.LIGHT), ("Dark", theme.DARK)):
        penguins.act(name)
        assert chosen_appearance() == name
        assert penguins.space.map.scatter.picture().pixelColor(0, 0).name() == colors.surface
        assert penguins.window.grab().toImage().pixelColor(2, 400).name() == colors.window
    penguins.act("As the system")
    assert theme.colors() == theme.LIGHT
