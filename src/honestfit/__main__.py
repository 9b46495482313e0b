import sys

from honestfit.cli import main

sys.exit(main())
