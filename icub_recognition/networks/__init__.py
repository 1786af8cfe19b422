"""Loading, converting and running every neural network.

To add one, write a module whose `build(spec, models)` returns a torch module with
`forward(images, masks)`, as `specs.Run` describes, and add a `Spec` for it to `specs.py`.
`runtime.load_runner(spec, ...)` then converts, caches and runs it.
"""

import os

# Both libraries report usage, unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
