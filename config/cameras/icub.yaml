# iCub, through yarp-devices-ros2. Robots name the topics in either order.
left_topic: /icub/cam/left|/icub/left/cam
right_topic: /icub/cam/right|/icub/right/cam
# The images name l_eye, which is no optical frame. For world_frame, add this one to TF.
optical_frame: l_eye_optical
camera_hint: The iCub's cameras reach ROS 2 through yarp-devices-ros2; is that running?
