"""Both programs of the bundle are this script; the program's name says which it is."""

import sys
from pathlib import Path

if sys.argv[1:4] == ["-P", "-m", "kmeans_core.tables.spss_trial"]:  # called as Python would be
    from kmeans_core.tables import spss_trial

    spss_trial.main()
    sys.exit()

if Path(sys.executable).stem == "kmeans-cli":
    from kmeans_gui.cli import main as cli

    sys.exit(cli.main())

from kmeans_gui import app

sys.exit(app.main())
