std_msgs/Header header
TrackedObject[] objects  # the most prominent first
