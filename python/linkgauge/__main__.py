import sys

from linkgauge.cli import main

sys.exit(main())
