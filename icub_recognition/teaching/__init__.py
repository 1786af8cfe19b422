"""Takes, lessons, corrections and the dialogue with the teacher. It knows nothing of ROS."""
