import sys

from icub_recognition.cli import main

sys.exit(main())
