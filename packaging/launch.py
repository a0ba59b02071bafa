"""Both programs of the bundle are this script; the program's name says which it is."""

import sys
from pathlib import Path

# The reader of SPSS files starts this program as it would start Python.
if sys.argv[1:4] == ["-P", "-m", "kmeans_core.tables.formats.spss_stata_sas.spss_trial"]:
    from kmeans_core.tables.formats.spss_stata_sas import spss_trial

    spss_trial.main()
    sys.exit()

if Path(sys.executable).stem == "kmeans-cli":
    from kmeans_cli import main as cli

    sys.exit(cli.main())

from kmeans_gui import main

sys.exit(main.main())
