std_msgs/Header header
RecognizedObject[] objects
