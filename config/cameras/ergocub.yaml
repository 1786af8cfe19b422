left_topic: /camera_rgbd/color/image_rect_color
depth_topic: /camera_rgbd/depth/image_rect
camera_hint: The ergoCub's camera reaches ROS 2 through yarp-devices-ros2; is that running?
