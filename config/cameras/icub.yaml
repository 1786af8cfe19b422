# iCub, through yarp-devices-ros2.
left_topic: /icub/left/cam
right_topic: /icub/right/cam
camera_hint: The iCub's cameras reach ROS 2 through yarp-devices-ros2; is that running?
