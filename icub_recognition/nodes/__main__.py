import sys

from icub_recognition.nodes import main

sys.exit(main(sys.argv[1]))
