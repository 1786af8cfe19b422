std_msgs/Header header
RecognizedObject[] objects
string camera  # as in TrackedObjects; it tells the frames of several cameras apart
