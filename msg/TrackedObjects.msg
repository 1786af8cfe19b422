std_msgs/Header header
TrackedObject[] objects  # the most prominent first
string camera            # the tracker's camera_name or else its left topic; another detector may leave it empty
SupportPlane support
sensor_msgs/Image depth  # small, and only in a few frames of each second; it shows which places are empty
sensor_msgs/CameraInfo depth_info
uint64 search            # the newest number on `tracker/search` that has been answered
string search_problem
