"""The tracker node: from camera topics to `tracked_objects`."""
