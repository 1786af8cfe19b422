"""Loading, converting and running every neural network.

To add one, write a function that builds its torch module from a file of weights, and add a `Spec`
to `specs.py` that names that function and the module's inputs.
`runtime.load_runner(spec, ...)` then converts, caches and runs it.
"""

import os

# Both libraries report usage, unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
